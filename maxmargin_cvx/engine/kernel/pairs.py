"""Sequential minimal optimisation on a small, stored kernel matrix.

It works with sᵢ = αᵢyᵢ, which lies in [lowᵢ, highᵢ], and with the dual's gradient yᵢ − Σⱼ Kᵢⱼsⱼ.
Pairs are chosen by their second-order gain (Fan, Chen and Lin, 2005).

The formulas below take whole rows when run by NumPy, and single entries inside compiled loops.
"""

from functools import partial
from typing import Any

import numpy as np

from ...arrays import Vector
from ...compiled import Tiered


def _gain(slope: Any, half_curvature: Any, flat: float) -> Any:
    """In proportion to the dual's rise along a pair; negative if the pair would lower it."""
    return slope * abs(slope) / (abs(half_curvature) + flat)


def _best_partner(
    row: Vector, half_diagonal: Vector, gradient: Vector, cannot_fall: Vector, i: int, flat: float
) -> int:
    slopes = gradient[i] - gradient - cannot_fall
    return int(_gain(slopes, half_diagonal + half_diagonal[i] - row, flat).argmax())


def _compiled_best_partner(
    row: Vector, half_diagonal: Vector, gradient: Vector, cannot_fall: Vector, i: int, flat: float
) -> int:
    gains, top, own = np.empty(len(row)), gradient[i], half_diagonal[i]
    for k in range(len(row)):
        gains[k] = _gain(top - gradient[k] - cannot_fall[k], half_diagonal[k] + own - row[k], flat)
    return _first_largest(gains)


def _move(gradient: Vector, step: float, row: Vector, other: Vector, cannot_rise: Vector) -> int:
    """Update the gradient, and return the row that now wants most to rise."""
    gradient -= step * (row - other)
    return int((gradient + cannot_rise).argmax())


def _compiled_move(
    gradient: Vector, step: float, row: Vector, other: Vector, cannot_rise: Vector
) -> int:
    rising = np.empty(len(row))
    for k in range(len(row)):
        gradient[k] -= step * (row[k] - other[k])
    for k in range(len(row)):
        rising[k] = gradient[k] + cannot_rise[k]
    return _first_largest(rising)


def _first_largest(values: Vector) -> int:
    """`argmax` in two loops that vectorise: floats are ordered as these integers are."""
    bits, top = values.view(np.int64), np.iinfo(np.int64).min
    for k in range(len(bits)):
        bits[k] ^= (bits[k] >> 63) & np.iinfo(np.int64).max
        top = max(top, bits[k])
    first = len(bits)
    for k in range(len(bits)):
        first = min(first, k if bits[k] == top else len(bits))
    return first


@partial(
    Tiered,
    helpers={
        _gain: _gain,
        _first_largest: _first_largest,
        _best_partner: _compiled_best_partner,
        _move: _compiled_move,
    },
)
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
    flat, nothing = 1e-13 * np.abs(half_diagonal).min() + 1e-100, np.zeros_like(K[0])
    i = _move(gradient, 0.0, nothing, nothing, cannot_rise)
    for update in range(most_updates):
        top = gradient[i] + cannot_rise[i]
        if fit_intercept:
            j = _best_partner(K[i], half_diagonal, gradient, cannot_fall, i, flat)
            slope = top - gradient[j] - cannot_fall[j]
            if not slope > goal and not top - (gradient + cannot_fall).min() > goal:
                return update
            curvature = 2 * (abs(half_diagonal[i] + half_diagonal[j] - K[i, j]) + flat)
            room_i, room_j = high[i] - signed[i], signed[j] - low[j]
            step, other = min(slope / curvature, room_i, room_j), K[j]
            signed[i] = high[i] if step == room_i else signed[i] + step
            signed[j] = low[j] if step == room_j else signed[j] - step
        else:
            # Without the balance constraint, one multiplier moves alone.
            j = int((gradient + cannot_fall).argmin())
            bottom = gradient[j] + cannot_fall[j]
            if not max(top, -bottom) > goal:
                return update
            i = j = i if top > -bottom else j
            wanted = signed[i] + gradient[i] / (2 * (abs(half_diagonal[i]) + flat))
            new = min(max(wanted, low[i]), high[i])
            step, other, signed[i] = new - signed[i], nothing, new
        for row in (i, j):
            cannot_rise[row] = 0.0 if signed[row] < high[row] else -np.inf
            cannot_fall[row] = 0.0 if signed[row] > low[row] else np.inf
        i = _move(gradient, step, K[i], other, cannot_rise)
    return most_updates
