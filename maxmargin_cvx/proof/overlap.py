"""The proof that no hyperplane separates the classes: weights λ ≥ 0 with Σ λᵢyᵢxᵢ = 0.

Weights count as a proof only if every column of that sum vanishes to within the rounding of the
rows involved. Classes that are any farther apart than that are never called overlapping.
"""

import time
from collections.abc import Iterator

import numpy as np

from ..arrays import EPSILON, Indices, Matrix, Vector, spaced, to_dense
from ..program import Program
from ..spaces import Gram, Rows
from .face import gram_solver

# Multiplications a second, to fit a search that cannot be interrupted into the time given.
SEARCH_SPEED = 3e9
LARGEST_DENSE_WORK = 4e9
LARGEST_KERNEL_SET = 1500


def find_overlap(program: Program, alpha: Vector, seconds: float = np.inf) -> Vector | None:
    """Checked weights, one per row, or None. The search is among the rows with αᵢ > 0.

    It takes about `seconds` at most, so None does not mean that the classes are separable.
    """
    deadline = time.perf_counter() + seconds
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
            features = _kernel_features(space.take(rows))
        found = _common_point(
            features, program.signs[rows], program.fit_intercept, alpha[rows], deadline
        )
        if found is not None:
            weights = np.zeros(program.n)
            weights[rows] = found
            return weights
        if time.perf_counter() > deadline + 0.002:
            break
    return None


def _kernel_features(gram: Gram) -> Vector:
    """Columns whose weighted sum vanishes exactly when that of the kernel's features does.

    The kernel's own columns square the distance between the hulls, and so show half its digits.
    A polynomial does better with powers of random projections, which span the same monomials.
    """
    kernel, X = gram.kernel, gram.points
    if kernel.name != "poly" or kernel.coef0 < 0 or not kernel.gamma:
        return gram.whole()
    if kernel.coef0 and gram.is_dense:
        # With all lower degrees present, the origin and the units do not matter.
        X = X - X[0]
    projections = X @ np.random.default_rng(0).standard_normal((X.shape[1], gram.n + 8))
    if kernel.coef0:
        projections -= np.median(projections, axis=0)
        projections = projections / (np.abs(projections).max() or 1) + 0.25
    return np.asarray(projections**kernel.degree)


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


def _common_point(
    X: Matrix, signs: Vector, fit_intercept: bool, guess: Vector, deadline: float
) -> Vector | None:
    """A small search finds a proof of few rows. A large one first tries to mend the guess."""
    from scipy import optimize

    groups = np.array([signs > 0, signs < 0] if fit_intercept else [signs != 0], dtype=np.float64)
    if not groups.any(axis=1).all():
        return None
    matrix, target = _equations(X, signs, groups)
    (d, n), seconds = matrix.shape, deadline - time.perf_counter()
    if n * d * min(n, d) <= min(max(SEARCH_SPEED * seconds, 2e7), LARGEST_DENSE_WORK):
        try:
            found = optimize.nnls(to_dense(matrix), target, maxiter=10 * (n + d))[0]
        except RuntimeError:  # out of iterations
            return None
        if np.abs(matrix @ found - target).max() > 1e-6:
            return None
        return _made_exact(X, signs, groups, found)
    if min(n, d) ** 3 <= min(SEARCH_SPEED * seconds, 1e11):
        found = _made_exact(X, signs, groups, guess)
        if found is not None:
            return found
    if (seconds := deadline - time.perf_counter()) < 0.1:
        return None
    options = {"time_limit": seconds}
    found = optimize.linprog(np.zeros(n), A_eq=matrix, b_eq=target, options=options).x
    return None if found is None else _made_exact(X, signs, groups, found)


def _made_exact(X: Matrix, signs: Vector, groups: Vector, weights: Vector) -> Vector | None:
    """Correct each weight in proportion to its size, and return them only once they are a proof."""
    weights = np.maximum(weights, 0)
    for _ in range(12):
        weights[weights <= 1e-14 * weights.max()] = 0
        totals = groups @ weights
        if not (totals > 0).all():
            return None
        weights /= totals @ groups
        rows = np.flatnonzero(weights)
        matrix, target = _equations(X[rows], signs[rows], groups[:, rows])
        error = target - matrix @ weights[rows]
        if np.abs(error).max() <= 16 * EPSILON:
            return weights
        roots = np.sqrt(weights[rows])
        scaled = matrix * roots
        if len(rows) * len(target) <= 1e5:
            change = np.linalg.lstsq(to_dense(scaled), error)[0]
        elif len(rows) < len(target):
            change = gram_solver(to_dense(scaled.T @ scaled), False)(error @ scaled, 0.0)[0]
        else:
            change = gram_solver(to_dense(scaled @ scaled.T), False)(error, 0.0)[0] @ scaled
        weights[rows] = np.maximum(weights[rows] + roots * change, 0)
    return None


def _equations(X: Matrix, signs: Vector, groups: Vector) -> tuple[Matrix, Vector]:
    """Σ λᵢyᵢxᵢ = 0, each column scaled to a largest entry of 1, and each group's sum = 1."""
    from scipy import sparse

    if len(groups) == 2:
        X = _from_first_row(X)
    reach = to_dense(abs(X).max(axis=0)).ravel()
    used = np.flatnonzero(reach)
    columns = (X[:, used] / reach[used]).T * signs
    target = np.r_[np.zeros(len(used)), np.ones(len(groups))]
    if isinstance(X, np.ndarray):
        return np.vstack([columns, groups]), target
    return sparse.vstack([columns, sparse.csr_array(groups)], format="csr"), target


def _from_first_row(X: Matrix) -> Matrix:
    """With an intercept the origin is arbitrary, and a far one would excuse a real gap."""
    from scipy import sparse

    if isinstance(X, np.ndarray):
        return X - X[0]
    full = np.asarray((X != 0).sum(axis=0)).ravel() == X.shape[0]
    origin = to_dense(X[:1]).ravel() * full
    return sparse.csr_array((X.data - origin[X.indices], X.indices, X.indptr), shape=X.shape)
