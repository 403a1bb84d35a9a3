"""Where floats can neither reach the optimum nor vouch for it, fractions do both.

β = Σαᵢyᵢxᵢ may be a billion times shorter than its terms: with a huge C, a thin margin, far-off
rows, or columns in very different units. The float certificate must then forgive a rounding that is
larger than β's tolerance. So the active set is solved again exactly, and the answer rounded once.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import EPSILON, Mask, Vector, to_dense
from ..errors import NotSeparableError
from ..program import Point, Program
from ..spaces import Rows
from ..watch import Watch
from .certificate import ROUNDING, Certificate, certify, residual_limit
from .recheck import recheck, refused

if TYPE_CHECKING:
    from .pivoting import Pivoting

# Fractions grow with the number of free rows, which is at most the shorter side of X, plus 1.
LARGEST_SIDE = 100
LARGEST_ENTRIES = 1 << 21
MOST_ROWS_FOR_TIES = 5000
PIVOTING_SECONDS = 4.0
# Enough to mend a near miss, and too few to solve the problem afresh.
FEW_PIVOTS = 8


def fits_fractions(space: Rows) -> bool:
    return min(space.n, space.d) <= LARGEST_SIDE and space.entries <= LARGEST_ENTRIES


def is_delicate(program: Program, certificate: Certificate, stalled: bool = False) -> bool:
    """Whether the float certificate's verdict on this point, for or against, may be rounding."""
    if not isinstance(program.space, Rows):
        return False
    radius, limit = program.space.radius, max(residual_limit(certificate.tol), 1e-6)
    terms = float(certificate.point.alpha.sum()) * radius
    length = certificate.norm or min(1 / radius, terms)
    residuals = certificate.residuals
    # Stationarity is measured beyond rounding, and against a length that may exceed β's own.
    mismatch = residuals["stationarity"] * max(length, min(1 / radius, 1e-3 * terms))
    cancels = 4 * EPSILON * terms + (2 * mismatch if certificate.holds else 0.0) > limit * length
    # Beside an intercept near ±1, very small scores have few digits left to tell rows apart.
    faint = program.fit_intercept and limit * length * radius < 1e3 * EPSILON
    # Margins that are only nearly right leave β loose along directions in which rows barely differ.
    error = max(residuals["primal_feasibility"], residuals["complementarity"], EPSILON)
    if cancels or faint or not certificate.holds:
        return cancels or faint or stalled
    if error > 1e-3 * limit or program.n > MOST_ROWS_FOR_TIES:
        return error > 1e-3 * limit
    alpha, space = certificate.point.alpha, program.space
    if not fits_fractions(space):
        return _nearly_on_a_bound(program, alpha)
    # In a column of tiny units, even a margin that is off by rounding leaves β loose.
    loose = error > 0.01 * limit * length * _finest(space)
    # Where the free rows do not pin β, the mismatch moves margins, however small beside β it is.
    if certificate.norm:
        adrift = mismatch * radius > limit and len(program.free_rows(alpha)) <= space.d
    else:
        adrift = mismatch * radius > 1e-3 * limit
    return loose or adrift or _nearly_on_a_bound(program, alpha)


