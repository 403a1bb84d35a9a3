"""The KKT equations once it is known which rows are free (0 < αᵢ < uᵢ).

With sᵢ = αᵢyᵢ and the other rows held at their bounds, they are linear:

    β = held + Σ sᵢxᵢ,      Σ sᵢ = −held balance,      β·xᵢ + β₀ = yᵢ for each free row.

They are solved for the smallest change of s, because α is not unique when the rows are dependent.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..arrays import EPSILON, Indices, Matrix, Vector, to_dense
from ..program import NO_BETA, Point, Program
from ..spaces import Gram, Rows
from ..threads import blas_threads_for

LARGEST_FACTOR = 12_000
LARGEST_DENSE_ENTRIES = 1 << 26

# (margin error, imbalance) → (change of s, change of β₀)
GramSolver = Callable[[Vector, float], tuple[Vector, float]]
# (margin error, imbalance, β − Σsᵢxᵢ) → (change of s, change of β₀, change of β)
RowSolver = Callable[[Vector, float, Vector], tuple[Vector, float, Vector]]


class Face(NamedTuple):
    """`error` is yᵢ − f(xᵢ) on the free rows: not 0 if they cannot all lie on the margin."""

    beta: Vector
    intercept: float
    signed: Vector
    error: Vector


def solve_face(program: Program, point: Point, free: Indices) -> Face | None:
    """None if there are too many free rows to factor."""
    bound = point.alpha * program.signs
    signed, targets = bound[free], program.signs[free]
    bound[free] = 0
    balance = program.held_balance + float(bound.sum())
    space = program.space
    if isinstance(space, Gram):
        if len(free) > LARGEST_FACTOR or 8 * len(free) ** 2 > max(space.cache_bytes, 1 << 25):
            return None
        rows, others = space.take(free), np.flatnonzero(bound)
        if space.is_stored:
            targets = targets - (space.apply(bound) + program.held)[free]
        else:
            held = program.held[free] if isinstance(program.held, np.ndarray) else 0.0
            targets = targets - held - rows.expand(space.take(others), bound[others])
        return _kernel_face(program, rows.whole(), targets, balance, signed, point.intercept)

    X = space.X[free].astype(np.float64, copy=False)
    pull = program.held + space.combine(bound)
    best = None
    for solver in _row_solvers(X, program.fit_intercept):
        face = _linear_face(solver, X, targets, pull, balance, signed, point)
        worst = np.abs(face.error).max()
        if best is None or worst < np.abs(best.error).max() or worst > 1e-9:
            best = face
        if worst <= 1e-13:
            break
    return best


def _linear_face(
    solver: RowSolver,
    X: Matrix,
    targets: Vector,
    pull: Vector,
    balance: float,
    signed: Vector,
    point: Point,
) -> Face:
    beta, intercept = point.beta, point.intercept
    # With a tiny C, β₀ is near ±1. Taking it off first keeps the small scores' digits.
    error = (targets - intercept) - X @ beta
    for sweep in range(5):
        # β − Σsᵢxᵢ is mostly rounding by the third sweep, and would only disturb the margins.
        mismatch = beta - pull - signed @ X if sweep < 2 else np.zeros_like(beta)
        change, intercept_change, beta_change = solver(error, balance + signed.sum(), mismatch)
        signed, intercept, beta = signed + change, intercept + intercept_change, beta + beta_change
        error = (targets - intercept) - X @ beta
        if sweep and np.abs(error).max() <= 16 * EPSILON * (1 + abs(intercept)):
            break
    return Face(beta, float(intercept), signed, error)


def _kernel_face(
    program: Program, K: Vector, targets: Vector, balance: float, signed: Vector, intercept: float
) -> Face:
    solver = gram_solver(K, program.fit_intercept)
    error, worst = targets - K @ signed - intercept, np.inf
    for _ in range(8):
        change, intercept_change = solver(error, balance + signed.sum())
        signed, intercept = signed + change, intercept + intercept_change
        error = targets - K @ signed - intercept
        previous, worst = worst, np.abs(error).max()
        if worst <= 1e-14 or worst > previous / 2:
            break
    return Face(NO_BETA, float(intercept), signed, error)


def _row_solvers(X: Matrix, fit_intercept: bool) -> Iterator[RowSolver]:
    """Cholesky is quick. The SVD also copes with dependent rows and badly scaled columns."""
    rows = Rows(X)
    used = np.unique(X.indices) if rows.is_sparse else slice(None)
    width = len(used) if isinstance(used, np.ndarray) else rows.d
    fits = not rows.is_sparse or rows.n * width <= LARGEST_DENSE_ENTRIES
    if rows.n <= LARGEST_FACTOR and (rows.n <= width + fit_intercept or not fits):
        with blas_threads_for(rows.n * rows.entries):
            on_gram = gram_solver(to_dense(X @ X.T), fit_intercept)

        def by_cholesky(
            error: Vector, imbalance: float, mismatch: Vector
        ) -> tuple[Vector, float, Vector]:
            change, intercept_change = on_gram(error + X @ mismatch, imbalance)
            return change, intercept_change, change @ X - mismatch

        yield by_cholesky
    if fits and rows.n * width * min(rows.n, width) <= 2e10:
        yield _svd_solver(to_dense(X[:, used]), used, fit_intercept)


def gram_solver(K: Vector, fit_intercept: bool) -> GramSolver:
    """Solves KΔs + Δβ₀ = error with ΣΔs = −imbalance, up to a small ridge."""
    size = len(K)
    scale = float(K.trace()) / size or 1.0
    # A constant added to K is absorbed by β₀, and makes K definite for affinely independent rows.
    shift = scale if fit_intercept else 0.0
    ridge = 1e-14 * size * scale
    while True:
        matrix = K + shift
        matrix.flat[:: size + 1] += ridge
        with blas_threads_for(size**3 / 3):
            factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
        if not failed or not ridge < scale:
            break
        ridge *= 100
    of_ones = lapack.dpotrs(factor, np.ones(size), lower=True)[0]
    ones_total = of_ones.sum()

    def solve(error: Vector, imbalance: float) -> tuple[Vector, float]:
        change = lapack.dpotrs(factor, error, lower=True)[0]
        if not fit_intercept:
            return change, 0.0
        level = (change.sum() + imbalance) / ones_total
        return change - level * of_ones, level - shift * imbalance

    return solve


def _svd_solver(X: Vector, used: Indices | slice, fit_intercept: bool) -> RowSolver:
    count = len(X)
    # Measuring from the first row eliminates β₀ exactly; the mean then keeps the change smallest.
    mean = (X - X[0]).mean(axis=0) if fit_intercept else np.zeros(X.shape[1])
    origin = X[0] if fit_intercept else mean
    left, values, right = np.linalg.svd(X - origin - mean, full_matrices=False)
    mean = mean + origin
    rank = min(
        int(np.count_nonzero(values > 4 * EPSILON * np.sqrt(max(X.shape)) * values.max(initial=0))),
        count - fit_intercept,
    )
    left, values, right = left[:, :rank], values[:rank], right[:rank]

    def solve(error: Vector, imbalance: float, mismatch: Vector) -> tuple[Vector, float, Vector]:
        level, imbalance = (float(error.mean()), imbalance) if fit_intercept else (0.0, 0.0)
        beta_change = -mismatch
        drift = beta_change[used] - imbalance * mean
        wanted, drifted = (error - level) @ left / values, right @ drift
        # Where the rows pin β completely, the drift would leave only its rounding behind.
        unpinned = drift - drifted @ right if rank < len(drift) else 0.0
        beta_change[used] = unpinned + wanted @ right
        change = left @ ((wanted - drifted) / values)
        if fit_intercept:
            change -= (change.sum() + imbalance) / count
        return change, level - float(mean @ beta_change[used]), beta_change

    return solve
