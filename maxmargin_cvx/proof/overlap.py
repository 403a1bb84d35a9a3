"""The proof that no hyperplane separates the classes: weights λ ≥ 0 with Σ λᵢyᵢxᵢ = 0.

Weights count as a proof only if every column of that sum vanishes to within the rounding of the
rows involved. Classes that are any farther apart than that are never called overlapping.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import EPSILON, Indices, Matrix, Vector, spaced, to_dense
from ..program import Program
from ..spaces import Gram, Rows

LARGEST_DENSE_WORK = 4e9
LARGEST_KERNEL_SET = 1500


def find_overlap(program: Program, alpha: Vector, seconds: float = np.inf) -> Vector | None:
    """Checked weights, one per row, or None. The search is among the rows with αᵢ > 0."""
    space, suspects = program.space, np.flatnonzero(alpha > 0)
    if isinstance(space, Gram) and space.kernel.name == "rbf":
        # The RBF kernel separates any distinct rows, however close to singular its matrix is.
        return _from_repeated_row(program, space.points)
    if isinstance(space, Rows) and space.is_sparse:
        weights = _from_repeated_row(program, space.X)
        if weights is not None:
            return weights
    for rows in _growing_subsets(program, alpha, suspects):
        if isinstance(space, Rows):
            features = space.X[rows].astype(np.float64, copy=False)
        else:
            features = space.take(rows).whole()
        found = _common_point(features, program.signs[rows], program.fit_intercept, seconds)
        if found is not None:
            weights = np.zeros(program.n)
            weights[rows] = found
            return weights
    return None


def _growing_subsets(program: Program, alpha: Vector, suspects: Indices) -> Iterator[Indices]:
    """A few hundred rows are usually enough, and far quicker to search than all."""
    most = len(suspects) if isinstance(program.space, Rows) else LARGEST_KERNEL_SET
    by_weight = suspects[np.argsort(-alpha[suspects])] if len(suspects) < 1e5 else suspects
    size = 256
    while len(suspects):
        size = min(size, most)
        yield np.union1d(by_weight[: size // 2], suspects[spaced(len(suspects), size)])
        if size >= min(most, len(suspects)):
            return
        size *= 8


def _from_repeated_row(program: Program, X: Matrix) -> Vector | None:
    """A row that stands in both classes is a proof by itself."""
    direction = np.random.default_rng(0).standard_normal(X.shape[1])
    keys = np.einsum("ij,j->i", X, direction) if isinstance(X, np.ndarray) else X @ direction
    positive, negative = np.flatnonzero(program.signs > 0), np.flatnonzero(program.signs < 0)
    _, first, second = np.intersect1d(keys[positive], keys[negative], return_indices=True)
    for pair in np.column_stack([positive[first], negative[second]]):
        if np.array_equal(*to_dense(X[pair])):
            weights = np.zeros(program.n)
            weights[pair] = 1.0 if program.fit_intercept else 0.5
            return weights
    return None


def _common_point(X: Matrix, signs: Vector, fit_intercept: bool, seconds: float) -> Vector | None:
    from scipy import optimize, sparse

    groups = np.array([signs > 0, signs < 0] if fit_intercept else [signs != 0], dtype=np.float64)
    if not groups.any(axis=1).all():
        return None
    X = X if isinstance(X, np.ndarray) else X[:, np.unique(X.indices)]
    n, d = X.shape
    if n * d * min(n, d) <= LARGEST_DENSE_WORK:
        X = to_dense(X)
        try:
            weights = optimize.nnls(*_equations(X, signs, groups), maxiter=10 * (n + d))[0]
        except RuntimeError:  # out of iterations
            return None
    else:
        weights = optimize.linprog(
            np.zeros(n),
            A_eq=sparse.vstack([sparse.csr_array(X).T * signs, groups]),
            b_eq=np.r_[np.zeros(d), np.ones(len(groups))],
            options={"time_limit": max(seconds, 0.0)},
        ).x
        if weights is None:
            return None

    rows = np.flatnonzero(weights > 1e-14 * weights.max())
    involved, groups = X[rows], groups[:, rows]
    if not groups.any(axis=1).all():
        return None
    if not isinstance(involved, np.ndarray):
        involved = involved[:, np.unique(involved.indices)].toarray()
    matrix, target = _equations(involved, signs[rows], groups)
    found = weights[rows]
    if np.abs(matrix @ found - target).max() > 1e-6:
        return None
    found = np.maximum(found + np.linalg.lstsq(matrix, target - matrix @ found)[0], 0)
    found /= (groups @ found) @ groups
    if not np.abs(matrix @ found - target).max() <= 16 * EPSILON:
        return None
    weights = np.zeros(n)
    weights[rows] = found
    return weights


def _equations(X: Vector, signs: Vector, groups: Vector) -> tuple[Vector, Vector]:
    """Σ λᵢyᵢxᵢ = 0, each column scaled to a largest entry of 1, and each group's sum = 1."""
    reach = np.abs(X).max(axis=0, initial=0)
    columns = X[:, reach > 0] / reach[reach > 0]
    return (
        np.vstack([columns.T * signs, groups]),
        np.r_[np.zeros(columns.shape[1]), np.ones(len(groups))],
    )
