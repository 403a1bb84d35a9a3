"""Rounds of the augmented Lagrangian method, each minimised by Newton steps.

With multipliers α and penalty σ, let a(w) = clip(α + σ(1 − yf(x)), 0, u) for w = (β, β₀). A round
minimises the piecewise quadratic with the gradient (β − Σaᵢyᵢxᵢ, −Σaᵢyᵢ), then sets α ← a and
raises σ. (Yan and Li, "An Efficient Augmented Lagrangian Method for Support Vector Machine".)

A sample of the rows supplies the first w. Each round then works only on rows near the margin.
"""

import math, os
from collections.abc import Generator, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import EPSILON, Vector, spaced
from ...program import Point, Program
from ...proof.refine import refine, snap_to_bounds
from ...spaces import Rows
from ..step import Step
from . import loops
from .hessian import Hessian
from .working_set import WorkingSet

P = dict(ratio=10, first=4, eta=0.2, grow=3.5, band=2, stop=2, sig0=10, least=4, work=3, b0=3, trust=.7, fast=10, slow=2, h0=3, chk=3, cr=4, least0=100, carry=1.5, wb=.5, wsig=1, kap=1, wn=1, wband=2)
DEBUG = os.environ.get("DBG")
STAT=[0,0]
MOST_ROUNDS = 300
MOST_STEPS_A_ROUND = 40


