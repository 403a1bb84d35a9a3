"""Σ weightᵢxᵢ without rounding, at the cost of a few float products (Ozaki's scheme)."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Matrix, Vector

# 2¹² products of two 20-bit numbers add up without rounding in a float's 53 bits.
SLICE_BITS = 20
BLOCK_ROWS = 1 << 12


def exact_terms(weights: Vector, X: Matrix) -> Iterator[Vector]:
    """A few vectors whose sum, taken exactly, is Σ weightᵢxᵢ."""
    used = np.flatnonzero(weights)
    for start in range(0, len(used), BLOCK_ROWS):
        rows = used[start : start + BLOCK_ROWS]
        block, factors = X[rows].astype(np.float64), np.array(list(_slices(weights[rows])))
        if isinstance(block, np.ndarray):
            for piece in _slices(block):
                yield from factors @ piece
        else:
            for piece in _slices(block.data):
                block.data = piece
                yield from factors @ block


def accurate_sum(weights: Vector, X: Matrix) -> Vector:
    """Σ weightᵢxᵢ as if added in twice the precision (Knuth's two-sum), however much cancels."""
    total, lost = np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for term in exact_terms(weights, X):
        before, total = total, total + term
        taken = total - before
        lost += (before - (total - taken)) + (term - taken)
    return total + lost


def _slices(values: Vector) -> Iterator[Vector]:
    """Arrays that add up to `values`, in which each column holds few bits at a common scale."""
    while values.any():
        exponent = np.frexp(np.abs(values).max(axis=0))[1] - SLICE_BITS
        leading = np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent)
        yield leading
        values = values - leading
