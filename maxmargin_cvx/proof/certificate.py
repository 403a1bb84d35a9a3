"""The proof of optimality: the duality gap and the KKT residuals, computed from the data.

With functional margins mᵢ = yᵢf(xᵢ), the gap between the primal and the dual objective is

    ½‖β − Σαᵢyᵢxᵢ‖² + Σ [uᵢ max(0, 1 − mᵢ) − αᵢ(1 − mᵢ)] − β₀ Σαᵢyᵢ,

three terms that each vanish at the optimum. The gap alone says little about β when C is huge or
tiny, so each KKT condition must also hold by itself.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import EPSILON, Vector
from ..program import Point, Program
from .evidence import Evidence, InMemory, Shortfalls, Totals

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
    return judge(InMemory(program, point.alpha), point.beta, point.intercept, tol)


def judge(rows: Evidence, beta: Vector, intercept: float, tol: float) -> Certificate:
    """Judge a point, after putting it in standard form. `beta` is empty with a kernel.

    The form is: α within its bounds, β exactly 0 if it is only rounding, the intercept at the
    middle of its interval, and the hyperplane scaled so that no rounding shows up as slack.
    """
    totals, radius, limit = rows.totals(beta), rows.radius, residual_limit(tol)
    norm, spread = math.sqrt(max(totals.squared_norm, 0.0)), totals.highest - totals.lowest
    # A kernel's scores are sums over the rows, and no more exact than their terms.
    score_noise = 0.0 if len(beta) else EPSILON * float(np.linalg.norm(rows.alpha)) * radius**2
    if len(beta):
        if 0 < norm <= min(1e-11 * totals.alpha * radius, 1e-9 / radius) and spread <= 1e-9:
            beta, norm, spread = np.zeros_like(beta), 0.0, 0.0
    elif max(totals.highest, -totals.lowest) <= min(ROUNDING * totals.alpha * radius**2, 1e-9):
        norm = spread = 0.0

    low, high = _intercept_interval(rows, totals, beta, float(intercept))
    intercept = (low + high) / 2
    given = rows.shortfalls(beta, intercept, 1.0)
    lift, lifted = _lift(rows, beta, intercept, norm, given, tol)
    objective = (lift * norm) ** 2 / 2 + lifted.loss

    # β is compared with its own length or, if it is 0, with one too short to move a margin.
    size = max(norm, min(1 / radius, 1e-3 * totals.alpha * radius)) or 1.0
    if len(beta):
        mismatch = np.abs(lift * beta - totals.pull)
        distance = unexplained = math.sqrt(mismatch @ mismatch)
        if distance > limit * size:
            beyond_rounding = np.maximum(mismatch - ROUNDING * rows.magnitude(), 0)
            unexplained = float(np.linalg.norm(beyond_rounding))
    else:
        distance, unexplained = (lift - 1) * norm, 0.0

    imbalance = abs(totals.balance) if rows.fit_intercept else 0.0
    gap = distance**2 / 2 + abs(lifted.loss - lifted.priced) + abs(intercept) * imbalance
    feasible = objective > 0 and not (rows.is_hard and given.under >= 1)
    # When all scores are tiny, a margin within 1e-6 of 1 says nothing: judge it against them.
    unit = min(1.0, spread + 4 * ROUNDING / limit) if spread and rows.fit_intercept else 1.0
    breach = max(lifted.over, 0.0 if rows.is_hard else given.under)
    unbalanced = max(imbalance - ROUNDING * totals.alpha, 0)
    residuals = {
        "stationarity": unexplained / size,
        "primal_feasibility": given.under if rows.is_hard else 0.0,
        "dual_feasibility": unbalanced / (min(totals.alpha, size / radius) or 1),
        "complementarity": max(breach / unit, score_noise),
    }
    # With a kernel the hyperplane is α itself, so the lift serves the bound and no more.
    scale = lift if len(beta) else 1.0
    return Certificate(
        Point(scale * beta, scale * intercept, rows.alpha),
        rows.margins(beta, intercept, scale),
        scale * norm,
        (scale * low, scale * high),
        objective,
        gap / objective if feasible else math.inf,
        residuals,
        tol,
    )


def _intercept_interval(
    rows: Evidence, totals: Totals, beta: Vector, given: float
) -> tuple[float, float]:
    """One free row pins β₀. With none, every β₀ between the rows' limits is optimal."""
    if not rows.fit_intercept:
        return 0.0, 0.0
    if totals.any_free:
        return given, given
    low, high = rows.intercept_limits(beta)
    if not math.isfinite(low + high):
        return given, given
    return (low, high) if low <= high else ((low + high) / 2, (low + high) / 2)


def _lift(
    rows: Evidence, beta: Vector, intercept: float, norm: float, given: Shortfalls, tol: float
) -> tuple[float, Shortfalls]:
    """A margin of 1 − 1e-16 is infeasible for the hard margin, and costly when C is huge."""
    if not given.under < 1:
        return 1.0, given
    lift = (1 + 4 * EPSILON * (1 + abs(intercept))) / (1 - given.under)
    if rows.is_hard:
        return (lift, rows.shortfalls(beta, intercept, lift)) if given.under else (1.0, given)
    # Whoever computes the scores again will round them differently.
    lift += min(4 * EPSILON * norm * rows.radius, 2e-4 * tol)
    objective = norm**2 / 2 + given.loss
    if (lift - 1) * rows.largest_upper <= 1e-4 * tol * objective:
        return 1.0, given
    lifted = rows.shortfalls(beta, intercept, lift)
    pays = (lift * norm) ** 2 / 2 + lifted.loss <= objective * (1 + 1e-3 * tol)
    return (lift, lifted) if pays else (1.0, given)
