"""The per-row arithmetic of the Newton method, fused into compiled passes.

Each row has a trial value zᵢ = αᵢ + σ·shareᵢ·(1 − yᵢf(xᵢ)) and a multiplier aᵢ = clip(zᵢ, 0, uᵢ).
"""

import numpy as np

from ...arrays import Indices, Mask, Vector
from ...compiled import compiled
from ..row_access import Packed, row_add, row_add_outer


@compiled
def line_search(
    rates: Vector,
    step: Vector,
    slope: float,
    sigma: float,
    reach: float,
    signs: Vector,
    upper: Vector,
    shares: Vector,
    trial: Vector,
    travelled: Vector,
) -> tuple[float, float, float]:
    """Move to where the piecewise linear derivative vanishes. `rates` is X·(step of β).

    The margins change by `reach` at most. Returns the step length, that change, and how far they
    have now `travelled` in all; each of the three is a root mean square over the rows.
    """
    n, curvature = len(rates), 0.0
    for j in range(len(step) - 1):
        curvature += step[j] * step[j]
    intercept_step = step[len(step) - 1]
    squares = 0.0
    for i in range(n):
        rates[i] = signs[i] * (rates[i] + intercept_step)
        squares += rates[i] * rates[i]
    rate = np.sqrt(squares / n)
    longest = min(reach / rate, 1e100)
    low, high, length = 0.0, np.inf, min(1.0, longest)
    for _ in range(100):
        first, second = 0.0, 0.0
        for i in range(n):
            fall = sigma * shares[i] * rates[i]
            moved = trial[i] - length * fall
            clipped = min(max(moved, 0.0), upper[i])
            first += (min(max(trial[i], 0.0), upper[i]) - clipped) * rates[i]
            second += fall * rates[i] if clipped == moved else 0.0
        first += slope + length * curvature
        if abs(first) <= -1e-2 * slope or (first < 0 and length == longest):
            break
        if first < 0:
            low = length
        else:
            high = length
        length -= first / (second + curvature)
        if not low < length < high:
            length = 4 * low if high == np.inf else np.sqrt(low * high) if low else high / 8
        length = min(length, longest)
    squares = 0.0
    for i in range(n):
        travelled[i] += length * rates[i]
        trial[i] -= sigma * shares[i] * length * rates[i]
        squares += travelled[i] * travelled[i]
    return length, length * rate, np.sqrt(squares / n)


@compiled
def update_multipliers(
    X: Packed,
    signs: Vector,
    upper: Vector,
    shares: Vector,
    alpha: Vector,
    trial: Vector,
    multipliers: Vector,
    total: Vector,
    switched: Indices,
) -> tuple[int, int, float]:
    """aᵢ ← clip(zᵢ), keeping total = Σaᵢyᵢ(xᵢ, 1) up to date.

    Lists in `switched` the rows that became free, or stopped being so. Returns their count, that
    of the free rows, and the multipliers' move Σ(aᵢ − αᵢ)²/shareᵢ.
    """
    free, move = 0, 0.0
    for i in range(len(trial)):
        free += (trial[i] > 0) & (trial[i] < upper[i])
        move += (min(max(trial[i], 0.0), upper[i]) - alpha[i]) ** 2 / (shares[i] + 1e-300)
    changed = np.uint64(0)
    for i in range(len(trial)):
        switched[changed] = i
        changed += np.uint64(min(max(trial[i], 0.0), upper[i]) != multipliers[i])
    count, balance = 0, 0.0
    for k in range(changed):
        row = np.uint64(switched[k])
        old, new = multipliers[row], min(max(trial[row], 0.0), upper[row])
        multipliers[row] = new
        row_add(X, switched[k], (new - old) * signs[row], total)
        balance += (new - old) * signs[row]
        switched[count] = row
        count += ((old > 0) & (old < upper[row])) != ((new > 0) & (new < upper[row]))
    total[len(total) - 1] += balance
    return count, free, move


@compiled
def worst_breach(alpha: Vector, upper: Vector, shortfall: Vector) -> float:
    """The largest breach of complementarity, in units of the margin."""
    worst = 0.0
    for i in range(len(alpha)):
        breach = max(shortfall[i] * (alpha[i] < upper[i]), -shortfall[i] * (alpha[i] > 0))
        worst = breach if breach > worst else worst
    return worst


@compiled
def to_shortfall(scores: Vector, intercept: float, signs: Vector) -> None:
    for i in range(len(scores)):
        scores[i] = 1 - signs[i] * (scores[i] + intercept)


@compiled
def pin_crossed(
    alpha: Vector, upper: Vector, shortfall: Vector, pinned: Mask, allowed: float
) -> int:
    """Pin and count the rows that are on the wrong side of the margin for their bound."""
    count = 0
    for i in range(len(alpha)):
        too_short = (alpha[i] < upper[i]) & (shortfall[i] > allowed)
        crossed = too_short | ((alpha[i] > 0) & (shortfall[i] < -allowed))
        pinned[i] |= crossed
        count += crossed
    return count


@compiled
def near_margin(
    alpha: Vector, upper: Vector, shortfall: Vector, pinned: Mask, band: float, near: Mask
) -> int:
    """Mark and count the rows that a change of `band` in their margin could take off a bound."""
    count = 0
    for i in range(len(alpha)):
        may_rise = (alpha[i] < upper[i]) & (shortfall[i] > -band)
        may_fall = (alpha[i] > 0) & (shortfall[i] < band)
        near[i] = chosen = may_rise | may_fall | pinned[i]
        count += chosen
    return count


@compiled
def add_outer_products(
    X: Packed, rows: Indices, shares: Vector, multipliers: Vector, upper: Vector, outer: Vector
) -> None:
    """Add shareᵢ(xᵢ, 1)(xᵢ, 1)ᵀ for each of these rows that is free, and subtract it if not."""
    for i in rows:
        row_add_outer(X, i, shares[i] if 0 < multipliers[i] < upper[i] else -shares[i], outer)


@compiled
def regularised(
    outer: Vector, peak: Vector, sigma: float, ridge: float, size: int, any_free: bool
) -> Vector:
    """The upper triangle of outer + diag(I, 0)/σ, with a ridge that covers `outer`'s rounding."""
    matrix, last = np.empty((size, size)), len(outer) - 1
    for j in range(np.uint64(size)):
        for other in range(j, np.uint64(size)):
            matrix[j, other] = outer[j, other]
        peak[j] = max(peak[j], outer[j, j])
        # With no free row β₀ has no curvature: any will do, as the line search sets the length.
        matrix[j, j] += ridge * peak[j] + (1 / sigma if j < last else 0.0 if any_free else 1.0)
    return matrix


@compiled
def weighted_rows(X: Vector, rows: Indices, shares: Vector) -> Vector:
    """√shareᵢ·(xᵢ, 1) for these rows of a dense matrix."""
    d = X.shape[1]
    block = np.empty((len(rows), d + 1))
    for k in range(len(rows)):
        i = rows[k]
        block[k, d] = root = np.sqrt(shares[i])
        for j in range(d):
            block[k, j] = root * X[i, j]
    return block
