"""Decomposition: optimise a few hundred violating rows at a time, then update the gradient.

As the violation falls, the work moves to nested subsets of rows near the margin, whose kernel
rows are short. The innermost one ends with an exact solve on its free rows. The first and
roughest level runs in single precision where that is safe.
"""

import math
from collections.abc import Generator, Iterator

import numpy as np

from ...arrays import EPSILON, Indices, Vector
from ...program import NO_BETA, Point, Program
from ...spaces import Gram
from ..step import Step
from .level import SMALL_LEVEL, Level, Violations
from .row_cache import SMALL_ROWS

# A subset is chosen below this violation, from the rows within this multiple of it.
NARROW_BELOW = 0.2
BAND = 0.4
# Past this C·radius², pair updates may creep on for ever, so a long standstill ends the method.
HUGE_C = 1e5


class Stalled(Exception):
    """The violation has stopped falling, at some level."""


def decomposition(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    gram = program.space
    assert isinstance(gram, Gram)
    signed = np.zeros(program.n) if start is None else _balanced(program, start.alpha)
    rough = program.n > SMALL_ROWS and program.upper.max() <= 1e3
    goal = tol / 10
    while goal > EPSILON:
        gradient = program.signs - gram.apply(signed)
        working = gram.in_single_precision() if rough else gram
        level = Level(program, working, signed, gradient, gram.cache_bytes, SMALL_LEVEL)
        try:
            yield from _solve(level, goal)
        except Stalled:
            return
        yield Step(level.point, promising=True)
        goal, rough = goal if level.is_rough else goal / 10, False


def _balanced(program: Program, alpha: Vector) -> Vector:
    """αᵢyᵢ, with the heavier class scaled down until Σαᵢyᵢ = 0, which every update preserves."""
    signed = alpha * program.signs
    excess = signed.sum()
    if program.fit_intercept and abs(excess) > 8 * EPSILON * alpha.sum():
        heavier = signed * excess > 0
        signed[heavier] *= 1 - excess / signed[heavier].sum()
    return signed


def _solve(level: Level, goal: float) -> Iterator[Step]:
    n, best, idle = level.program.n, math.inf, 0
    polish_below, updates_then, doubt = 3e-3, 0, 1e3
    while True:
        now, sizes = level.violations(), np.abs(level.signed)
        radius = level.gram.radius_of_support(sizes)
        if not now.worst > max(goal, 4 * EPSILON * sizes.sum() * radius**2):
            return
        best, idle = (now.worst, 0) if now.worst < best / 2 else (best, idle + 1)
        if idle > 1000 + n // 2 and level.program.upper.max() * radius**2 > HUGE_C:
            raise Stalled
        if now.worst < NARROW_BELOW and n > SMALL_LEVEL:
            band = max(BAND * now.worst, 2e-3 if level.is_rough else 0)
            near = np.flatnonzero(level.pinned | (np.maximum(now.rise, now.fall) > -band))
            if 2 * len(near) <= n or (level.is_rough and now.worst < 0.03):
                if (yield from _solve_subset(level, near, now, goal)):
                    return
                continue
        if now.worst < polish_below and not level.is_rough:
            # Early updates are many, so they count for less as a guide to the pace.
            pace = level.updates - updates_then if updates_then else 0.4 * level.updates
            if level.polish_pays(now.worst, pace * math.log10(now.worst / goal)) and level.polish(
                now
            ):
                return
            polish_below, updates_then = now.worst / 8, level.updates
        wanted = 0.9 * polish_below if level.is_stored else 0.1 * now.worst
        level.improve(now, max(wanted, goal / 2))
        overlapping = level.program.is_hard and now.worst >= 1 and sizes.max() * radius**2 > doubt
        doubt *= 100 if overlapping else 1
        yield Step(level.point, overlapping, level.gap(now.intercept))


def _solve_subset(
    level: Level, rows: Indices, before: Violations, goal: float
) -> Generator[Step, None, bool]:
    """Solve these rows to the end. Returns whether all others are still where they belong."""
    subset, gap = level.subset(rows), level.gap(before.intercept)

    def merged() -> Point:
        alpha = np.abs(level.signed)
        alpha[rows] = np.abs(subset.signed)
        return Point(NO_BETA, subset.violations().intercept, alpha)

    for _ in _solve(subset, goal):
        yield Step(merged, gap=gap)
    level.adopt(rows, subset.signed)
    level.gradient[rows] = subset.gradient
    after = level.violations(subset.violations().intercept)
    crossed = np.maximum(after.rise, after.fall) > goal
    crossed[rows] = False
    level.pinned |= crossed
    return not crossed.any()
