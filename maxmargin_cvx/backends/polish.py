"""Refinement and certificate for a standard form.

The KKT conditions are the equations Px + q + Aᵀz = 0 and z = Π(z − s), where Π projects on the
dual cone. With linear constraints, one Newton step on them is the linear solve on the active set.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import qdldl
from scipy import sparse

from ..arrays import EPSILON, Vector
from ..proof import residual_limit
from .standard_form import Pair, Scaling, StandardForm

NEWTON_STEPS = 8
RIDGES = (1e-7, 1e-10, 1e-5)
ROUNDING = 16 * EPSILON
# Long sums, and those whose terms cancel, are taken in the platform's widest float.
WIDE_EPSILON = float(np.finfo(np.longdouble).eps)


class Measure(NamedTuple):
    gap: float
    residuals: dict[str, float]

    def excess(self, tol: float) -> float:
        ratios = [self.gap / tol, *(r / residual_limit(tol) for r in self.residuals.values())]
        return math.inf if any(map(math.isnan, ratios)) else max(ratios)


def measure(form: StandardForm, pair: Pair, reach: float = 1.0, strict: bool = True) -> Measure:
    """The gap and the residuals. Each equation is held to its own terms, so units do not matter.

    An error counts against the equation's constant. Where there is none, little more than rounding
    is allowed: large terms that cancel must not excuse an error. `reach` bounds how far β can move
    a margin, and where it is tiny, errors count for that much more.

    Without `strict`, the measure is for describing an inexact answer, and proves nothing: errors
    count against the typical equation's terms.
    """
    (x, z), cones, magnitudes = pair, form.cones, abs(form.A)
    s, curvature = _slack(form, x), form.P @ x
    rounding = min(ROUNDING + max(form.A.shape) * WIDE_EPSILON, 1e-5 * reach)
    row_terms = cones.pooled(magnitudes @ np.abs(x) + np.abs(form.b))
    row_size = np.maximum(cones.pooled(np.abs(form.b)), 1e-9 * row_terms)
    # A second-order cone is curved, and Newton's method ends a little short of rounding there.
    row_size[cones.linear :] = np.maximum(row_size, 1e-5 * row_terms)[cones.linear :]
    column_terms = abs(form.P) @ np.abs(x) + np.abs(form.q) + np.abs(z) @ magnitudes
    column_size = np.maximum(np.abs(curvature) + np.abs(form.q), 1e-9 * column_terms)
    if not strict:
        row_size, column_size = (np.maximum(t, t.mean()) for t in (row_terms, column_terms))

    def beyond_rounding(error: Vector, terms: Vector) -> Vector:
        return np.asarray(np.maximum(np.abs(error) - rounding * terms, 0))

    def worst(error: Vector, size: Vector) -> float:
        return float(np.max(error / np.where(error == 0, 1.0, size), initial=0.0)) / reach

    gradient = beyond_rounding(_gradient(form, x, z), column_terms)
    weight = np.sqrt(cones.pooled(z * z))
    product = beyond_rounding(cones.pooled(z * s), weight * row_terms)
    outside = beyond_rounding(z - cones.project_dual(z), weight)
    residuals = {
        "stationarity": worst(gradient, column_size),
        "primal_feasibility": worst(beyond_rounding(cones.violation(s), row_terms), row_size),
        "dual_feasibility": worst(outside, weight if strict else weight + weight.max()),
        "complementarity": worst(product, weight * row_size),
    }
    # The primal objective less the dual one is zᵀs + xᵀ(Px + q + Aᵀz).
    gap = float(np.abs(x) @ gradient + (product / cones.pooled(np.ones(len(z)))).sum())
    objective = float(abs(x @ curvature) / 2 + np.abs(form.q) @ np.abs(x))
    return Measure(gap / objective if objective else math.inf if gap else 0.0, residuals)


def complementary(form: StandardForm, pair: Pair) -> Pair:
    """The pair with each multiplier at 0 where it is smaller than its constraint's slack."""
    scaling = _around(form, pair)
    x, z = scaling.apply(pair)
    s = (form.b - form.A @ pair.x) * scaling.rows
    active = form.cones.pooled(np.abs(form.cones.project_dual(z - s))) > 0
    return scaling.restore(Pair(x, z * active))