def newton(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    solver = Newton(program)
    if start is None:
        yield from solver.start_from_sample()
    else:
        solver.start_from(start)
    yield from solver.rounds(target=1e-3 * tol)


class Round(NamedTuple):
    steps: int
    switches: int
    move: float
    finished: bool


class Newton:
    def __init__(self, program: Program) -> None:
        assert isinstance(program.space, Rows)
        self.program, self.rows = program, program.space
        n, d, upper = program.n, self.rows.d, program.upper
        self.largest = float(upper.max())
        # A row's penalty is in proportion to its weight, as if it were repeated.
        shares = np.ones(n) if program.is_hard else upper / self.largest
        self.everything = self.active = WorkingSet(
            self.rows, program.signs, upper, shares, np.zeros(n), np.ones(n), np.zeros(n, bool)
        )
        self.w = np.zeros(d + 1)
        self.total = np.zeros(d + 1)
        self.hessian = Hessian(d, program.fit_intercept)
        self.sigma = 0.0
        self.free = 0
        self.leap = False
        self.least = int(P["least"] * min(d, 1000) + P["least0"])

    def start_from_sample(self) -> Iterator[Step]:
        program, n, d = self.program, self.rows.n, self.rows.d
        size = int(n / P["ratio"])
        chosen = spaced(n, size) if size >= P["first"] * d + 100 else np.zeros(0, np.intp)
        signs, upper = program.signs[chosen], program.upper[chosen] * (n / max(size, 1))
        if not (upper[signs > 0].any() and upper[signs < 0].any()):
            self.sigma = min(self.largest / P["h0"], P["sig0"] / self.rows.radius**2)
            return
        sample = Newton(Program(self.rows.take(chosen), signs, upper, program.fit_intercept))

        def sample_point() -> Point:
            return Point(sample.w[:-1].copy(), sample.w[-1], np.zeros(n))

        for steps in sample.start_from_sample(), sample.rounds(0, P["stop"] * math.sqrt(d * size)):
            for _ in steps:
                yield Step(sample_point)
        self.w, self.sigma = sample.w, P["carry"] * sample.sigma * size / n
        everything, width = self.everything, self.largest / self.sigma
        everything.measure(self.w)
        if width <= 2:
            np.multiply(everything.shortfall > 0, program.upper, out=everything.alpha)
            self._recount()
        self.active = everything.narrowed(P["wb"]*min(width, 1e3) + P["b0"] * math.sqrt(d / size), self.least)

    def start_from(self, start: Point) -> None:
        self.w = np.append(start.beta, start.intercept)
        self.everything.alpha = start.alpha.copy()
        self.everything.measure(self.w)
        self._recount()
        self.sigma = min(self.largest / P["h0"], P["sig0"] / self.rows.radius**2)
        if not start.alpha.any():
            return
        n, d = self.rows.n, self.rows.d
        distances = np.abs(self.everything.shortfall[spaced(n, 2000)])
        width = max(float(np.quantile(distances, min(P["wn"] * math.sqrt(d / n), 0.5))), 1e-3)
        heaviest = float(start.alpha.max())
        self.sigma = P["wsig"] * heaviest / width
        self.leap = heaviest == self.largest
        self.active = self.everything.narrowed(P["wband"] * width, self.least)

    def rounds(self, target: float, enough_free: float = 0.0) -> Iterator[Step]:
        """Until no margin breaches complementarity by more than `target`.

        A sample stops sooner, at `enough_free` rows: a sharper answer would only fit its noise.
        """
        doubt = 30.0
        for _ in range(MOST_ROUNDS):
            last = yield from self._minimise(max(target / 10, EPSILON))
            active = self.active
            breach = loops.worst_breach(active.alpha, active.upper, active.shortfall)
            if DEBUG: print(f"n{self.rows.n} w{active.rows.n} h{self.largest/self.sigma:.1e} {last} F{self.free} br{breach:.1e} band{active.band:.1e}")
            if enough_free and last.finished and (self.free <= enough_free or breach < 1e-3):
                return
            done = last.finished and breach <= target
            crossed = 0
            while active.parent is not None and (
                (done and not crossed and active.parent is not self.everything)
                or active.drift > active.band / P["chk"]
                or active.work > P["work"] * active.parent.rows.n
            ):
                active, newly = active.widened(self.w, max(target, 16 * EPSILON))
                crossed += newly
                if DEBUG: print("   up", active.rows.n, newly)
            self.active = active
            if done and not crossed:
                yield Step(self._final_point, promising=True)
                # The certificate has refused it: for rows left out, or else for rounding.
                if active.parent is not None:
                    self.active, crossed = active.widened(self.w, max(target, 16 * EPSILON))
                    active = self.active
                self._recount()
                if not crossed:
                    yield Step(partial(Point, *refine(self.program, self._point(), 3)[0]), True)
                    if target < EPSILON / 100:
                        return
                    target /= 100
            elif self._overlap_suspected(doubt):
                if enough_free:
                    return
                doubt *= 30
                yield Step(self._point, promising=True)
            if last.finished and crossed <= self.free / P["cr"]:
                self.sigma *= 30 if last.switches == 0 else P["fast"] if last.steps <= 2 else P["grow"] if last.steps <= 12 else P["slow"]
                if self.leap:
                    self.sigma = max(self.sigma, min(self.largest / (P["kap"] * last.move + 1e-300), 1e4 * self.sigma))
                    self.leap = False
            elif last.steps >= MOST_STEPS_A_ROUND:
                self.sigma /= 2
            self.active = active.narrowed(P["band"] * last.move, self.least)

    def _minimise(self, negligible: float) -> Generator[Step, None, Round]:
        active, sigma, w, hessian = self.active, self.sigma, self.w, self.hessian
        signs, upper, shares, alpha = active.signs, active.upper, active.shares, active.alpha
        trial = alpha + sigma * shares * active.shortfall
        multipliers, travelled = alpha.copy(), np.zeros(len(alpha))
        steps = switches = 0
        finished, length, decrease, stride, move = False, 0.0, math.inf, math.inf, 0.0
        while True:
            switched, self.free, multiplier_move = loops.update_multipliers(
                active.packed, signs, upper, shares, alpha, trial, multipliers, self.total,
                active.scratch,
            )  # fmt: skip
            hessian.note(active, multipliers, switched, self.free)
            switches += switched
            if steps:
                exact = (switched == 0 and length == 1) or stride <= negligible
                finished = exact or decrease <= P["eta"] * multiplier_move / sigma
                strayed = active.drift + move > P["trust"] * active.band
                if finished or strayed or steps >= MOST_STEPS_A_ROUND:
                    break
            descent = self.total - w
            # With no free row, an imbalance that is only rounding would push β₀ without end.
            flat = not self.free and abs(self.total[-1]) <= 1e-9 * self.largest < math.inf
            descent[-1] = self.total[-1] if self.program.fit_intercept and not flat else 0.0
            step = hessian.step(active, multipliers, self.free, sigma, descent)
            slope = -float(descent @ step)
            if not slope < 0:
                finished = True
                break
            rates = active.rows.dot(step[:-1])
            length, stride, move = loops.line_search(
                rates, step, slope, sigma, active.band, signs, upper, shares, trial, travelled
            )
            w += length * step
            decrease = -slope * max(length, 1)
            steps += 1
            STAT[0] += 1; STAT[1] += active.rows.n
            yield Step(self._point)
        active.alpha = multipliers
        active.shortfall -= travelled
        active.drift += move
        active.work += steps * active.rows.n
        return Round(steps, switches, move, finished)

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
        point = self._point()
        snap_to_bounds(point.alpha, self.program.upper, self.program.free_rows(point.alpha))
        return point
