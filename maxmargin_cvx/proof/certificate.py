"""The proof of optimality: the duality gap and the KKT residuals, computed from the data.

With functional margins mᵢ = yᵢf(xᵢ), the gap between the primal and the dual objective is

    ½‖β − Σαᵢyᵢxᵢ‖² + Σ [uᵢ max(0, 1 − mᵢ) − αᵢ(1 − mᵢ)] − β₀ Σαᵢyᵢ,

three terms that each vanish at the optimum. The gap alone says little about β when C is huge or
tiny, so each KKT condition must also hold by itself.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import EPSILON, Vector
from ..program import Point, Program
from ..spaces import Rows

# A sum of floats is off by up to this share of its terms' total size.
ROUNDING = 8 * EPSILON
# Rows are summed in blocks whose temporaries stay in the processor's cache.
BLOCK_ROWS = 1 << 14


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


class Shortfalls(NamedTuple):
    """What the rows say of the hyperplane scaled by `lift`, through 1 − lift·mᵢ."""

    lift: float
    objective: float
    complementarity: float
    # The worst margin below 1 where αᵢ < uᵢ, and the worst above 1 where αᵢ > 0.
    under: float
    over: float


def certify(program: Program, point: Point, tol: float) -> Certificate:
    """Judge a point, after putting it in standard form.

    The form is: α within its bounds, β exactly 0 if it is only rounding, the intercept at the
    middle of its interval, and the hyperplane scaled so that no rounding shows up as slack.
    """
    space, radius, limit = program.space, program.space.radius, residual_limit(tol)
    alpha = np.minimum(point.alpha, program.upper)
    np.maximum(alpha, 0.0, out=alpha)
    signed, total = alpha * program.signs, float(alpha.sum())
    beta, scores = point.beta, program.scores(Point(point.beta, point.intercept, alpha))
    highest, lowest = float(scores.max()), float(scores.min())
    spread = highest - lowest
    if isinstance(space, Rows):
        norm = math.sqrt(beta @ beta)
        if norm <= min(1e-11 * total * radius, 1e-9 / radius) and spread <= 1e-9:
            beta, scores, norm, spread = np.zeros_like(beta), np.zeros_like(scores), 0.0, 0.0
    else:
        norm = math.sqrt(max(signed @ scores, 0.0))
        if max(highest, -lowest) <= min(ROUNDING * total * radius**2, 1e-9):
            norm = spread = 0.0

    low, high = _intercept_interval(program, alpha, scores, point.intercept)
    intercept = (low + high) / 2
    margins = scores
    margins += intercept
    margins *= program.signs
    given = _shortfalls(program, alpha, margins, norm, lift=1.0)
    rows = _lifted(program, alpha, margins, norm, intercept, given, tol)

    # β is compared with its own length or, if it is 0, with one too short to move a margin.
    size = max(norm, min(1 / radius, 1e-3 * total * radius)) or 1.0
    if isinstance(space, Rows):
        beta, norm = rows.lift * beta, rows.lift * norm
        low, intercept, high = (rows.lift * value for value in (low, intercept, high))
        if rows.lift != 1:
            margins *= rows.lift
        mismatch = np.abs(beta - space.combine(signed))
        distance = unexplained = math.sqrt(mismatch @ mismatch)
        if distance > limit * size:
            beyond_rounding = np.maximum(mismatch - ROUNDING * space.magnitude(alpha), 0)
            unexplained = float(np.linalg.norm(beyond_rounding))
    else:
        distance, unexplained = (rows.lift - 1) * norm, 0.0

    imbalance = abs(float(signed.sum())) if program.fit_intercept else 0.0
    gap = distance**2 / 2 + abs(rows.complementarity) + abs(intercept) * imbalance
    feasible = rows.objective > 0 and not (program.is_hard and given.under >= 1)
    # When all scores are tiny, a margin within 1e-6 of 1 says nothing: judge it against them.
    unit = min(1.0, spread + 4 * ROUNDING / limit) if spread and program.fit_intercept else 1.0
    residuals = {
        "stationarity": unexplained / size,
        "primal_feasibility": given.under if program.is_hard else 0.0,
        "dual_feasibility": max(imbalance - ROUNDING * total, 0) / (min(total, size / radius) or 1),
        "complementarity": max(rows.over, 0.0 if program.is_hard else given.under) / unit,
    }
    return Certificate(
        Point(beta, intercept, alpha),
        margins,
        norm,
        (low, high),
        rows.objective,
        gap / rows.objective if feasible else math.inf,
        residuals,
        tol,
    )


def intercept_ends(program: Program, alpha: Vector, scores: Vector) -> tuple[Vector, Vector]:
    """The lower and the upper limit that each row's complementarity sets on β₀."""
    on_margin = program.signs - scores
    positive, can_rise, can_fall = program.signs > 0, alpha < program.upper, alpha > 0
    return (
        np.where(np.where(positive, can_rise, can_fall), on_margin, -np.inf),
        np.where(np.where(positive, can_fall, can_rise), on_margin, np.inf),
    )


def _intercept_interval(
    program: Program, alpha: Vector, scores: Vector, given: float
) -> tuple[float, float]:
    """One free row pins β₀. With none, every β₀ between the rows' limits is optimal."""
    if not program.fit_intercept:
        return 0.0, 0.0
    if ((alpha > 0) & (alpha < program.upper)).any():
        return float(given), float(given)
    lows, highs = intercept_ends(program, alpha, scores)
    low, high = float(lows.max()), float(highs.min())
    if not math.isfinite(low + high):
        return float(given), float(given)
    return (low, high) if low <= high else ((low + high) / 2, (low + high) / 2)


def _shortfalls(
    program: Program, alpha: Vector, margins: Vector, norm: float, lift: float
) -> Shortfalls:
    loss = priced = under = over = 0.0
    for start in range(0, program.n, BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        shortfall, multipliers, upper = (
            1 - lift * margins[block],
            alpha[block],
            program.upper[block],
        )
        if not program.is_hard:
            loss += float(upper @ np.maximum(shortfall, 0.0))
        priced += float(multipliers @ shortfall)
        under = max(under, float((shortfall * (multipliers < upper)).max()))
        over = max(over, -float((shortfall * (multipliers > 0)).min()))
    return Shortfalls(lift, (lift * norm) ** 2 / 2 + loss, loss - priced, under, over)


def _lifted(
    program: Program,
    alpha: Vector,
    margins: Vector,
    norm: float,
    intercept: float,
    given: Shortfalls,
    tol: float,
) -> Shortfalls:
    """A margin of 1 − 1e-16 is infeasible for the hard margin, and costly when C is huge."""
    if not given.under < 1:
        return given
    lift = (1 + 4 * EPSILON * (1 + abs(intercept))) / (1 - given.under)
    if program.is_hard:
        return _shortfalls(program, alpha, margins, norm, lift) if given.under else given
    if (lift - 1) * program.upper.max() <= 1e-4 * tol * given.objective:
        return given
    lifted = _shortfalls(program, alpha, margins, norm, lift)
    return lifted if lifted.objective <= given.objective * (1 + 1e-3 * tol) else given
