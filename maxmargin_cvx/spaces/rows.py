"""The rows xᵢ of a linear problem, and the two passes over them: Xβ and Xᵀs."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..arrays import Indices, Matrix, Vector, spaced
from ..threads import map_blocks

# Entries per block. Fewer are not worth a second thread, but float32 rows are widened a block at
# a time, and that block should stay in the processor's cache.
BLOCK_ENTRIES = 1 << 21
WIDENED_ENTRIES = 1 << 17
# A column this many times farther from 0 than it is wide loses digits unless it is centred.
FAR_OFFSET = 256


class Rows:
    """`X` holds the user's rows minus `centre`."""

    def __init__(self, X: Matrix, centre: Vector | None = None) -> None:
        self.X = X
        self.centre = centre
        self.n, self.d = map(int, X.shape)
        self.is_sparse = not isinstance(X, np.ndarray)
        self.entries = int(X.nnz if self.is_sparse else X.size)
        self._block = max(
            (BLOCK_ENTRIES if X.dtype == np.float64 else WIDENED_ENTRIES) // self.d, 1
        )

    @classmethod
    def conditioned(cls, X: Matrix, fit_intercept: bool) -> Rows:
        """The same problem with far-off columns moved to 0, which only the intercept notices."""
        if not isinstance(X, np.ndarray):
            if 3 * X.nnz < 2 * X.shape[0] * X.shape[1]:
                return cls(X.astype(np.float64, copy=False))
            X = X.toarray()
        if fit_intercept:
            sample = X[:: max(len(X) // 32, 1)]
            first = sample[0].astype(np.float64)
            width = sample.max(axis=0) - sample.min(axis=0)
            far = np.abs(first) > FAR_OFFSET * np.where(width > 0, width, width.max())
            if far.any():
                centre = first * far
                return cls(X - centre, centre)
        return cls(X)

    @cached_property
    def radius(self) -> float:
        """The root-mean-square length of a row, from a sample; 1 if every row is 0."""
        if self.is_sparse:
            return float(np.linalg.norm(self.X.data) / np.sqrt(self.n)) or 1.0
        sample = self.X if self.entries <= WIDENED_ENTRIES else self.X[spaced(self.n, 256)]
        length = np.linalg.norm(sample.astype(np.float64, copy=False))
        return float(length / np.sqrt(len(sample))) or 1.0

    def dot(self, beta: Vector) -> Vector:
        """Xβ."""
        if self.is_sparse or self.n <= self._block:
            return np.asarray(self.X @ beta)
        scores = np.empty(self.n)
        map_blocks(lambda b: np.matmul(self._widened(b), beta, out=scores[b]), self.n, self._block)
        return scores

    def combine(self, weights: Vector) -> Vector:
        """Σ weightᵢxᵢ."""
        if self.is_sparse or self.n <= self._block:
            return np.asarray(weights @ self.X)
        parts = map_blocks(lambda b: weights[b] @ self._widened(b), self.n, self._block)
        return np.asarray(np.sum(parts, axis=0))

    def magnitude(self, weights: Vector) -> Vector:
        """Σ weightᵢ|xᵢ|: what the rounding error of `combine` is proportional to."""
        size = self.n if self.is_sparse else max(WIDENED_ENTRIES // self.d, 1)
        parts = map_blocks(lambda b: weights[b] @ abs(self.X[b]), self.n, size)
        return np.asarray(np.sum(parts, axis=0))

    def take(self, positions: Indices) -> Rows:
        X = self.X
        return Rows(
            X.take(positions, 0) if not self.is_sparse and X.flags.c_contiguous else X[positions]
        )

    def _widened(self, block: slice) -> Vector:
        return np.asarray(self.X[block], dtype=np.float64)
