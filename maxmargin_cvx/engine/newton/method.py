"""Rounds of the augmented Lagrangian method, each minimised by Newton steps.

With multipliers α and penalty σ, let a(w) = clip(α + σ(1 − yf(x)), 0, u) for w = (β, β₀). A round
minimises the piecewise quadratic with the gradient (β − Σaᵢyᵢxᵢ, −Σaᵢyᵢ), then sets α ← a and
raises σ. (Yan and Li, "An Efficient Augmented Lagrangian Method for Support Vector Machine".)

A sample of the rows supplies the first w. Each round then works only on rows near the margin.
"""

import math, os
from collections.abc import Iterator

import numpy as np

from ...arrays import Vector, spaced
from ...program import Point, Program
from ...spaces import Rows
from ..step import Step
from . import loops
from .hessian import Hessian
from .working_set import WorkingSet

P = dict(ratio=6, first=20, eta=0.03, grow=4, band=4, stop=2, sig0=10, least=4, work=3, b0=3, warm=1, trust=.7)
DEBUG = os.environ.get("DBG")
MOST_ROUNDS = 300
MOST_STEPS_A_ROUND = 40


def newton(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    solver = Newton(program)
    if start is None:
        yield from solver.start_from_sample()
    else:
        solver.start_from(start)
    yield from solver.rounds(target=1e-4 * tol)


class Newton:
    def __init__(self, program: Program) -> None:
        assert isinstance(program.space, Rows)
        self.program, self.rows = program, program.space
        n, d, upper = program.n, self.rows.d, program.upper
        self.largest = float(upper.max())
        shares = np.ones(n) if program.is_hard else upper / self.largest
        self.everything = self.active = WorkingSet(
            self.rows, program.signs, upper, shares, np.zeros(n), np.ones(n), np.zeros(n, bool)
        )
        self.w = np.zeros(d + 1)
        self.total = np.zeros(d + 1)
        self.penalised = np.append(np.ones(d), 0.0)
        self.hessian = Hessian(d, program.fit_intercept)
        self.sigma = min(self.largest / 2, P["sig0"] / self.rows.radius**2)
        self.free = 0
        self.least = P["least"] * d + 100

    def start_from_sample(self) -> Iterator[Step]:
        program, (n, d) = self.program, (self.rows.n, self.rows.d)
        size = int(n / P["ratio"])
        if size < P["first"] * d + 100:
            return
        chosen = spaced(n, size)
        signs, upper = program.signs[chosen], program.upper[chosen] * (n / size)
        if not ((upper > 0) & (signs > 0)).any() or not ((upper > 0) & (signs < 0)).any():
            return
        sample = Newton(Program(self.rows.take(chosen), signs, upper, program.fit_intercept))
        yield from sample.start_from_sample()
        for step in sample.rounds(enough_free=P["stop"] * math.sqrt(d * size)):
            yield Step(lambda: Point(sample.w[:-1], sample.w[-1], np.zeros(n)))
        self.w, self.sigma = sample.w, sample.sigma * size / n
        everything = self.everything
        everything.measure(self.w)
        if not program.is_hard:
            np.multiply(everything.shortfall > 0, program.upper, out=everything.alpha)
            width = self.largest / self.sigma
            if width > 2: everything.alpha[:] = 0
            self._recount()
            self.active = everything.narrowed(width + P["b0"] * math.sqrt(d / size), self.least)

    def start_from(self, start: Point) -> None:
        self.w = np.append(start.beta, start.intercept)
        self.everything.alpha = start.alpha.copy()
        self.everything.measure(self.w)
        self._recount()

    def rounds(self, target: float = 0.0, enough_free: float = 0.0) -> Iterator[Step]:
        doubt = 30.0
        for _ in range(MOST_ROUNDS):
            before = self.active.drift
            steps, switches, finished = yield from self._minimise()
            active = self.active
            move = active.drift - before
            breach = loops.worst_breach(active.alpha, active.upper, active.shortfall)
            done = finished and breach <= target
            if DEBUG: print(f"n{self.rows.n} w{active.rows.n} h{self.largest/self.sigma:.1e} st{steps} sw{switches} F{self.free} mv{move:.1e} br{breach:.1e} band{active.band:.1e} fin{finished}")
            if enough_free and finished and (self.free <= enough_free or breach < 1e-3):
                return
            crossed = 0
            while active.parent is not None and (
                (done and not crossed)
                or active.drift > active.band / 3
                or active.work > P["work"] * active.parent.rows.n
            ):
                active, newly = active.widened(self.w)
                crossed += newly
                if DEBUG: print("   up", active.rows.n, newly)
            self.active = active
            if done and not crossed:
                yield Step(self._point, promising=True)
                self._recount()
                target /= 100
                continue
            if self.program.is_hard and active.shortfall.max() >= 1:
                if active.alpha.sum() > doubt * (self.w[:-1] @ self.w[:-1] + 1/self.rows.radius**2):
                    if enough_free: return
                    doubt *= 30
                    yield Step(self._point, promising=True)
            if finished and crossed <= self.free / 4:
                self.sigma *= 30 if switches == 0 else 2 * P["grow"] if steps <= 2 else P["grow"] if steps <= 12 else 2
            self.active = active.narrowed(P["band"] * move, self.least)

    def _minimise(self) -> Iterator[Step]:
        active, sigma, w, hessian = self.active, self.sigma, self.w, self.hessian
        signs, upper, shares = active.signs, active.upper, active.shares
        trial = active.alpha + sigma * shares * active.shortfall
        multipliers = active.alpha.copy()
        steps = switches = 0
        finished, length, decrease = False, 0.0, math.inf
        start = active.drift
        reference = active.shortfall.copy()
        while True:
            count, self.free = loops.update_multipliers(
                active.packed, signs, upper, trial, multipliers, self.total, active.scratch
            )
            hessian.note(active, multipliers, active.scratch[:count], self.free)
            switches += count
            if steps:
                move = loops.multiplier_move(multipliers, active.alpha, shares) / sigma
                finished = (count == 0 and length == 1) or decrease <= P["eta"] * move
                if finished or steps >= MOST_STEPS_A_ROUND or active.drift > P["trust"]*active.band:
                    break
                yield Step(self._point)
            gradient = self.penalised * w - self.total
            if not self.program.fit_intercept:
                gradient[-1] = 0
            step = hessian.step(active, multipliers, self.free, sigma, gradient)
            slope = float(gradient @ step)
            if not slope < 0:
                finished = True
                break
            rates = active.rows.dot(step[:-1])
            length = loops.line_search(
                rates, step[-1], signs, trial, upper, shares, sigma, slope, step[:-1] @ step[:-1]
            )
            loops.advance(length, rates, shares, sigma, active.shortfall, trial)
            active.drift = start + float(np.linalg.norm(active.shortfall - reference)) / math.sqrt(active.rows.n)
            w += length * step
            decrease = -slope * max(length, 1)
            steps += 1
            active.work += active.rows.n
            STAT[0] += 1; STAT[1] += active.rows.n
        active.alpha = multipliers
        return steps, switches, finished

    def _recount(self) -> None:
        """Σαᵢyᵢ(xᵢ, 1) afresh, without the rounding that its updates have gathered."""
        signed = self.everything.alpha * self.program.signs
        self.total = np.append(self.rows.combine(signed), signed.sum())
        self.hessian.current = False

    def _point(self) -> Point:
        level = self.active
        while level.parent is not None:
            level.parent.alpha[level.positions] = level.alpha
            level = level.parent
        return Point(self.w[:-1].copy(), float(self.w[-1]), level.alpha)
STAT=[0,0]
