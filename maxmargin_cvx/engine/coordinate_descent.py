"""Dual coordinate descent, for sparse rows with many columns.

Each sweep visits the rows in random order and maximises the dual in one αᵢ at a time. The
constraint Σαᵢyᵢ = 0 is an augmented Lagrangian term: every margin uses β₀ + ρΣαᵢyᵢ, and β₀ takes
that value after the sweep. Rows far from the margin are dropped until the next full sweep.

Sweeps alone end in a long tail, caused by a few nearly equal rows (a quoted reply, a repeated
message). So after each sweep the rows that keep moving are solved together, on their own Gram
matrix. On text that cuts the number of sweeps by ten to forty times.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Indices, Vector, to_dense
from ..compiled import compiled
from ..program import Point, Program
from ..proof import residual_limit
from ..proof.refine import snap_to_bounds
from ..spaces import Rows
from .row_access import Packed, pack, row_add, row_dot
from .step import Step

P = dict(omega=1.25, rho=.03, k=.4, every=4, red=.2, om2=1.6, shrink=4, floor=1e-2, start=4)
import os; DEBUG=os.environ.get("DBG")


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
        self.curvatures = _squared_norms(self.packed, program.n)
        typical = float(self.curvatures.mean()) or 1.0
        self.rho = P["rho"] * typical if program.fit_intercept else 0.0
        self.curvatures += self.rho + 1e-12 * typical
        self.moves = np.zeros(program.n)
        self.restlessness = np.zeros(program.n)
        self.block: tuple[Indices, Vector] | None = None

    def sweeps(self, tol: float) -> Iterator[Step]:
        program, everything = self.program, np.flatnonzero(self.program.upper)
        order, far = everything.copy(), math.inf
        mean_upper = float(program.upper.mean())
        full_sweep_below, caution, boost, doubt = 1e-3, 0.7, 1.0, 10
        for sweep in range(1, 1 << 62):
            before = self.balance
            kept, moved, worst, squares, self.balance = _sweep(
                self.packed, program.signs, program.upper, self.curvatures, self.alpha, self.beta,
                self.moves, order, self.intercept, self.balance, self.rho, far, sweep, P["omega"]
            )  # fmt: skip
            order, typical = order[:kept], math.sqrt(squares / max(moved, 1))
            far = max(min(worst, P["shrink"] * typical), P["floor"])
            # With few free rows the balance hardly answers to β₀, which must then stride.
            stuck = self.balance * before > 0 and abs(self.balance) > abs(before) / 2 and moved < 50
            boost = 2 * boost if stuck else max(boost / 4, 1.0)
            self.intercept += boost * self.rho * self.balance
            if sweep >= P["start"] and (worst > 8 * typical or self.block is not None):
                self._solve_restless_rows(order, moved, sweep, P["red"] * typical)

            worst = max(worst, abs(self.rho * self.balance))
            squared_norm = float(self.beta @ self.beta)
            dual = float(self.alpha.sum()) - squared_norm / 2
            gap = min(0.3 * mean_upper * moved * typical if moved else 0.0, worst * squared_norm)
            gap = (gap + abs(self.intercept * self.balance)) / dual if dual > 0 else math.inf
            done = gap <= caution * tol and worst <= caution * residual_limit(tol)
            if DEBUG: print(sweep, kept, moved, f"{worst:.1e} {typical:.1e} {gap:.1e} {self.balance:.1e}", self.block and len(self.block[0]))
            overlapping = program.is_hard and worst >= 1 and sweep >= doubt
            doubt *= 4 if overlapping else 1
            yield Step(self._point, done or overlapping, gap)
            if done:
                caution /= 4
                self._recount()
            if done or typical < full_sweep_below / 10:
                order, full_sweep_below = everything.copy(), 0.0

    def _solve_restless_rows(self, order: Indices, moved: int, sweep: int, goal: float) -> None:
        program = self.program
        recent = self.moves[order] ** 2
        self.restlessness[order] += recent / (recent.sum() or 1.0)
        if self.block is None or sweep % P["every"] == 0:
            size = min(int(P["k"] * math.sqrt(moved * self.rows.entries / program.n)), 1000, moved)
            if size < 2 or size >= len(order):
                size = min(len(order), 64)
            rows = order[np.argpartition(self.restlessness[order], -size)[-size:]]
            X, signs = self.rows.X[rows].astype(np.float64, copy=False), program.signs[rows]
            Q = to_dense(X @ X.T)
            Q += self.rho
            Q *= signs
            Q *= signs[:, None]
            self.block = rows, Q
            self.restlessness *= 0.8
        rows, Q = self.block
        self.balance = _relax_block(
            self.packed, program.signs, program.upper, self.curvatures, self.alpha, self.beta,
            self.restlessness, rows, Q, self.intercept, self.balance, self.rho, goal, 100*len(rows), P["om2"]
        )  # fmt: skip

    def _recount(self) -> None:
        signed = self.alpha * self.program.signs
        self.beta = self.rows.combine(signed)
        self.balance = float(signed.sum()) if self.program.fit_intercept else 0.0

    def _point(self) -> Point:
        alpha = self.alpha.copy()
        snap_to_bounds(alpha, self.program.upper, self.program.free_rows(alpha))
        return Point(self.beta.copy(), self.intercept, alpha)


@compiled
def _squared_norms(X: Packed, n: int) -> Vector:
    data, _, starts = X
    norms = np.empty(n)
    for i in range(n):
        total = 0.0
        for k in range(starts[i], starts[i + 1]):
            total += data[k] * data[k]
        norms[i] = total
    return norms


@compiled
def _sweep(
    X: Packed,
    signs: Vector,
    upper: Vector,
    curvatures: Vector,
    alpha: Vector,
    beta: Vector,
    moves: Vector,
    order: Indices,
    intercept: float,
    balance: float,
    rho: float,
    far: float,
    seed: int,
    omega: float,
) -> tuple[int, int, float, float, float]:
    """Returns the rows kept in `order`, the rows moved, their largest and their summed squared
    shortfall, and the new balance Σαᵢyᵢ."""
    state = np.uint64(seed)
    for k in range(len(order)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = (state >> np.uint64(32)) * np.uint64(k + 1) >> np.uint64(32)
        order[k], order[other] = order[other], order[k]
    kept, moved, worst, squares = 0, 0, 0.0, 0.0
    for k in range(len(order)):
        i = order[k]
        shortfall = 1 - signs[i] * (row_dot(X, i, beta) + intercept + rho * balance)
        old = alpha[i]
        if (old == 0 and shortfall < -far) or (old == upper[i] and shortfall > far):
            continue
        order[kept] = i
        kept += 1
        alpha[i] = min(max(old + omega * shortfall / curvatures[i], 0.0), upper[i])
        moves[i] = change = alpha[i] - old
        if change != 0:
            row_add(X, i, change * signs[i], beta)
            balance += change * signs[i]
            moved += 1
            worst = max(worst, abs(shortfall))
            squares += shortfall * shortfall
    return kept, moved, worst, squares, balance


@compiled
def _relax_block(
    X: Packed,
    signs: Vector,
    upper: Vector,
    curvatures: Vector,
    alpha: Vector,
    beta: Vector,
    restlessness: Vector,
    rows: Indices,
    Q: Vector,
    intercept: float,
    balance: float,
    rho: float,
    goal: float,
    most_updates: int,
    omega: float,
) -> float:
    """The same updates on a few rows, until no shortfall is above `goal`. Returns the balance."""
    size = len(rows)
    shortfalls, values = np.empty(size), np.empty(size)
    for k in range(size):
        i = rows[k]
        shortfalls[k] = 1 - signs[i] * (row_dot(X, i, beta) + intercept + rho * balance)
        values[k] = alpha[i]
    updates, before = 0, -1
    while before < updates < most_updates:
        before = updates
        for k in range(size):
            if abs(shortfalls[k]) > goal:
                i = rows[k]
                new = min(max(values[k] + omega * shortfalls[k] / curvatures[i], 0.0), upper[i])
                change, values[k] = new - values[k], new
                if change != 0:
                    updates += 1
                    for other in range(size):
                        shortfalls[other] -= change * Q[k, other]
    squares = 1e-300
    for k in range(size):
        squares += (values[k] - alpha[rows[k]]) ** 2
    for k in range(size):
        i = rows[k]
        change, alpha[i] = values[k] - alpha[i], values[k]
        if change != 0:
            row_add(X, i, change * signs[i], beta)
            balance += change * signs[i]
            restlessness[i] += change * change / squares
    return balance
