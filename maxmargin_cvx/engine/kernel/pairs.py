"""Sequential minimal optimisation on a small, stored kernel matrix.

It works with sᵢ = αᵢyᵢ, which lies in [lowᵢ, highᵢ], and with the dual's gradient yᵢ − Σⱼ Kᵢⱼsⱼ.
Pairs are chosen by their second-order gain (Fan, Chen and Lin, 2005).
"""

import numpy as np

from ...arrays import Vector
from ...compiled import Tiered


@Tiered
def optimise_pairs(
    K: Vector,
    signed: Vector,
    low: Vector,
    high: Vector,
    gradient: Vector,
    fit_intercept: bool,
    goal: float,
    most_updates: int,
) -> int:
    """Update `signed` and `gradient` until no violation is above `goal`. Returns the updates."""
    size = len(signed)
    half_diagonal, cannot_rise, cannot_fall = np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        half_diagonal[k] = K[k, k] / 2
        cannot_rise[k] = 0.0 if signed[k] < high[k] else -np.inf
        cannot_fall[k] = 0.0 if signed[k] > low[k] else np.inf
    flat = 1e-13 * half_diagonal.max() + 1e-100
    for update in range(most_updates):
        rising = gradient + cannot_rise
        i = j = rising.argmax()
        if fit_intercept:
            slopes = np.maximum(rising[i] - gradient - cannot_fall, 0.0)
            gains = slopes * slopes / np.maximum(half_diagonal + half_diagonal[i] - K[i], flat)
            j = gains.argmax()
            if slopes[j] <= goal and slopes.max() <= goal:
                return update
            curvature = 2 * max(half_diagonal[i] + half_diagonal[j] - K[i, j], flat)
            room_i, room_j = high[i] - signed[i], signed[j] - low[j]
            step = min(slopes[j] / curvature, room_i, room_j)
            signed[i] = high[i] if step == room_i else signed[i] + step
            signed[j] = low[j] if step == room_j else signed[j] - step
            np.subtract(gradient, step * (K[i] - K[j]), gradient)
        else:
            # Without the balance constraint, one multiplier moves alone.
            slopes = np.maximum(rising, -gradient - cannot_fall)
            i = j = slopes.argmax()
            if slopes[i] <= goal:
                return update
            old = signed[i]
            wanted = old + gradient[i] / (2 * max(half_diagonal[i], flat))
            signed[i] = min(max(wanted, low[i]), high[i])
            np.subtract(gradient, (signed[i] - old) * K[i], gradient)
        for row in (i, j):
            cannot_rise[row] = 0.0 if signed[row] < high[row] else -np.inf
            cannot_fall[row] = 0.0 if signed[row] > low[row] else np.inf
    return most_updates