def polished(form: StandardForm, solved: StandardForm, pair: Pair) -> Iterator[Pair]:
    """Points worth measuring, from a few Newton steps. It is no solver: from afar it fails.

    `solved` is the form that the pair answers, and gives the first active set.
    """
    scaling = _around(solved, pair)
    form, solved, pair = form.scaled(scaling), solved.scaled(scaling), scaling.apply(pair)
    for step in range(NEWTON_STEPS):
        guide = form if step else solved
        pair = _newton_step(form, pair, pair.z - (guide.b - guide.A @ pair.x))
        if not np.isfinite(pair.x.sum() + pair.z.sum()):
            return
        # The first step is long, and the second removes its rounding.
        for noise in (1e-12, 1e-15, 0.0) if step else ():
            yield scaling.restore(_tidied(form, pair, noise))


def _slack(form: StandardForm, x: Vector) -> Vector:
    return np.asarray(form.b - form.A @ x.astype(np.longdouble), np.float64)


def _gradient(form: StandardForm, x: Vector, z: Vector) -> Vector:
    wide = form.P @ x.astype(np.longdouble) + form.q + z.astype(np.longdouble) @ form.A
    return np.asarray(wide, np.float64)


def _around(form: StandardForm, pair: Pair) -> Scaling:
    """Units in which a typical row's terms, and the largest multiplier, are about 1.

    The form is balanced already, so terms far below 1 are taken for what is left of x = 0.
    """
    terms = abs(form.A) @ np.abs(pair.x) + np.abs(form.b)
    primal, dual = (
        2.0 ** math.frexp(size)[1]
        for size in (max(terms.sum() / max(len(terms), 1), 1e-2), np.abs(pair.z).max(initial=0))
    )
    ones = form.unscaled()
    return Scaling(ones.columns * primal, ones.rows / primal, 1 / (primal * dual))


def _newton_step(form: StandardForm, pair: Pair, v: Vector) -> Pair:
    x, z = pair
    basis, theta = form.cones.derivative(v)
    # In the derivative's eigenbasis, each row reads θ·AΔx − (1 − θ)·Δz = z − Π(v).
    error, active = (z - form.cones.project_dual(v)) @ basis, theta > 0
    linear = np.flatnonzero(active[: form.cones.linear])
    error[linear] = _slack(form, x)[linear]  # the same, without z's rounding
    step = np.where(active, 0.0, -error)
    rows, theta = basis.T.tocsr()[active] @ form.A, theta[active]
    matrix = sparse.block_array(
        [[form.P, rows.T], [rows, sparse.diags_array(1 - 1 / theta)]], format="csc"
    )
    gradient = _gradient(form, x, z + basis @ step)
    change = _solve_nearest(matrix, np.r_[-gradient, error[active] / theta], len(x))
    step[active] = change[len(x) :]
    return Pair(x + change[: len(x)], z + basis @ step)


def _solve_nearest(matrix: sparse.csc_array, target: Vector, primal: int) -> Vector:
    """A ridge makes the matrix factorable even if the optimum is not unique; sweeps undo it.

    Too small a ridge spoils the factor, and too large a one slows the sweeps, so a few are tried.
    """
    signs = np.where(np.arange(len(target)) < primal, 1.0, -1.0)
    best, least = np.zeros(len(target)), np.linalg.norm(target)
    enough = max(1e-10 * least, EPSILON)
    for ridge in RIDGES:
        try:
            factor = qdldl.Solver(sparse.csc_matrix(matrix + sparse.diags_array(ridge * signs)))
        except RuntimeError:  # a zero pivot
            continue
        residual = target - matrix @ best
        for _ in range(30):
            solution = best + factor.solve(residual)
            residual = target - matrix @ solution
            if not (error := np.linalg.norm(residual)) < 0.99 * least:
                break
            best, least = solution, error
        if least <= enough:
            break
    return best


def _tidied(form: StandardForm, pair: Pair, noise: float) -> Pair:
    """Exact zeros in place of rounding, and variables exactly on the bounds that hold them."""
    x, z = (np.where(np.abs(v) > noise * np.abs(v).max(initial=1), v, 0.0) for v in pair)
    A, cones = form.A, form.cones
    z = cones.project_dual(z)
    bounds = np.flatnonzero(np.diff(A.indptr)[: cones.linear] == 1)
    columns, values = A.indices[A.indptr[bounds]], form.b[bounds] / A.data[A.indptr[bounds]]
    held = (z[bounds] != 0) | (np.abs(x[columns] - values) <= noise * np.abs(values))
    x[columns[held]] = values[held] + 0.0
    return Pair(x, z)
