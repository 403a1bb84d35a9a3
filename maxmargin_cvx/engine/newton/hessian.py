"""The Newton system over the free rows: (diag(I, 0) + σ Σ shareᵢ(xᵢ, 1)(xᵢ, 1)ᵀ) step = descent."""

import numpy as np
from scipy.linalg import blas, lapack

from ...arrays import Indices, Vector, to_dense
from ...proof.face import gram_solver
from ...threads import blas_threads_for
from . import loops
from .working_set import WorkingSet

BLOCK_ENTRIES = 1 << 17
# Below this many multiplications, a plain loop is done before BLAS has been set up.
LOOP_WORK = 40_000
LARGEST_FACTOR = 3000


class Hessian:
    """Factors the smaller of the (d + 1)² and the |free|² system, or iterates if both are large.

    Few rows enter or leave between two steps, so the sum of outer products is updated.
    """

    def __init__(self, d: int, fit_intercept: bool) -> None:
        self.d, self.fit_intercept = d, fit_intercept
        self.outer = np.zeros((0, 0))
        self.peak = np.zeros(0)
        self.current = False
        self.updates = 0

    def note(self, active: WorkingSet, multipliers: Vector, switched: int, free: int) -> None:
        """The first `switched` rows of `active.scratch` have become free, or stopped being so."""
        self.updates += switched
        # Subtracting many rows from a sum leaves their rounding behind.
        if switched > free or self.updates > 1000 * (free + 1) or self._prefers_rows(free):
            self.current = False
        if self.current and switched:
            self._update(active, multipliers, active.scratch[:switched])

    def step(
        self, active: WorkingSet, multipliers: Vector, free: int, sigma: float, descent: Vector
    ) -> Vector:
        if not self.current:
            rows = np.flatnonzero((multipliers > 0) & (multipliers < active.upper))
            if min(free, self.d) > LARGEST_FACTOR:
                return self._iterative_step(active, rows, sigma, descent)
            if self._prefers_rows(free):
                return self._row_step(active, rows, sigma, descent)
            self.outer, self.peak = np.zeros((self.d + 1, self.d + 1)), np.zeros(self.d + 1)
            self._update(active, multipliers, rows)
            self.current, self.updates = True, 0
        return self._column_step(sigma, descent, free > 0)

    def _prefers_rows(self, free: int) -> bool:
        return self.d > LARGEST_FACTOR or (self.d > 200 and free < 0.4 * self.d)

    def _update(self, active: WorkingSet, multipliers: Vector, rows: Indices) -> None:
        if active.rows.is_sparse or len(rows) * self.d**2 < LOOP_WORK:
            loops.add_outer_products(
                active.packed, rows, active.shares, multipliers, active.upper, self.outer
            )
            return
        values = multipliers[rows]
        entered = (values > 0) & (values < active.upper[rows])
        size = max(BLOCK_ENTRIES // self.d, self.d)
        for sign, group in (1.0, rows[entered]), (-1.0, rows[~entered]):
            for start in range(0, len(group), size):
                some = group[start : start + size]
                block = loops.weighted_rows(active.packed, some, active.shares)
                with blas_threads_for(block.size * self.d):
                    blas.dsyrk(sign, block.T, 1.0, self.outer.T, lower=True, overwrite_c=True)

    def _column_step(self, sigma: float, descent: Vector, any_free: bool) -> Vector:
        size = self.d + self.fit_intercept
        step, ridge = np.zeros(self.d + 1), 1e-14
        while ridge < 1:
            matrix = loops.regularised(self.outer, self.peak, sigma, ridge, size, any_free)
            with blas_threads_for(size**3 / 3):
                _, solved, failed = lapack.dposv(matrix.T, descent[:size], True, True)
            if not failed:
                step[:size] = solved / sigma
                break
            ridge *= 100
        return step

    def _row_step(self, active: WorkingSet, rows: Indices, sigma: float, descent: Vector) -> Vector:
        """With v = σ·share·(change of f) on the free rows, the step of β is descent − Xᵀv."""
        if not len(rows):
            return np.append(descent[:-1], descent[-1] / sigma)
        X = active.rows.take(rows).X.astype(np.float64, copy=False)
        with blas_threads_for(len(rows) * X.size):
            K = to_dense(X @ X.T)
        K.flat[:: len(rows) + 1] += 1 / (sigma * active.shares[rows])
        v, level = gram_solver(K, self.fit_intercept)(X @ descent[:-1], -descent[-1])
        return np.append(descent[:-1] - v @ X, -level)

    def _iterative_step(
        self, active: WorkingSet, rows: Indices, sigma: float, descent: Vector
    ) -> Vector:
        """Conjugate gradients, preconditioned by the diagonal."""
        from scipy.sparse.linalg import LinearOperator, cg

        free, weights = active.rows.take(rows), sigma * active.shares[rows]

        def product(step: Vector) -> Vector:
            change = weights * (free.dot(step[:-1]) + step[-1])
            return np.append(step[:-1] + free.combine(change), change.sum() * self.fit_intercept)

        diagonal = np.append(1 + weights @ free.X**2, weights.sum())
        shape = (self.d + 1, self.d + 1)
        system = LinearOperator(shape, product, dtype=np.float64)
        scaling = LinearOperator(shape, lambda v: v / diagonal, dtype=np.float64)
        return np.asarray(cg(system, descent, rtol=1e-2, maxiter=300, M=scaling)[0])
