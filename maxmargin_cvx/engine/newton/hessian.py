"""The Newton system (diag(I, 0) + σ Σ shareᵢ(xᵢ, 1)(xᵢ, 1)ᵀ) step = −gradient, over the free rows."""

import numpy as np
from scipy.linalg import blas, lapack

from ...arrays import Indices, Vector, to_dense
from ...proof.face import gram_solver
from ...threads import blas_threads_for
from . import loops
from .working_set import WorkingSet

BLOCK_ENTRIES = 1 << 17


class Hessian:
    """Factors the smaller of the (d + 1)² and the |free|² system.

    Few rows enter or leave between two steps, so the sum of outer products is updated.
    """

    def __init__(self, d: int, fit_intercept: bool) -> None:
        self.d, self.fit_intercept = d, fit_intercept
        self.outer = np.zeros((0, 0))
        self.peak = np.zeros(0)
        self.current = False
        self.updates = 0

    def note(self, active: WorkingSet, multipliers: Vector, switched: Indices, free: int) -> None:
        """These rows have become free, or stopped being so."""
        self.updates += len(switched)
        # Subtracting many rows from a sum leaves their rounding behind.
        if len(switched) > free or self.updates > 1000 * (free + 1) or self._by_rows(free):
            self.current = False
        if self.current and len(switched):
            values = multipliers[switched]
            entered = (values > 0) & (values < active.upper[switched])
            self._add(active, switched[entered], 1.0)
            self._add(active, switched[~entered], -1.0)

    def step(
        self, active: WorkingSet, multipliers: Vector, free: int, sigma: float, gradient: Vector
    ) -> Vector:
        if self.current:
            return self._column_step(sigma, gradient)
        rows = np.flatnonzero((multipliers > 0) & (multipliers < active.upper))
        if self._by_rows(free):
            return self._row_step(active, rows, sigma, gradient)
        self.outer, self.peak = np.zeros((self.d + 1, self.d + 1)), np.zeros(self.d + 1)
        self._add(active, rows, 1.0)
        self.current, self.updates = True, 0
        return self._column_step(sigma, gradient)

    def _by_rows(self, free: int) -> bool:
        return self.d > 100 and free < (0.4 if self.d < 4000 else 1) * self.d

    def _add(self, active: WorkingSet, rows: Indices, sign: float) -> None:
        if active.rows.is_sparse:
            loops.add_sparse_outer_products(active.packed, rows, active.shares, sign, self.outer)
            return
        size = max(BLOCK_ENTRIES // self.d, self.d)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            block = np.zeros((len(some), self.d + 1))
            loops.weighted_rows(active.packed, some, active.shares, block)
            with blas_threads_for(block.size * self.d):
                blas.dsyrk(sign, block.T, beta=1.0, c=self.outer.T, overwrite_c=True)

    def _column_step(self, sigma: float, gradient: Vector) -> Vector:
        size = self.d + self.fit_intercept
        np.maximum(self.peak, self.outer.diagonal(), out=self.peak)
        step, ridge = np.zeros(self.d + 1), 1e-14
        while ridge < 1:
            matrix = self.outer[:size, :size].copy()
            diagonal = ridge * self.peak + 1 / sigma
            diagonal[-1] = ridge * self.peak[-1] + (0.0 if self.outer[-1, -1] > 1e-9 else 1.0)
            matrix.flat[:: size + 1] += diagonal[:size]
            with blas_threads_for(size**3 / 3):
                _, solved, failed = lapack.dposv(matrix.T, gradient[:size], overwrite_a=True)
            if not failed:
                step[:size] = solved / -sigma
                break
            ridge *= 100
        return step

    def _row_step(self, active: WorkingSet, rows: Indices, sigma: float, gradient: Vector) -> Vector:
        """With v = σ·share·(change of f) on the free rows, the step of β is −g − Xᵀv."""
        if not len(rows):
            return -gradient
        X = active.rows.X[rows].astype(np.float64, copy=False)
        with blas_threads_for(len(rows) * X.size):
            K = to_dense(X @ X.T)
        K.flat[:: len(rows) + 1] += 1 / (sigma * active.shares[rows])
        v, level = gram_solver(K, self.fit_intercept)(-(X @ gradient[:-1]), gradient[-1])
        return np.append(-gradient[:-1] - v @ X, -level)
