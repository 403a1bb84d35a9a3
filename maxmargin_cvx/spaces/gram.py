"""The matrix K(xᵢ, xⱼ) of a kernel problem, computed in blocks and never held whole."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Indices, Matrix, Vector, spaced, to_dense
from ..errors import DataError
from ..threads import map_blocks
from .kernels import Kernel

# A tile of this many rows and columns stays in the processor's cache from product to sum.
TILE = 320
# Past this γ‖x‖², expanding ‖x − z‖² into products loses digits that the certificate needs.
LARGEST_EXPANDED_NORM = 1e4
DEFAULT_CACHE_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Gram:
    """`points` are rows in the form that makes the kernel cheapest to evaluate.

    For dense RBF that is (√(2γ)·(x − centre), −γ‖x − centre‖², 1), so that one matrix product
    gives the exponent. For a precomputed kernel it is positions in `table`.
    """

    kernel: Kernel
    points: Matrix
    table: Matrix = None
    expanded: bool = False
    is_stored: bool = False
    cache_bytes: int = DEFAULT_CACHE_BYTES

    @classmethod
    def of(cls, kernel: Kernel, X: Matrix, centre: Vector | None = None) -> Gram:
        """RBF rows that will meet in `against` must be given the same `centre`."""
        if kernel.name == "precomputed":
            return cls(kernel, np.arange(X.shape[0]), table=X)
        if kernel.name == "callable":
            return cls(kernel, X.astype(np.float64, copy=False))
        if not prefers_dense(X):
            return cls(kernel, X.astype(np.float64, copy=False))
        if kernel.name != "rbf":
            return cls(kernel, np.ascontiguousarray(to_dense(X)))
        X = X if isinstance(X, np.ndarray) else X.toarray()
        points = np.ones((X.shape[0], X.shape[1] + 2))
        scaled = points[:, :-2]
        np.subtract(X, middle(X) if centre is None else centre, out=scaled)
        scaled *= np.sqrt(2 * kernel.gamma)
        points[:, -2] = -0.5 * np.einsum("ij,ij->i", scaled, scaled)
        return cls(kernel, points, expanded=True)

    @classmethod
    def stored(cls, matrix: Vector) -> Gram:
        return replace(cls.of(Kernel("precomputed"), matrix), is_stored=True)

    @property
    def n(self) -> int:
        return int(self.points.shape[0])

    @property
    def is_dense(self) -> bool:
        return isinstance(self.points, np.ndarray)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the kernel's values."""
        return np.dtype(self.points.dtype if self.expanded else np.float64)

    @cached_property
    def radius(self) -> float:
        """The root-mean-square length of a row in feature space, from a sample."""
        if self.kernel.name == "rbf":
            return 1.0
        sample = self.take(spaced(self.n, 64))
        return float(np.sqrt(np.abs(sample.against(sample).diagonal()).mean())) or 1.0

    def radius_of_support(self, alpha: Vector) -> float:
        """The length of the rows that scores are summed over: what their rounding depends on."""
        if self.kernel.name == "rbf" or not alpha.any():
            return self.radius
        return self.take(np.flatnonzero(alpha)).radius

    def take(self, positions: Indices | slice) -> Gram:
        return replace(self, points=self.points[positions], is_stored=False)

    def in_single_precision(self) -> Gram:
        """About twice as fast and good to five digits; or itself, where that is not so."""
        if not self.expanded or self._largest_norm > 1e30:
            return self
        if np.quantile(self.points[:, -2], 0.01) < -30:
            return self
        return replace(self, points=self.points.astype(np.float32))

    def against(self, other: Gram) -> Vector:
        """K(xᵢ, zⱼ) for these rows xᵢ and the other's rows zⱼ, in a new array."""
        kernel = self.kernel
        if kernel.name == "precomputed":
            if isinstance(self.table, np.ndarray) and 8 * other.n > len(self.table):
                return to_dense(self.table[self.points].take(other.points, axis=1))
            return to_dense(self.table[np.ix_(self.points, other.points)])
        if kernel.function is not None:
            return _checked(kernel.function(self.points, other.points), (self.n, other.n))
        if kernel.name == "rbf":
            exponent = self._rbf_exponent(other)
            return np.exp(exponent, out=exponent)
        values = to_dense(self.points @ other.points.T)
        values *= kernel.gamma
        values += kernel.coef0
        if kernel.name == "sigmoid":
            return np.tanh(values, out=values)
        with np.errstate(over="ignore"):
            return _checked(_power(values, kernel.degree), values.shape, copy=False)

    def whole(self) -> Vector:
        """The full square matrix, for a set of rows that is known to be small."""
        if self.n <= 2 * TILE:
            return self.against(self)
        matrix = np.empty((self.n, self.n), self.dtype)

        def fill(block: slice) -> None:
            matrix[block] = self.take(block).against(self)

        map_blocks(fill, self.n, self.block_rows(TILE // 2))
        return matrix

    def expand(self, centres: Gram, weights: Vector) -> Vector:
        """Σⱼ weightⱼ K(xᵢ, centreⱼ) for each row xᵢ. `weights` may have several columns."""
        width = TILE if self.is_dense else 8 * TILE
        tiles = [
            (centres.take(slice(start, start + width)), weights[start : start + width])
            for start in range(0, centres.n, width)
        ]
        sums = np.zeros((self.n, *weights.shape[1:]))

        def add(block: slice) -> None:
            rows = self.take(block)
            for tile, tile_weights in tiles:
                sums[block] += rows.against(tile) @ tile_weights

        height = max(TILE, TILE * TILE // max(centres.n, 1))
        map_blocks(add, self.n, self.block_rows(height))
        return sums

    def apply(self, weights: Vector) -> Vector:
        """K @ weights, at the cost of the non-zero weights only."""
        if self.is_stored:
            return np.asarray(self.table @ weights)
        used = np.flatnonzero(weights)
        return self.expand(self.take(used), weights[used])

    def block_rows(self, wanted: int) -> int:
        """Rows per parallel block. A user's function may not be thread-safe: it gets one block."""
        return wanted if self.kernel.function is None else self.n

    @cached_property
    def _partner(self) -> Vector:
        """The expanded points with their last two columns exchanged."""
        partner: Vector = self.points.copy()
        partner[:, -2:] = self.points[:, :-3:-1]
        return partner

    @cached_property
    def _largest_norm(self) -> float:
        return float(-self.points[:, -2].min(initial=0))

    def _rbf_exponent(self, other: Gram) -> Vector:
        if self.expanded and other.expanded:
            if min(self._largest_norm, other._largest_norm) <= LARGEST_EXPANDED_NORM:
                return np.asarray(self.points @ other._partner.T)
            from scipy.spatial.distance import cdist

            return np.asarray(
                -0.5 * cdist(self.points[:, :-2], other.points[:, :-2], "sqeuclidean")
            )
        exponent = to_dense(self.points @ other._transposed)
        exponent *= 2
        exponent -= self._squared_norms[:, None]
        exponent -= other._squared_norms
        exponent *= self.kernel.gamma
        own, others = (self.kernel.gamma * gram._squared_norms for gram in (self, other))
        if min(own.max(initial=0), others.max(initial=0)) > LARGEST_EXPANDED_NORM:
            # Long rows have lost digits. Where their kernel may not be 0, subtract them instead.
            long = own > LARGEST_EXPANDED_NORM / 2
            near = exponent > (-50 - 1e-12 * own)[:, None]
            first, second = np.nonzero(near & long[:, None])
            for start in range(0, len(first), TILE * TILE):
                i, j = first[start : start + TILE * TILE], second[start : start + TILE * TILE]
                differences = self.points[i] - other.points[j]
                exponent[i, j] = -self.kernel.gamma * differences.power(2).sum(axis=1)
        return exponent

    @cached_property
    def _transposed(self) -> Matrix:
        return self.points.T.tocsr()

    @cached_property
    def _squared_norms(self) -> Vector:
        return np.asarray(self.points.power(2).sum(axis=1))


def prefers_dense(X: Matrix) -> bool:
    """Dense products are some 30 times faster per entry, so all but truly sparse rows use them."""
    if isinstance(X, np.ndarray):
        return True
    n, d = X.shape
    return bool(d <= 64 or (30 * X.nnz >= n * d and 8 * n * d <= DEFAULT_CACHE_BYTES // 2))


def middle(X: Matrix) -> Vector:
    """A point among the rows, whatever their outliers. RBF is the same from any origin."""
    return np.asarray(np.median(to_dense(X[spaced(X.shape[0], 63)]), axis=0))


def kernel_scores(kernel: Kernel, X: Matrix, centres: Matrix, weights: Vector) -> Vector:
    """Σⱼ weightⱼ K(x, centreⱼ) for new rows x, dense or sparse whichever the centres are."""
    if kernel.function is not None:
        return Gram.of(kernel, X).expand(Gram.of(kernel, centres), weights)
    if not prefers_dense(centres):
        from scipy.sparse import csr_array

        return Gram(kernel, csr_array(X, dtype=np.float64)).expand(
            Gram.of(kernel, centres), weights
        )
    origin = middle(centres)
    fitted = Gram.of(kernel, centres, origin)
    step = max((1 << 22) // X.shape[1], TILE)
    return np.concatenate(
        [
            Gram.of(kernel, to_dense(X[start : start + step]), origin).expand(fitted, weights)
            for start in range(0, X.shape[0], step)
        ]
    )


def _power(base: Vector, degree: int) -> Vector:
    """By squaring: `np.power` calls pow() for every entry, which is many times slower."""
    if degree <= 1:
        return base if degree else np.ones_like(base)
    half = _power(base, degree // 2)
    return half * half * base if degree % 2 else half * half


def _checked(values: Matrix, shape: tuple[int, ...], copy: bool = True) -> Vector:
    matrix = to_dense(values if hasattr(values, "toarray") else np.asarray(values))
    if matrix.shape != shape:
        raise DataError(
            f"The kernel must take two matrices of rows and return one value per pair: "
            f"expected the shape {shape}, got {matrix.shape}."
        )
    if not np.isfinite(matrix).all():
        raise DataError("The kernel gave NaN or infinity. Rescale X, or change its parameters.")
    return np.array(matrix, order="C") if copy else matrix
