"""A set of rows with their multipliers sᵢ = αᵢyᵢ and the dual's gradient yᵢ − Σⱼ Kᵢⱼsⱼ."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Mask, Vector
from ...program import NO_BETA, Point, Program
from ...proof import refine
from ...spaces import Gram
from .pairs import optimise_pairs
from .row_cache import SMALL_ROWS, RowCache

WORKING_SET = 384
# A level of this many rows is its own working set. A subset near the margin, whose rows will be
# needed anyway, stores its matrix up to the larger size, and beyond if most are free.
SMALL_LEVEL = 700
STORED_SUBSET = 2600


class Violations(NamedTuple):
    """How much each sᵢ wants to rise and to fall, given β₀; −∞ where its bound forbids it."""

    rise: Vector
    fall: Vector
    worst: float
    intercept: float


class Level:
    """`gram` is the program's own, or its copy in single precision. `budget` is in bytes."""

    def __init__(
        self,
        program: Program,
        gram: Gram,
        signed: Vector,
        gradient: Vector,
        budget: int,
        largest_stored: int,
    ) -> None:
        self.program, self.gram, self.budget = program, gram, budget
        self.signed, self.gradient = signed, gradient
        self.high = np.where(program.signs > 0, program.upper, 0.0)
        self.low = np.where(program.signs > 0, 0.0, -program.upper)
        self.is_rough = gram is not program.space
        self.matrix_fits = program.n <= SMALL_LEVEL or 16 * program.n**2 <= budget
        mostly_free = 2 * np.count_nonzero(self._are_free(signed, slice(None))) > program.n
        self.is_stored = self.matrix_fits and (program.n <= largest_stored or mostly_free)
        self.recent = np.zeros(0, np.intp)
        self.pinned = np.zeros(program.n, bool)
        self.updates = 0

    @cached_property
    def cache(self) -> RowCache:
        return RowCache(self.gram, self.budget // 2)

    @cached_property
    def matrix(self) -> Vector:
        return self.gram.whole()

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def point(self) -> Point:
        return Point(NO_BETA, self.violations().intercept, np.abs(self.signed))

    def violations(self, intercept: float | None = None) -> Violations:
        """At the optimum, β₀ is no less than the gradient of any row that can rise, and no more
        than that of any row that can fall."""
        rising = np.where(self.signed < self.high, self.gradient, -np.inf)
        falling = np.where(self.signed > self.low, self.gradient, np.inf)
        top, bottom = float(rising.max()), float(falling.min())
        if not self.program.fit_intercept:
            return Violations(rising, -falling, max(top, -bottom), 0.0)
        if intercept is None:
            ends = [end for end in (top, bottom) if math.isfinite(end)]
            intercept = sum(ends) / max(len(ends), 1)
        return Violations(rising - intercept, intercept - falling, top - bottom, intercept)

    def gap(self, intercept: float) -> float:
        """The relative duality gap, by the gradient at hand."""
        shortfall = self.program.signs * (self.gradient - intercept)
        half_norm = float(self.signed @ (self.program.signs - self.gradient)) / 2
        if self.program.is_hard:
            worst = max(float(shortfall.max()), 0.0)
            primal = half_norm / (1 - worst) ** 2 if worst < 1 else math.inf
        else:
            primal = half_norm + float(self.program.upper @ np.maximum(shortfall, 0))
        return 1 - (float(np.abs(self.signed).sum()) - half_norm) / primal if primal > 0 else 1.0

    def improve(self, violations: Violations, goal: float) -> None:
        """Optimise one working set until its violation is at most `goal`."""
        if self.is_stored:
            self._optimise(self.matrix, self.signed, slice(None), self.gradient, goal, passes=20)
            return
        rows = self._working_set(violations)
        signed = self.signed[rows]
        K = self.gram.take(rows).whole()
        self._optimise(K, signed, rows, self.gradient[rows], goal, passes=3)
        self.recent = rows[self._are_free(signed, rows)]
        self.adopt(rows, signed)

    def adopt(self, rows: Indices, signed: Vector) -> None:
        """Give these rows new multipliers, and bring the gradient up to date."""
        changed = signed != self.signed[rows]
        rows, signed = rows[changed], signed[changed]
        change, free = signed - self.signed[rows], self._are_free(signed, rows)
        self.signed[rows] = signed
        if self._has_matrix:
            self.gradient -= change @ self.matrix[rows]
            return
        for start in range(0, len(rows), WORKING_SET):
            some = slice(start, start + WORKING_SET)
            # A row that has reached a bound seldom moves again, so only free rows are kept.
            self.cache.subtract(self.gradient, rows[some], change[some], keep=free[some])

    def subset(self, rows: Indices) -> Level:
        """These rows as a level of their own, in double precision."""
        program, exact = self.program, self.program.space
        assert isinstance(exact, Gram)
        gram = (Gram.stored(self.matrix) if self._has_matrix else exact).take(rows)
        signs, gradient = program.signs[rows], self.gradient[rows]
        if self.is_rough:
            used = np.flatnonzero(self.signed)
            gradient = signs - gram.expand(exact.take(used), self.signed[used])
        part = Program(gram, signs, program.upper[rows], program.fit_intercept)
        return Level(part, gram, self.signed[rows], gradient, self.budget // 2, STORED_SUBSET)

    def polish_pays(self, violation: float, updates_left: float) -> bool:
        """Whether a few factorisations cost less than that many updates, in nanoseconds or so."""
        free = np.count_nonzero(self._are_free(self.signed, slice(None)))
        per_update = self.program.n * (1 if self.is_stored else 4)
        # With many free rows, some are on the wrong side of a bound until the violation is small.
        settled = violation * free < 1
        cheaper = free**2 * (free / 60 + 8) < updates_left * per_update
        return bool(free < 300 or (settled and cheaper))

    def polish(self, violations: Violations) -> bool:
        """Solve the free rows' equations exactly, and keep the result if it settles everything."""
        stores = self.matrix_fits and self.program.n <= 2 * STORED_SUBSET
        gram = Gram.stored(self.matrix) if stores else self.gram
        held = self.program.signs - self.gradient - gram.apply(self.signed)
        part = replace(self.program, space=gram, held=held, held_balance=-self.signed.sum())
        point, settled = refine(part, Point(NO_BETA, violations.intercept, np.abs(self.signed)))
        if settled:
            self.signed[:] = point.alpha * part.signs
            self.gradient = part.signs - part.scores(point)
        return settled

    @property
    def _has_matrix(self) -> bool:
        return "matrix" in vars(self)

    def _are_free(self, signed: Vector, rows: Indices | slice) -> Mask:
        return (signed > self.low[rows]) & (signed < self.high[rows])

    def _working_set(self, violations: Violations) -> Indices:
        """Some rows that were free last time, and a random draw of the clear violators.

        The very worst tend to be neighbours, and one update would mend them all.
        """
        free = np.count_nonzero(self._are_free(self.signed, slice(None)))
        size = int(np.clip(free // 6, WORKING_SET, 2 * WORKING_SET))
        kept = self.recent[: size // 4]
        count = (size - len(kept)) // 2
        clear = 0.05 * violations.worst
        luck = 1e-3 * clear * self.random.random(self.program.n)
        luck[kept] = -np.inf
        drawn = [
            np.argpartition(np.minimum(wish, clear) + luck, -count)[-count:]
            for wish in (violations.rise, violations.fall)
        ]
        return np.concatenate([np.setdiff1d(np.concatenate(drawn), kept), kept])

    def _optimise(
        self,
        K: Vector,
        signed: Vector,
        rows: Indices | slice,
        gradient: Vector,
        goal: float,
        passes: int,
    ) -> None:
        optimise = optimise_pairs.choose(small=self.program.n <= SMALL_ROWS)
        low, high, fit_intercept = self.low[rows], self.high[rows], self.program.fit_intercept
        self.updates += optimise(
            K, signed, low, high, gradient, fit_intercept, goal, passes * len(signed)
        )
