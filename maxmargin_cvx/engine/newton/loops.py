"""The per-row arithmetic of the Newton method, fused into single compiled passes.

Each row has a trial value zᵢ = αᵢ + σ·shareᵢ·(1 − yᵢf(xᵢ)), and the multiplier aᵢ = clip(zᵢ, 0, uᵢ).
"""

import numpy as np

from ...arrays import Indices, Mask, Vector
from ...compiled import compiled
from ..row_access import Packed, row_add


@compiled
def line_search(
    rates: Vector,
    intercept_step: float,
    signs: Vector,
    trial: Vector,
    upper: Vector,
    shares: Vector,
    sigma: float,
    slope: float,
    curvature: float,
) -> float:
    """The step length at which the piecewise linear derivative vanishes.

    `rates` comes in as X·(step of β), and leaves as the rate of change of each margin.
    """
    n = len(rates)
    for i in range(n):
        rates[i] = signs[i] * (rates[i] + intercept_step)
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(100):
        first, second = 0.0, 0.0
        for i in range(n):
            fall = sigma * shares[i] * rates[i]
            moved = trial[i] - length * fall
            clipped = min(max(moved, 0.0), upper[i])
            first += (min(max(trial[i], 0.0), upper[i]) - clipped) * rates[i]
            second += fall * rates[i] if clipped == moved else 0.0
        first += slope + length * curvature
        second += curvature
        if abs(first) <= -1e-2 * slope:
            break
        if first < 0:
            low = length
        else:
            high = length
        length -= first / second
        if not low < length < high:
            length = 4 * low if high == np.inf else np.sqrt(low * high) if low else high / 8
    return length


@compiled
def advance(
    length: float, rates: Vector, shares: Vector, sigma: float, shortfall: Vector, trial: Vector
) -> float:
    """Take the step. Returns the root-mean-square change of the margins."""
    squares = 0.0
    for i in range(len(rates)):
        change = length * rates[i]
        shortfall[i] -= change
        trial[i] -= sigma * shares[i] * change
        squares += change * change
    return float(np.sqrt(squares / len(rates)))


@compiled
def update_multipliers(
    X: Packed,
    signs: Vector,
    upper: Vector,
    trial: Vector,
    multipliers: Vector,
    total: Vector,
    switched: Indices,
) -> tuple[int, int]:
    """aᵢ ← clip(zᵢ), keeping total = Σaᵢyᵢ(xᵢ, 1) up to date.

    Lists the rows that changed piece in `switched`. Returns their count and that of free rows.
    """
    moved, free = 0, 0
    for i in range(len(trial)):
        switched[moved] = i
        moved += min(max(trial[i], 0.0), upper[i]) != multipliers[i]
        free += (trial[i] > 0) & (trial[i] < upper[i])
    count, balance = 0, 0.0
    for k in range(moved):
        i = switched[k]
        old, new = multipliers[i], min(max(trial[i], 0.0), upper[i])
        multipliers[i] = new
        row_add(X, i, (new - old) * signs[i], total)
        balance += (new - old) * signs[i]
        switched[count] = i
        count += ((old > 0) & (old < upper[i])) != ((new > 0) & (new < upper[i]))
    total[-1] += balance
    return count, free


@compiled
def multiplier_move(multipliers: Vector, alpha: Vector, shares: Vector) -> float:
    """Σ (aᵢ − αᵢ)²/shareᵢ."""
    squares = 0.0
    for i in range(len(alpha)):
        squares += (multipliers[i] - alpha[i]) ** 2 / max(shares[i], 1e-300)
    return squares


@compiled
def worst_breach(alpha: Vector, upper: Vector, shortfall: Vector) -> float:
    """The largest breach of complementarity, in units of the margin."""
    worst = 0.0
    for i in range(len(alpha)):
        breach = max(shortfall[i] * (alpha[i] < upper[i]), -shortfall[i] * (alpha[i] > 0))
        worst = breach if breach > worst else worst
    return worst


@compiled
def pin_crossed(alpha: Vector, upper: Vector, shortfall: Vector, pinned: Mask) -> int:
    """Pin and count the rows that are on the wrong side of the margin for their bound."""
    count = 0
    for i in range(len(alpha)):
        crossed = ((alpha[i] < upper[i]) & (shortfall[i] > 1e-13)) | (
            (alpha[i] > 0) & (shortfall[i] < -1e-13)
        )
        pinned[i] |= crossed
        count += crossed
    return count


@compiled
def near_margin(
    alpha: Vector, upper: Vector, shortfall: Vector, pinned: Mask, band: float, chosen: Indices
) -> int:
    """List the rows that a change of `band` in their margin could take off their bound."""
    count = 0
    for i in range(len(alpha)):
        may_rise = (alpha[i] < upper[i]) & (shortfall[i] > -band)
        may_fall = (alpha[i] > 0) & (shortfall[i] < band)
        chosen[count] = i
        count += may_rise | may_fall | pinned[i]
    return count


@compiled
def weighted_rows(X: Packed, rows: Indices, shares: Vector, block: Vector) -> None:
    """block[k] = √shareᵢ·(xᵢ, 1) for i = rows[k]; `block` comes in as zeros."""
    for k in range(len(rows)):
        root = np.sqrt(shares[rows[k]])
        row_add(X, rows[k], root, block[k])
        block[k, -1] = root


@compiled
def add_sparse_outer_products(
    X: Packed, rows: Indices, shares: Vector, sign: float, matrix: Vector
) -> None:
    """The lower triangle of matrix += sign·Σ shareᵢ(xᵢ, 1)(xᵢ, 1)ᵀ."""
    data, indices, starts = X
    last = len(matrix) - 1
    for i in rows:
        weight = sign * shares[i]
        for k in range(starts[i], starts[i + 1]):
            line, factor = matrix[indices[k]], weight * data[k]
            for other in range(starts[i], k + np.uint64(1)):
                line[indices[other]] += factor * data[other]
            matrix[last, indices[k]] += factor
        matrix[last, last] += weight
