"""The compiled updates of dual coordinate descent."""

import numpy as np

from ...arrays import Indices, Vector
from ...compiled import compiled
from ..row_access import Packed, prefetch, row_add, row_dot

# Each update overshoots the best αᵢ by these factors, as in successive over-relaxation.
SWEEP_RELAXATION = 1.25
BLOCK_RELAXATION = 1.6


@compiled
def squared_norms(X: Packed, n: int) -> Vector:
    data, _, starts = X
    norms = np.empty(n)
    for i in range(n):
        total = 0.0
        for k in range(starts[i], starts[i + 1]):
            total += data[k] * data[k]
        norms[i] = total
    return norms


@compiled
def row_products(values: Vector, rows: Indices, starts: Indices, size: int) -> Vector:
    """The Gram matrix of `size` rows, given by column (CSC). Symmetry saves half of the work."""
    gram = np.zeros((size, size))
    for column in range(len(starts) - 1):
        first, end = np.uint64(starts[column]), np.uint64(starts[column + 1])
        for k in range(first, end):
            line, value = gram[rows[k]], values[k]
            for other in range(k, end):
                line[np.uint64(rows[other])] += value * values[other]
    for i in range(size):
        for j in range(i):
            gram[i, j] = gram[j, i]
    return gram


@compiled
def sweep(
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
) -> tuple[int, int, int, float, float, float]:
    """One update of each row in `order`, shuffled. Rows at a bound and `far` off are dropped.

    Returns how many rows are kept, moved and free; the largest and the typical shortfall of
    those that moved; and the new balance Σαᵢyᵢ.
    """
    data, indices, starts = X
    state = np.uint64(seed)
    for k in range(len(order)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = (state >> np.uint64(32)) * np.uint64(k + 1) >> np.uint64(32)
        order[k], order[other] = order[other], order[k]
    kept, moved, free, worst, squares = 0, 0, 0, 0.0, 0.0
    for k in range(len(order)):
        # In random order the processor cannot guess which row comes next.
        if k + 8 < len(order):
            later, soon = order[k + 8], order[k + 4]
            prefetch(signs, later)
            prefetch(upper, later)
            prefetch(curvatures, later)
            prefetch(alpha, later)
            prefetch(starts, later)
            for entry in range(
                starts[soon], min(starts[soon + 1], starts[soon] + np.uint64(64)), np.uint64(8)
            ):
                prefetch(data, entry)
                prefetch(indices, entry)
        i = order[k]
        shortfall = 1 - signs[i] * (row_dot(X, i, beta) + intercept + rho * balance)
        old = alpha[i]
        if (old == 0 and shortfall < -far) or (old == upper[i] and shortfall > far):
            continue
        order[kept] = i
        kept += 1
        alpha[i] = min(max(old + SWEEP_RELAXATION * shortfall / curvatures[i], 0.0), upper[i])
        moves[i] = change = alpha[i] - old
        if change != 0:
            row_add(X, i, change * signs[i], beta)
            balance += change * signs[i]
            moved += 1
            free += (alpha[i] > 0) & (alpha[i] < upper[i])
            worst = max(worst, abs(shortfall))
            squares += shortfall * shortfall
    return kept, moved, free, worst, np.sqrt(squares / max(moved, 1)), balance


@compiled
def relax_block(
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
) -> float:
    """The same updates on a few rows, until no shortfall is above `goal`. Returns the balance."""
    size = len(rows)
    shortfalls, values = np.empty(size), np.empty(size)
    for k in range(size):
        i = rows[k]
        shortfalls[k] = 1 - signs[i] * (row_dot(X, i, beta) + intercept + rho * balance)
        values[k] = alpha[i]
    updates, before = 0, -1
    while before < updates < 100 * size:
        before = updates
        for k in range(size):
            if abs(shortfalls[k]) > goal:
                i = rows[k]
                new = min(
                    max(values[k] + BLOCK_RELAXATION * shortfalls[k] / curvatures[i], 0.0), upper[i]
                )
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
