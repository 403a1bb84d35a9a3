"""Sweeps that maximise the dual in one αᵢ at a time, in random order.

The constraint Σαᵢyᵢ = 0 is an augmented Lagrangian term: every margin uses β₀ + ρΣαᵢyᵢ, and β₀
takes that value after the sweep. Rows far from the margin are dropped until the next full sweep.

Sweeps alone end in a long tail. On text its cause is a few nearly equal rows (a quoted reply, a
repeated message), so the rows that keep moving are solved together, on their own Gram matrix.
Where the slowness is spread over all free rows, conjugate gradients take over for a while.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...arrays import Indices, Vector
from ...program import Point, Program
from ...proof import residual_limit
from ...proof.refine import snap_to_bounds
from ...spaces import Rows
from ..row_access import pack
from ..step import Step
from . import loops

# ρ, as a share of the mean ‖xᵢ‖², while many rows are free.
BALANCE_PENALTY = 0.03
# The pace is judged after this many sweeps, and is slow if the shortfalls have not quartered.
PACE_SWEEPS = 12
CONJUGATE_GRADIENT_STEPS = 60


def coordinate_descent(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    return Descent(program, start).sweeps(tol)


class Descent:
    def __init__(self, program: Program, start: Point | None) -> None:
        assert isinstance(program.space, Rows)
        self.program, self.rows, self.packed = program, program.space, pack(program.space)
        self.alpha = np.zeros(program.n) if start is None else start.alpha.copy()
        self.intercept = 0.0 if start is None else start.intercept
        self.beta, self.balance = np.zeros(self.rows.d), 0.0
        if start is not None:
            self._recount()
        self.curvatures = loops.squared_norms(self.packed, program.n)
        self.unit = float(self.curvatures.mean()) or 1.0
        self.rho = BALANCE_PENALTY * self.unit if program.fit_intercept else 0.0
        self.curvatures += self.rho + 1e-12 * self.unit
        self.mean_upper = float(program.upper.mean())
        self.moves = np.zeros(program.n)
        self.restlessness = np.zeros(program.n)
        self.block: tuple[Indices, Vector] | None = None

    def sweeps(self, tol: float) -> Iterator[Step]:
        program, everything = self.program, np.flatnonzero(self.program.upper)
        order, far, visited = everything.copy(), math.inf, 0
        recheck_below, typical_then, caution, doubt = 1e-4, math.inf, 0.7, 10
        for sweep in range(1, 1 << 62):
            balance_before = self.balance
            kept, moved, free, worst, typical, self.balance = loops.sweep(
                self.packed, program.signs, program.upper, self.curvatures, self.alpha, self.beta,
                self.moves, order, self.intercept, self.balance, self.rho, far, sweep,
            )  # fmt: skip
            order, visited = order[:kept], visited + kept
            far = max(min(worst, 4 * typical), min(1e-2, 300 * typical))
            self.intercept += self.rho * self.balance
            lagging = self.balance * balance_before > 0.8 * balance_before**2
            stuck = free < 20 and lagging and self.rho * abs(self.balance) > tol / 100
            if stuck:
                self._search_intercept()
            if self.rho and sweep >= 3:
                self._fit_penalty(free)
            concentrated = worst > 6 * typical or self.block is not None
            if concentrated and sweep >= 5 and moved > 1:
                self._solve_restless_rows(order, moved, renew=sweep % 4 == 0, goal=0.2 * typical)

            worst = max(worst, abs(self.rho * self.balance))
            gap = self._estimated_gap(moved * typical, worst)
            done = gap <= caution * tol and worst <= caution * residual_limit(tol)
            overlapping = program.is_hard and worst >= 1 and sweep >= doubt
            doubt *= 4 if overlapping else 1
            yield Step(self._point, done or overlapping, gap)

            if done:
                caution /= 4
                self._recount()
            if sweep % PACE_SWEEPS == 0:
                if typical > typical_then / 4 and free > 0.97 * moved > 0:
                    self._conjugate_gradients()
                typical_then = typical
            if done or stuck or typical < recheck_below or visited > 15 * len(everything):
                recheck_below *= typical >= recheck_below
                order, visited = everything.copy(), 0

    def _fit_penalty(self, free: int) -> None:
        """Each free row takes up a share of the imbalance, so fewer of them need a larger ρ."""
        wanted = self.unit * min(max(5 / max(free, 1), BALANCE_PENALTY), 0.5)
        if not 0.5 < wanted / self.rho < 2:
            self.curvatures += wanted - self.rho
            self.rho, self.block = wanted, None

    def _search_intercept(self) -> None:
        """The β₀ at which updating every row at once would restore the balance.

        With few free rows the balance hardly answers to the small steps ρΣαᵢyᵢ.
        """
        signs, upper = self.program.signs, self.program.upper
        on_margin = signs - self.rows.dot(self.beta)
        low, high = on_margin.min() - 1, on_margin.max() + 1
        rates = signs / self.curvatures
        while high - low > 1e-2 * self.rho * abs(self.balance) + 1e-15 * abs(high):
            self.intercept = (low + high) / 2
            if signs @ np.clip(self.alpha + rates * (on_margin - self.intercept), 0, upper) > 0:
                low = self.intercept
            else:
                high = self.intercept

    def _estimated_gap(self, total_shortfall: float, worst: float) -> float:
        """The lesser of paying for the shortfalls as slack, and of scaling β until they vanish."""
        squared_norm = float(self.beta @ self.beta)
        dual = float(self.alpha.sum()) - squared_norm / 2
        as_slack = 0.3 * self.mean_upper * total_shortfall if total_shortfall else 0.0
        gap = min(as_slack, worst * squared_norm) + abs(self.intercept * self.balance)
        return gap / dual if dual > 0 else math.inf

    def _solve_restless_rows(self, order: Indices, moved: int, renew: bool, goal: float) -> None:
        program = self.program
        recent = self.moves[order] ** 2
        self.restlessness[order] += recent / (recent.sum() or 1.0)
        if self.block is None or renew:
            # A block of this size costs a fraction of a sweep.
            affordable = int(0.25 * math.sqrt(moved * self.rows.entries / program.n))
            size = min(max(affordable, 64), 1000, len(order))
            rows = order[np.argpartition(self.restlessness[order], -size)[-size:]]
            X, signs = self.rows.X[rows].tocsc(), program.signs[rows]
            Q = loops.row_products(X.data, X.indices, X.indptr, size)
            Q += self.rho
            Q *= signs
            Q *= signs[:, None]
            self.block = rows, Q
            self.restlessness *= 0.8
        self.balance = loops.relax_block(
            self.packed, program.signs, program.upper, self.curvatures, self.alpha, self.beta,
            self.restlessness, *self.block, self.intercept, self.balance, self.rho, goal,
        )  # fmt: skip

    def _conjugate_gradients(self) -> None:
        """A step on all free rows at once, halved until, clipped to the bounds, it gains."""
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import LinearOperator, cg

        rows = self.program.free_rows(self.alpha)
        free, signs, alpha = self.rows.take(rows), self.program.signs[rows], self.alpha[rows]
        errors = signs - free.dot(self.beta) - self.intercept - self.rho * self.balance
        system = LinearOperator(
            (free.n, free.n), lambda s: free.dot(free.combine(s)) + self.rho * s.sum(), dtype=float
        )
        scaling = diags_array(1 / self.curvatures[rows])
        step = signs * cg(system, errors, rtol=1e-4, maxiter=CONJUGATE_GRADIENT_STEPS, M=scaling)[0]
        for halvings in range(10):
            moved = np.clip(alpha + step / 2**halvings, 0, self.program.upper[rows])
            change = (moved - alpha) * signs
            beta_change, balance_change = free.combine(change), float(change.sum())
            if 2 * errors @ change > beta_change @ beta_change + self.rho * balance_change**2:
                self.alpha[rows] = moved
                self.beta += beta_change
                self.balance += balance_change
                return

    def _recount(self) -> None:
        signed = self.alpha * self.program.signs
        self.beta, self.balance = self.rows.combine(signed), float(signed.sum())

    def _point(self) -> Point:
        alpha = self.alpha.copy()
        snap_to_bounds(alpha, self.program.upper, self.program.free_rows(alpha))
        return Point(self.beta.copy(), self.intercept, alpha)
