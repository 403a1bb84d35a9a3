"""One round: minimise the augmented Lagrangian over w = (β, β₀) by semismooth Newton steps.

With multipliers α and penalty σ, let a(w) = clip(α + σ(1 − yf(x)), 0, u). The function is
piecewise quadratic, and its gradient is (β − Σaᵢyᵢxᵢ, −Σaᵢyᵢ).
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...arrays import Vector
from ..step import Step
from . import loops
from .hessian import Hessian
from .working_set import WorkingSet

MOST_STEPS = 40
# The round ends once a step gains this little beside the multipliers' move.
INEXACTNESS = 0.2
# The share of its band that a working set may drift before the rows left out are checked.
TRUSTED_DRIFT = 0.7


class Round(NamedTuple):
    """`switches` counts rows that changed piece, and `move` is how far the margins went."""

    steps: int
    switches: int
    free: int
    move: float
    finished: bool


def minimise(
    active: WorkingSet,
    hessian: Hessian,
    w: Vector,
    total: Vector,
    sigma: float,
    negligible: float,
    report: Step,
) -> Generator[Step, None, Round]:
    """Updates w, total = Σaᵢyᵢ(xᵢ, 1) and, at the end, α ← a. Yields `report` after each step."""
    signs, upper, shares, alpha = active.signs, active.upper, active.shares, active.alpha
    trial = alpha + sigma * shares * active.shortfall
    multipliers, travelled = alpha.copy(), np.zeros(len(alpha))
    steps = switches = 0
    length, gain, stride, move = 0.0, math.inf, math.inf, 0.0
    while True:
        switched, free, multiplier_move = loops.update_multipliers(
            active.packed, signs, upper, shares, alpha, trial, multipliers, total, active.scratch
        )
        hessian.note(active, multipliers, switched, free)
        switches += switched
        exact = (switched == 0 and length == 1) or stride <= negligible
        finished = exact or gain <= INEXACTNESS * multiplier_move / sigma
        if finished or steps == MOST_STEPS or active.drift + move > TRUSTED_DRIFT * active.band:
            break
        descent = total - w
        # With no free row, an imbalance that is only rounding would push β₀ without end.
        flat = not free and abs(total[-1]) <= 1e-9 * multipliers.max()
        descent[-1] = total[-1] if hessian.fit_intercept and not flat else 0.0
        step = hessian.step(active, multipliers, free, sigma, descent)
        slope = -float(descent @ step)
        if finished := not slope < 0:
            break
        rates = active.rows.dot(step[:-1])
        length, stride, move = loops.line_search(
            rates, step, slope, sigma, active.band, signs, upper, shares, trial, travelled
        )
        w += length * step
        gain = -slope * max(length, 1)
        steps += 1
        yield report
    active.alpha = multipliers
    active.shortfall -= travelled
    active.drift += move
    active.work += steps * active.rows.n
    return Round(steps, switches, free, move, finished)