def _finest(space: Rows) -> float:
    """The least range of a column that varies, over a sample of the rows."""
    sample = space.X[:: max(space.n // 32, 1)]
    ranges = sample.max(axis=0) - sample.min(axis=0)
    ranges = ranges.data if space.is_sparse else ranges
    return float(ranges.min(initial=np.inf, where=ranges > 0))


def _nearly_on_a_bound(program: Program, alpha: Vector) -> bool:
    """Such an αᵢ may be only rounding, and yet decides whether the row is a support vector."""
    room = np.minimum(alpha, program.upper - alpha)
    return bool(room.min(initial=np.inf, where=room > 0) < 1e-9 * alpha.max())


def settle(
    program: Program, certificate: Certificate, watch: Watch, pivots: float = math.inf
) -> Certificate:
    """The exact optimum's certificate, if that many changes of the active set lead there.

    If they do not, the point is refused.
    """
    space = program.space
    assert isinstance(space, Rows)
    if not np.isfinite(certificate.point.alpha).all() or (watch.expired and not certificate.holds):
        return certificate
    if not fits_fractions(space):
        return recheck(program, certificate)
    used = np.asarray((space.X != 0).sum(axis=0)).ravel() > 0
    used[0] = True
    if space.n * np.count_nonzero(used) > LARGEST_ENTRIES:
        return recheck(program, certificate)
    from .pivoting import Pivoting

    X = to_dense(space.X[:, used])
    deadline = time.perf_counter() + min(watch.remaining, PIVOTING_SECONDS)
    try:
        for alpha, most in _starts(program, X, certificate.point.alpha, pivots, deadline):
            state = Pivoting(program, X, alpha)
            while (row := state.offender(errors := state.errors())) is not None:
                if (most := most - 1) < 0 or time.perf_counter() > deadline:
                    break
                state.pivot(row, errors[row])
                if state.ray is not None:
                    raise NotSeparableError(_overlap(program, state), program.fit_intercept)
            else:
                return _rounded_optimum(program, state, used, errors, certificate.tol)
    except OverflowError:  # a fraction beyond the range of floats
        pass
    return refused(certificate)


def _starts(
    program: Program, X: Vector, alpha: Vector, pivots: float, deadline: float
) -> Iterator[tuple[Vector, float]]:
    """Each free row beyond a basis may cost a pivot. If they do, a vertex is the better start."""
    free, (n, d) = program.free_rows(alpha), X.shape
    if pivots > FEW_PIVOTS and len(free) > d + FEW_PIVOTS:
        from scipy.optimize import linprog

        yield alpha, FEW_PIVOTS
        unit, upper, alpha = alpha[free].max(), program.upper[free], alpha.copy()
        sums = np.vstack([X[free].T, np.ones(len(free))]) * program.signs[free]
        sums /= np.abs(sums).max(axis=1, keepdims=True).clip(min=1e-300)
        bounds = np.column_stack([np.zeros(len(free)), upper / unit])
        found = linprog(
            np.zeros(len(free)),
            A_eq=sums,
            b_eq=sums @ alpha[free] / unit,
            bounds=bounds,
            options={"time_limit": max(deadline - time.perf_counter(), 0) / 2},
        ).x
        if found is not None:
            alpha[free] = np.where(found >= bounds[:, 1], upper, unit * found.clip(min=0))
    yield alpha, min(pivots, 10 * n + 100)


def _overlap(program: Program, state: Pivoting) -> Vector:
    assert state.ray is not None
    total = sum(map(abs, state.ray.values())) / (1 + program.fit_intercept)
    weights = np.zeros(program.n)
    weights[list(state.ray)] = [float(abs(change) / total) for change in state.ray.values()]
    return weights


def _rounded_optimum(
    program: Program, state: Pivoting, used: Mask, errors: Vector, tol: float
) -> Certificate:
    """The optimum has no gap. Its residuals are how far rounding it moves the rows that matter."""
    from .rational import fraction, fractions, rounded

    beta, alpha = np.zeros(len(used)), state.alpha()
    beta[used] = rounded(state.beta.entries())
    low = high = 0.0
    if program.fit_intercept:
        weighted, side = program.upper > 0, state.side.copy()
        if len(free := np.flatnonzero(weighted & (side == 0))) == 1:
            # It only takes up the rounding of weights that were meant to balance, as 3 · ⅓ and 1.
            row, rounding = free[0], ROUNDING * alpha.sum()
            bound = 0.0 if alpha[row] < program.upper[row] / 2 else program.upper[row]
            if abs(alpha[row] - bound) <= min(rounding, 1e-6 * program.upper[row]):
                alpha[row], side[row] = bound, program.signs[row] * (1 if bound else -1)
        low, high = errors[weighted & (side < 1)].max(), errors[weighted & (side > -1)].min()
        errors = errors - (low + high) / 2
    exact_intercept = state.intercept + fraction((low + high) / 2)
    point = Point(beta, float(exact_intercept), alpha)
    in_floats = certify(program, point, tol)
    if in_floats.holds and bool(in_floats.norm) == beta.any() and in_floats.gap <= 1e-3 * tol:
        return in_floats

    norm, shortfall = float(np.linalg.norm(beta)), errors * program.signs
    objective = norm**2 / 2 + float(alpha @ np.maximum(shortfall, 0))
    drift = state.X @ rounded((fractions(beta[used, None]) - state.beta).entries())
    drift += float(fraction(point.intercept) - exact_intercept)
    moved = float((np.abs(drift) / np.maximum(np.abs(shortfall), 1))[program.upper > 0].max())
    residuals = {**dict.fromkeys(in_floats.residuals, 0.0), "complementarity": moved}
    interval = (float(state.intercept + fraction(low)), float(state.intercept + fraction(high)))
    return replace(
        in_floats,
        point=point,
        margins=1 - shortfall,
        norm=norm,
        intercept_interval=interval,
        objective=objective,
        gap=0.0,
        residuals=residuals,
    )
