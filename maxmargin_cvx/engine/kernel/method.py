"""Decomposition: optimise a few hundred violating rows at a time, then update the gradient.

As the violation falls, the work moves to nested subsets of rows near the margin, whose kernel
rows are short. The innermost one ends with an exact solve on its free rows. The first and
roughest level runs in single precision where that is safe.
"""

from __future__ import annotations

import math, os, time
from collections.abc import Generator, Iterator
from functools import cached_property

import numpy as np

from ...arrays import EPSILON, Indices, Vector
from ...program import NO_BETA, Point, Program
from ...proof import refine
from ...spaces import Gram
from ..step import Step
from .pairs import optimise_pairs
from .row_cache import SMALL_ROWS, RowCache

P = dict(q=384, inner=.2, narrow=.5, band=.4, rough=.25, polish=3e-3, whole=700, keep=.25, its=3, rnd=.1, pc=15, stored=2600)
DEBUG=os.environ.get("DBG"); T=[0]
def log(*a):
    t=time.perf_counter(); print(f"{1e3*(t-T[0]):7.1f}",*a); T[0]=t


def decomposition(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    gram = program.space
    assert isinstance(gram, Gram)
    signed = np.zeros(program.n) if start is None else _balanced(program, start.alpha)
    rough = program.n > SMALL_ROWS and program.upper.max() <= 1e3
    goal = tol / 10
    while goal > EPSILON:
        gradient = program.signs - gram.apply(signed)
        working = gram.in_single_precision() if rough else gram
        level = Level(program, working, signed, gradient, gram.cache_bytes)
        yield from level.solve(goal)
        yield Step(level.point, promising=True)
        goal, rough = goal / (1 if rough else 10), False


def _balanced(program: Program, alpha: Vector) -> Vector:
    """αᵢyᵢ, with the heavier class scaled down until Σαᵢyᵢ = 0, which every update preserves."""
    signed = alpha * program.signs
    excess = signed.sum()
    if program.fit_intercept and abs(excess) > 8 * EPSILON * alpha.sum():
        heavier = signed * excess > 0
        signed[heavier] *= 1 - excess / signed[heavier].sum()
    return signed


class Level:
    """`gram` is the program's own, or its copy in single precision."""

    def __init__(
        self, program: Program, gram: Gram, signed: Vector, gradient: Vector, budget: int, is_subset: bool = False
    ) -> None:
        self.program, self.gram, self.budget = program, gram, budget
        self.signed, self.gradient = signed, gradient
        self.high = np.where(program.signs > 0, program.upper, 0.0)
        self.low = np.where(program.signs > 0, 0.0, -program.upper)
        self.is_subset = is_subset
        self.is_rough = gram is not program.space
        self.recent = np.zeros(0, np.intp)
        self.pinned = np.zeros(program.n, bool)
        self.updates = 0
        self.random = np.random.default_rng(0)

    @cached_property
    def cache(self) -> RowCache:
        return RowCache(self.gram, self.budget // 2)

    @cached_property
    def matrix(self) -> Vector:
        return self.gram.whole()

    @property
    def is_small(self) -> bool:
        return self.program.n <= P["whole"] or (self.is_subset and self.program.n <= P["stored"] and 16 * self.program.n**2 <= self.budget)

    def solve(self, goal: float) -> Generator[Step, None, None]:
        n, polish_below, doubt, updates_then = self.program.n, P["polish"], 1e3, 0
        while True:
            rising, falling, violation, intercept = self._violations()
            noise = 4 * EPSILON * np.abs(self.signed).sum() * self.gram.radius**2
            if DEBUG: log(n, self.is_rough, f"{violation:.1e}", np.count_nonzero(self.signed), len(self.program.free_rows(abs(self.signed))), self.updates)
            if violation <= max(goal, noise):
                return
            if violation < P["rough"] and n > P["whole"]:
                band = max(P["band"] * violation, 2e-3 if self.is_rough else 0)
                near = self.pinned | (rising > intercept - band) | (falling < intercept + band)
                if near.sum() <= P["narrow"] * n or (self.is_rough and violation < 0.03):
                    settled = yield from self._solve_subset(np.flatnonzero(near), goal)
                    if settled:
                        return
                    continue
            if violation < polish_below and not self.is_rough:
                if self._polish_pays(violation / goal, self.updates - updates_then) and self._polish(intercept):
                    return
                polish_below, updates_then = violation / 8, self.updates
            wanted = 0.9 * polish_below if self.is_small else P["inner"] * violation
            self._improve(rising - intercept, intercept - falling, max(wanted, goal / 2))
            overlapping = self.program.is_hard and violation >= 2 - self.program.fit_intercept * 0 - 1
            overlapping = overlapping and np.abs(self.signed).max() * self.gram.radius**2 > doubt
            doubt *= 100 if overlapping else 1
            yield Step(self.point, overlapping, self._gap(intercept))

    def point(self) -> Point:
        return Point(NO_BETA, self._violations()[3], np.abs(self.signed))

    def _violations(self) -> tuple[Vector, Vector, float, float]:
        """At the optimum, β₀ is no less than the gradient of any row that can rise, and no more
        than that of any that can fall. Returns those gradients, the overlap, and β₀."""
        rising = np.where(self.signed < self.high, self.gradient, -np.inf)
        falling = np.where(self.signed > self.low, self.gradient, np.inf)
        top, bottom = float(rising.max()), float(falling.min())
        if not self.program.fit_intercept:
            return rising, falling, max(top, -bottom), 0.0
        ends = [end for end in (top, bottom) if math.isfinite(end)]
        return rising, falling, top - bottom, sum(ends) / max(len(ends), 1)

    def _gap(self, intercept: float) -> float:
        shortfall = self.program.signs * (self.gradient - intercept)
        squared_norm = float(self.signed @ (self.program.signs - self.gradient))
        dual = float(np.abs(self.signed).sum()) - squared_norm / 2
        if self.program.is_hard:
            worst = max(float(shortfall.max()), 0.0)
            primal = squared_norm / 2 / (1 - worst) ** 2 if worst < 1 else math.inf
        else:
            primal = squared_norm / 2 + float(self.program.upper @ np.maximum(shortfall, 0))
        return 1 - dual / primal if primal > 0 else 1.0

    def _improve(self, wants_rise: Vector, wants_fall: Vector, goal: float) -> None:
        if self.is_small:
            self._optimise(self.matrix, self.signed, slice(None), self.gradient, goal, 20)
            return
        size = P["q"]
        kept = self.recent[: int(size * P["keep"])]
        count = (size - len(kept)) // 2
        # The worst violators tend to be neighbours, and one update would mend them all.
        luck = self.random.random(len(wants_rise))
        for wants in wants_rise, wants_fall:
            worst = wants.max()
            if not self.program.fit_intercept: worst = max(wants_rise.max(), wants_fall.max())
            np.minimum(wants, P["rnd"] * worst, out=wants)
            wants += 1e-3 * P["rnd"] * worst * luck
        wants_rise[kept] = wants_fall[kept] = -np.inf
        worst = [np.argpartition(wants, -count)[-count:] for wants in (wants_rise, wants_fall)]
        rows = np.concatenate([np.union1d(*worst), kept])
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
        signed = self.signed[rows]
        K = self.gram.take(rows).whole()
        self._optimise(K, signed, rows, self.gradient[rows], goal, P["its"])
        self.recent = rows[(signed > self.low[rows]) & (signed < self.high[rows])]
        self._adopt(rows, signed)

    def _optimise(
        self, K: Vector, signed: Vector, rows: Indices | slice, gradient: Vector, goal: float, passes: int
    ) -> None:
        optimise = optimise_pairs.choose(small=self.program.n <= SMALL_ROWS)
        self.updates += optimise(
            K, signed, self.low[rows], self.high[rows], gradient,
            self.program.fit_intercept, goal, passes * len(signed),
        )  # fmt: skip

    def _adopt(self, rows: Indices, signed: Vector) -> None:
        changed = signed != self.signed[rows]
        rows, signed = rows[changed], signed[changed]
        # A row that has reached a bound seldom moves again.
        free = (signed > self.low[rows]) & (signed < self.high[rows])
        if "matrix" in vars(self):
            self.gradient -= (signed - self.signed[rows]) @ self.matrix[rows]
            self.signed[rows] = signed
            return
        for start in range(0, len(rows), P["q"]):
            some = slice(start, start + P["q"])
            change = signed[some] - self.signed[rows[some]]
            self.cache.subtract(self.gradient, rows[some], change, free[some])
        self.signed[rows] = signed

    def _solve_subset(self, rows: Indices, goal: float) -> Generator[Step, None, bool]:
        """Solve these rows to the end. Returns whether all others are still where they belong."""
        program, exact = self.program, self.program.space
        assert isinstance(exact, Gram)
        source = Gram.stored(self.matrix) if "matrix" in vars(self) else exact
        gram, signs, gradient = source.take(rows), program.signs[rows], self.gradient[rows]
        if self.is_rough:
            used = np.flatnonzero(self.signed)
            gradient = signs - gram.expand(exact.take(used), self.signed[used])
        part = Program(gram, signs, program.upper[rows], program.fit_intercept)
        subset = Level(part, gram, self.signed[rows], gradient, self.budget // 2, True)
        gap = self._gap(self._violations()[3])

        def merged() -> Point:
            alpha = np.abs(self.signed)
            alpha[rows] = np.abs(subset.signed)
            return Point(NO_BETA, subset.point().intercept, alpha)

        for _ in subset.solve(goal):
            yield Step(merged, gap=gap)
        self._adopt(rows, subset.signed)
        self.gradient[rows] = subset.gradient
        rising, falling, _, _ = self._violations()
        intercept = subset.point().intercept
        crossed = (rising > intercept + goal) | (falling < intercept - goal)
        crossed[rows] = False
        self.pinned |= crossed
        if DEBUG: log("back", self.program.n, crossed.sum())
        return not crossed.any()

    def _polish_pays(self, distance: float, recent_updates: int) -> bool:
        """Whether a few factorisations would beat going on at the recent pace."""
        free = np.count_nonzero((self.signed > self.low) & (self.signed < self.high))
        width = self.program.n if self.is_small else 4 * self.program.n
        return bool(free < 300 or free**2 * (free / 60 + P["pc"]) < recent_updates * width * math.log10(distance)*(1 if self.updates>recent_updates else .4))

    def _polish(self, intercept: float) -> bool:
        """Solve the free rows' equations exactly, and keep the result if it settles everything."""
        program = self.program
        fits = 8 * program.n**2 <= self.budget // 2
        gram = Gram.stored(self.matrix) if fits else self.gram
        held = program.signs - self.gradient - gram.apply(self.signed)
        part = Program(gram, program.signs, program.upper, program.fit_intercept, held, -self.signed.sum())
        point, settled = refine(part, Point(NO_BETA, intercept, np.abs(self.signed)))
        if settled:
            self.signed[:] = point.alpha * program.signs
            self.gradient = program.signs - part.scores(point)
        if DEBUG: log("polish", settled)
        return settled
