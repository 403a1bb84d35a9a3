"""Mehrotra's interior-point method on the (d + 1)² normal equations, in plain NumPy.

It takes 8 to 25 steps whatever the scaling and C, and needs no compiled code. That makes it the
method for small problems, and the last resort for large ones.

With w = (β, β₀) and rows aᵢ = yᵢ(xᵢ, 1), it follows the solutions of

    β = Σαᵢyᵢxᵢ,  Σαᵢyᵢ = 0,  aᵢ·w + ξᵢ − surplusᵢ = 1,  αᵢ·surplusᵢ = μ,  (uᵢ − αᵢ)ξᵢ = μ

as μ falls to 0. `multipliers` stacks α on u − α, and `slacks` stacks the surplus on ξ.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from ..arrays import Vector
from ..program import Point

MOST_STEPS = 150


class Iterate(NamedTuple):
    """`point` has each α on the bound that it is heading for, once the step is `promising`."""

    point: Point
    gap: float
    promising: bool


def interior_point(
    X: Vector, signs: Vector, upper: Vector, fit_intercept: bool
) -> Iterator[Iterate]:
    """Every upper bound must be positive."""
    n, d = X.shape
    hard = bool(upper[0] == np.inf)
    centre = X.mean(axis=0) if fit_intercept else np.zeros(d)
    A = np.ones((n, d + fit_intercept), order="F")
    np.subtract(X, centre, out=A[:, :d])
    squared_radius = float(np.linalg.norm(A[:, :d])) ** 2 / n or 1.0
    A *= signs[:, None]
    penalised = np.ones(A.shape[1])
    penalised[d:] = 0
    regulariser = np.asfortranarray(np.diag(penalised))

    w = np.zeros(A.shape[1])
    first = np.full(n, 1 / squared_radius) if hard else upper / 4
    multipliers = first[None] if hard else np.array([first, upper - first])
    slacks = np.full(multipliers.shape, 2.0)
    sides = np.array([[1.0]] if hard else [[1.0], [-1.0]])
    side = sides[:, 0]
    alpha, heading, doubt = multipliers[0], None, 1e3

    for _ in range(MOST_STEPS):
        ratios = slacks / multipliers
        weights = 1 / (ratios[0] if hard else ratios[0] + ratios[1])
        factor = _factor(A * np.sqrt(weights)[:, None], regulariser)
        shortfall = 1 - A @ w
        mismatch = alpha @ A - penalised * w
        direction = partial(_direction, A, sides, weights, factor, mismatch)

        # The predictor aims at μ = 0. In it, each pair's two relative changes add up to −1.
        _, predicted = direction(shortfall)
        relative = predicted / multipliers
        reach = 1 / max(-relative.min(), 1 + relative.max(), 1.0)
        products = multipliers * slacks
        total = products.sum()
        second_order = products * relative * (1 + relative)
        shrink = max(1 - reach - reach**2 * second_order.sum() / total, 0.0)

        beta = w[:d]
        squared_norm = float(beta @ beta)
        objective = squared_norm / 2 + (0.0 if hard else float(upper @ slacks[1]))
        gap = float(total / objective) if objective else np.inf
        intercept = float(w[d] - centre @ beta) if fit_intercept else 0.0
        if hard and shortfall.max() >= 1 and alpha.sum() > doubt * (squared_norm + first[0]):
            # At an optimum Σα = ‖β‖². Far beyond that, α is running off along a proof of overlap.
            doubt *= 1e3
            yield Iterate(Point(beta, intercept, alpha.copy()), gap, True)
        elif gap < 1e-2:
            previous, heading = heading, relative < -0.5
            free = n - np.count_nonzero(heading)
            changes = n if previous is None else np.count_nonzero(heading != previous)
            rounded = np.where(heading[0], 0.0, alpha)
            if not hard:
                rounded = np.where(heading[1], upper, rounded)
            promising = bool((changes <= 1 and (free <= len(w) or gap < 1e-6)) or gap < 1e-9)
            yield Iterate(Point(beta, intercept, rounded), gap, promising)
        else:
            yield Iterate(Point(beta, intercept, alpha), gap, False)

        aim = (shrink**3 * total / products.size + second_order) / multipliers
        w_step, multiplier_step = direction(shortfall + side @ aim)
        slack_step = aim - slacks - ratios * multiplier_step
        blocking = -min((multiplier_step / multipliers).min(), (slack_step / slacks).min())
        if not np.isfinite(blocking) or gap < 1e-30 or doubt > 1e40:
            return
        length = min(1.0, 0.99 / blocking) if blocking > 0 else 1.0
        w = w + length * w_step
        multipliers = multipliers + length * multiplier_step
        slacks = slacks + length * slack_step
        alpha = multipliers[0]


def _direction(
    A: Vector, sides: Vector, weights: Vector, factor: Vector, mismatch: Vector, target: Vector
) -> tuple[Vector, Vector]:
    """The Newton steps of w and of the multipliers that would change the margins by `target`."""
    w_step = lapack.dpotrs(factor, (weights * target) @ A + mismatch)[0]
    return w_step, sides * (weights * (target - A @ w_step))


def _factor(scaled: Vector, regulariser: Vector) -> Vector:
    """Upper-triangular R with RᵀR = regulariser + scaledᵀscaled."""
    normal = blas.dsyrk(1.0, scaled, beta=1.0, c=regulariser, trans=1)
    factor, failed = lapack.dpotrf(normal)
    if not failed and (factor.diagonal() ** 2 > 1e-13 * normal.diagonal()).all():
        return np.asarray(factor)
    # Squaring has lost the small directions; QR works on the rows themselves.
    return np.asfortranarray(np.linalg.qr(np.vstack([scaled, regulariser]), mode="r"))
