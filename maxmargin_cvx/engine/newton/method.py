"""Rounds of the augmented Lagrangian method: minimise over (β, β₀), set α ← a, raise σ.

The method is from Yan and Li, "An Efficient Augmented Lagrangian Method for Support Vector
Machine". A round smooths the hinge over a width of C/σ, and only the rows within that width
enter the Hessian. A sample of the rows supplies the first hyperplane, and each later round works
only on the rows near the margin.
"""

import math
from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain

import numpy as np

from ...arrays import EPSILON, spaced
from ...program import Point, Program
from ...proof.refine import refine, snap_to_bounds
from ...spaces import Rows
from ..step import Step
from . import loops
from .hessian import Hessian
from .inner import MOST_STEPS, Round, minimise
from .working_set import WorkingSet

MOST_ROUNDS = 300
SAMPLE_RATIO = 10


def newton(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    solver = Newton(program)
    if start is None:
        yield from solver.start_from_sample()
    else:
        solver.start_from(start)
    yield from solver.rounds(target=1e-3 * tol)


class Newton:
    def __init__(self, program: Program) -> None:
        assert isinstance(program.space, Rows)
        self.program, self.rows = program, program.space
        n, d, upper = program.n, self.rows.d, program.upper
        self.largest = float(upper.max())
        # A row's penalty is in proportion to its weight, as if it were repeated.
        shares = np.ones(n) if program.is_hard else upper / self.largest
        self.everything = self.active = WorkingSet(
            self.rows, program.signs, upper, shares, np.zeros(n), np.zeros(n), np.zeros(n, bool)
        )
        self.w, self.total = np.zeros(d + 1), np.zeros(d + 1)
        self.hessian = Hessian(d, program.fit_intercept)
        self.sigma = 0.0
        # Enough rows to pin the hyperplane several times over.
        self.least = 4 * min(d, 1000) + 100

    def start_from_sample(self) -> Iterator[Step]:
        program, n, d = self.program, self.rows.n, self.rows.d
        size = n // SAMPLE_RATIO
        chosen = spaced(n, size) if size >= 4 * d + 100 else np.zeros(0, np.intp)
        signs, upper = program.signs[chosen], program.upper[chosen] * SAMPLE_RATIO
        if not (upper[signs > 0].any() and upper[signs < 0].any()):
            self.everything.shortfall = np.ones(n)
            self.sigma = self._gentle_sigma()
            return
        sample = Newton(Program(self.rows.take(chosen), signs, upper, program.fit_intercept))
        for _ in chain(sample.start_from_sample(), sample.rough_rounds()):
            yield Step(lambda: Point(sample.w[:-1].copy(), sample.w[-1], np.zeros(n)))
        self.w, self.sigma = sample.w, 1.5 * sample.sigma / SAMPLE_RATIO
        everything, width = self.everything, self.largest / self.sigma
        everything.measure(self.w)
        if width <= 2:
            np.multiply(everything.shortfall > 0, program.upper, out=everything.alpha)
            self._recount()
            # A sample's margins are off by about √(d/size).
            self.active = everything.narrowed(width / 2 + 3 * math.sqrt(d / size), self.least)

    def start_from(self, start: Point) -> None:
        """A start with multipliers is taken to be close. A bare hyperplane may be far off."""
        everything, n = self.everything, self.rows.n
        self.w = np.append(start.beta, start.intercept)
        everything.measure(self.w)
        distances = np.sort(np.abs(everything.shortfall[:: max(n // 2000, 1)]))
        heaviest = float(start.alpha.max())
        if heaviest:
            everything.alpha = start.alpha.copy()
            share = min(math.sqrt(self.rows.d / n), 0.5)
            band = max(distances[int(share * len(distances))], 1e-3)
            self.sigma = 15 * heaviest / band
        elif self.program.is_hard or distances[len(distances) // 2] > 0.5:
            self.sigma = self._gentle_sigma()
            return
        else:
            np.multiply(everything.shortfall > 0, self.program.upper, out=everything.alpha)
            band = max(distances[len(distances) // 4], 1e-6)
            self.sigma = self.largest / band
        self._recount()
        self.active = everything.narrowed(2 * band, self.least)

    def rough_rounds(self) -> Iterator[Step]:
        """A sample stops at some √(dn) free rows: a sharper answer would only fit its noise."""
        for _ in range(MOST_ROUNDS):
            last, breach = yield from self._round(EPSILON)
            enough = last.free <= 2 * math.sqrt(self.rows.d * self.rows.n) or breach < 1e-3
            if (last.finished and enough) or self._overlap_suspected(30):
                return
            self._prepare_next(last, self._check_rows_left_out(EPSILON, finishing=False))

    def rounds(self, target: float) -> Iterator[Step]:
        """Until no margin breaches complementarity by more than `target`."""
        doubt = 30.0
        for _ in range(MOST_ROUNDS):
            last, breach = yield from self._round(max(target / 10, EPSILON))
            done = last.finished and breach <= max(target, 4 * EPSILON)
            crossed = self._check_rows_left_out(target, finishing=done)
            if done and not crossed:
                yield Step(self._final_point, promising=True)
                # The certificate has refused it: for a row left out, or else for rounding.
                if self.active is not self.everything:
                    self.active, crossed = self.active.widened(self.w, target)
                self._recount()
                if not crossed:
                    yield Step(partial(Point, *refine(self.program, self._point(), 3)[0]), True)
                    if (target := target / 100) < EPSILON / 1e4:
                        return
            elif self._overlap_suspected(doubt):
                doubt *= 30
                yield Step(self._point, promising=True)
            self._prepare_next(last, crossed)

    def _round(self, negligible: float) -> Generator[Step, None, tuple[Round, float]]:
        active, step = self.active, Step(self._point)
        last = yield from minimise(
            active, self.hessian, self.w, self.total, self.sigma, negligible, step
        )
        return last, loops.worst_breach(active.alpha, active.upper, active.shortfall)

    def _check_rows_left_out(self, allowed: float, finishing: bool) -> int:
        """Widen each working set that has drifted, or has cost more than a look at its parent.

        A finished one widens too, but leaves the look at all rows to the certificate.
        """
        crossed = 0
        while (parent := self.active.parent) is not None and (
            (finishing and not crossed and parent is not self.everything)
            or self.active.drift > self.active.band / 3
            or self.active.work > 3 * parent.rows.n
        ):
            self.active, newly = self.active.widened(self.w, allowed)
            crossed += newly
        return crossed

    def _prepare_next(self, last: Round, crossed: int) -> None:
        """The easier the round was, the faster σ grows."""
        if last.finished and 4 * crossed <= last.free:
            growth = 10 if last.steps <= 2 else 3.5 if last.steps <= 12 else 2
            self.sigma *= growth if last.switches else 30
        elif last.steps == MOST_STEPS:
            self.sigma /= 2
        self.active = self.active.narrowed(2 * last.move, self.least)

    def _gentle_sigma(self) -> float:
        """Small enough that the first round, from nothing, is nearly a least-squares fit."""
        return min(self.largest / 3, 10 / self.rows.radius**2)

    def _overlap_suspected(self, doubt: float) -> bool:
        """At the hard margin's optimum Σα = ‖β‖². On overlapping classes α outgrows it."""
        if not self.program.is_hard or self.active.shortfall.max() < 1:
            return False
        beta = self.w[:-1]
        return bool(self.active.alpha.sum() > doubt * (beta @ beta + 1 / self.rows.radius**2))

    def _recount(self) -> None:
        """Σαᵢyᵢ(xᵢ, 1) afresh, without the rounding that its updates have gathered."""
        signed = self.everything.alpha * self.program.signs
        self.total = np.append(self.rows.combine(signed), signed.sum())
        self.hessian.current = False

    def _point(self) -> Point:
        return Point(self.w[:-1].copy(), float(self.w[-1]), self.active.full_alpha())

    def _final_point(self) -> Point:
        alpha, upper = self.active.alpha, self.active.upper
        snap_to_bounds(alpha, upper, np.flatnonzero((alpha > 0) & (alpha < upper)))
        return self._point()
