"""The proof of optimality: the duality gap and the KKT residuals, computed from the data.

With functional margins mᵢ = yᵢf(xᵢ), the gap between the primal and the dual objective is

    ½‖β − Σαᵢyᵢxᵢ‖² + Σ [uᵢ max(0, 1 − mᵢ) − αᵢ(1 − mᵢ)] − β₀ Σαᵢyᵢ,

a sum of terms that each vanish at the optimum, so nothing large is subtracted. The gap alone
says little about β when C is huge or tiny, so each condition must also hold by itself.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import EPSILON, Vector
from ..program import Point, Program
from ..spaces import Rows

# A sum of floats is off by up to this share of its terms' total size.
ROUNDING = 8 * EPSILON


def residual_limit(tol: float) -> float:
    """The largest KKT residual that goes with a gap of `tol`: 1e-6 at the default."""
    return min(100 * tol, math.sqrt(tol))


@dataclass(frozen=True, eq=False)
class Certificate:
    """A point with the evidence for it. `margins` are the functional margins yᵢf(xᵢ)."""

    point: Point
    margins: Vector
    norm: float
    intercept_interval: tuple[float, float]
    objective: float
    gap: float
    residuals: Mapping[str, float]
    tol: float

    @property
    def excess(self) -> float:
        """The worst measure over its limit. NaN counts as infinitely bad."""
        limit = residual_limit(self.tol)
        ratios = [self.gap / self.tol, *(value / limit for value in self.residuals.values())]
        return math.inf if any(map(math.isnan, ratios)) else max(ratios)

    @property
    def holds(self) -> bool:
        return self.excess <= 1


def certify(program: Program, point: Point, tol: float) -> Certificate:
    """Judge a point, after putting it in standard form: see `Certificate.point`.

    The form is: α within its bounds, β exactly 0 if it is only rounding, the intercept at the
    middle of its interval, and the hyperplane scaled so that no rounding shows up as slack.
    """
    space, signs, upper = program.space, program.signs, program.upper
    beta, intercept, alpha = point
    alpha = np.minimum(alpha, upper)
    np.maximum(alpha, 0.0, out=alpha)
    signed = alpha * signs
    total, radius = float(alpha.sum()), space.radius
    margins = program.scores(Point(beta, intercept, alpha))
    spread = float(margins.max() - margins.min())

    if isinstance(space, Rows):
        norm = math.sqrt(beta @ beta)
        if norm <= min(1e-11 * total * radius, 1e-9 / radius) and spread <= 1e-9:
            beta, norm, spread, margins = np.zeros_like(beta), 0.0, 0.0, np.zeros_like(margins)
    else:
        norm = math.sqrt(max(signed @ margins, 0.0))
        if np.abs(margins).max() <= min(ROUNDING * total * radius**2, 1e-9):
            norm = spread = 0.0

    can_rise, can_fall = alpha < upper, alpha > 0
    interval = (intercept, intercept) if program.fit_intercept else (0.0, 0.0)
    if program.fit_intercept and not (can_rise & can_fall).any():
        low, high = (ends := intercept_ends(program, alpha, margins))[0].max(), ends[1].min()
        if math.isfinite(low + high):
            interval = (float(low), float(high)) if low <= high else (float(low + high) / 2,) * 2
    intercept = (interval[0] + interval[1]) / 2
    margins += intercept
    margins *= signs

    shortfall = 1 - margins
    scratch = shortfall * can_rise
    under = max(float(scratch.max()), 0.0)
    loss = _loss(program, shortfall, scratch)
    objective = 0.5 * norm**2 + loss
    # A margin of 1 − 1e-16 is infeasible for the hard margin, and is costly when C is huge.
    lift = (1 + 4 * EPSILON * (1 + abs(intercept))) / (1 - under) if under < 1 else 1.0
    if under > 0 if program.is_hard else (lift - 1) * upper.max() > 1e-4 * tol * objective:
        lifted = 1 - lift * margins
        lifted_loss = _loss(program, lifted, scratch)
        lifted_objective = 0.5 * (lift * norm) ** 2 + lifted_loss
        if program.is_hard or lifted_objective <= objective * (1 + 1e-3 * tol):
            shortfall, loss, objective = lifted, lifted_loss, lifted_objective
        else:
            lift = 1.0
    else:
        lift = 1.0
    over = max(-float(np.multiply(shortfall, can_fall, out=scratch).min()), 0.0)

    # β is compared with its own length or, if it is 0, with one too short to move a margin.
    size = max(norm, min(1 / radius, 1e-3 * total * radius)) or 1.0
    limit = residual_limit(tol)
    if isinstance(space, Rows):
        if lift != 1:
            beta, intercept, norm = lift * beta, lift * intercept, lift * norm
            interval = (lift * interval[0], lift * interval[1])
            margins *= lift
        mismatch = np.abs(beta - space.combine(signed))
        distance = math.sqrt(mismatch @ mismatch)
        stationarity = distance / size
        if stationarity > limit:
            beyond_rounding = np.maximum(mismatch - ROUNDING * space.magnitude(alpha), 0)
            stationarity = float(np.linalg.norm(beyond_rounding)) / size
    else:
        distance, stationarity = (lift - 1) * norm, 0.0

    imbalance = abs(float(signed.sum())) if program.fit_intercept else 0.0
    gap = 0.5 * distance**2 + abs(loss - float(alpha @ shortfall)) + abs(intercept) * imbalance
    if program.is_hard and under >= 1:
        gap = math.inf
    # When all scores are tiny, a margin within 1e-6 of 1 says nothing: judge it against them.
    unit = min(1.0, spread + 4 * ROUNDING / limit) if spread and program.fit_intercept else 1.0
    residuals = {
        "stationarity": stationarity,
        "primal_feasibility": under if program.is_hard else 0.0,
        "dual_feasibility": max(imbalance - ROUNDING * total, 0) / (min(total, size / radius) or 1),
        "complementarity": max(over, 0.0 if program.is_hard else under) / unit,
    }
    relative_gap = gap / objective if objective > 0 else math.inf
    standard = Point(beta, intercept, alpha)
    return Certificate(standard, margins, norm, interval, objective, relative_gap, residuals, tol)


def intercept_ends(program: Program, alpha: Vector, scores: Vector) -> tuple[Vector, Vector]:
    """The lower and the upper limit that each row's complementarity sets on β₀."""
    on_margin = program.signs - scores
    positive, can_rise, can_fall = program.signs > 0, alpha < program.upper, alpha > 0
    return (
        np.where(np.where(positive, can_rise, can_fall), on_margin, -np.inf),
        np.where(np.where(positive, can_fall, can_rise), on_margin, np.inf),
    )


def _loss(program: Program, shortfall: Vector, scratch: Vector) -> float:
    if program.is_hard:
        return 0.0
    return float(program.upper @ np.maximum(shortfall, 0.0, out=scratch))
