"""One row of a dense or a CSR matrix, for compiled loops that are written once for both."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from ..arrays import Vector, read_only
from ..compiled import REORDERED_SUMS
from ..spaces import Rows

# A two-dimensional array, or the (data, indices, indptr) of a CSR matrix.
Packed = Any


def pack(rows: Rows) -> Packed:
    """Always read-only, so that memory maps need no second compilation.

    Indices are unsigned, which spares each access the check for a negative index.
    """
    X = rows.X
    if not rows.is_sparse:
        return read_only(X)
    indices = X.indices.astype(np.int32, copy=False).view(np.uint32)
    return read_only(X.data), read_only(indices), read_only(X.indptr.astype(np.uint64))


def row_dot(X: Packed, i: int, vector: Vector) -> float:
    """xᵢ·vector. Exists only inside compiled code."""
    raise NotImplementedError


def row_add(X: Packed, i: int, factor: float, vector: Vector) -> None:
    """vector += factor·xᵢ. Exists only inside compiled code."""
    raise NotImplementedError


def row_add_outer(X: Packed, i: int, factor: float, matrix: Vector) -> None:
    """The upper triangle of matrix += factor·(xᵢ, 1)(xᵢ, 1)ᵀ. Exists only inside compiled code."""
    raise NotImplementedError


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading array[index]. An index past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        # For reading, into every cache level, as data.
        builder.call(hint, [address, word(0), word(3), word(1)])

    return types.void(array, index), emit


prefetch = intrinsic(_prefetch)


def _dense_dot(X: Any, i: Any, vector: Any) -> Any:
    total = 0.0
    for j in range(X.shape[1]):
        total += X[i, j] * vector[j]
    return total


def _sparse_dot(X: Any, i: Any, vector: Any) -> Any:
    data, indices, starts = X
    total = 0.0
    for k in range(starts[i], starts[i + 1]):
        total += data[k] * vector[indices[k]]
    return total


def _dense_add(X: Any, i: Any, factor: Any, vector: Any) -> Any:
    for j in range(X.shape[1]):
        vector[j] += factor * X[i, j]


def _sparse_add(X: Any, i: Any, factor: Any, vector: Any) -> Any:
    data, indices, starts = X
    for k in range(starts[i], starts[i + 1]):
        vector[indices[k]] += factor * data[k]


def _dense_outer(X: Any, i: Any, factor: Any, matrix: Any) -> Any:
    d = np.uint64(X.shape[1])
    for j in range(d):
        scaled = factor * X[i, j]
        if scaled != 0:
            for other in range(j, d):
                matrix[j, other] += scaled * X[i, other]
            matrix[j, d] += scaled
    matrix[d, d] += factor


def _sparse_outer(X: Any, i: Any, factor: Any, matrix: Any) -> Any:
    data, indices, starts = X
    d = np.uint64(len(matrix) - 1)
    for k in range(starts[i], starts[i + 1]):
        j, scaled = indices[k], factor * data[k]
        for other in range(k, starts[i + 1]):
            matrix[j, indices[other]] += scaled * data[other]
        matrix[j, d] += scaled
    matrix[d, d] += factor


def _choose_outer(X: Any, i: Any, factor: Any, matrix: Any) -> Any:
    return _dense_outer if isinstance(X, types.Array) else _sparse_outer


def _choose_dot(X: Any, i: Any, vector: Any) -> Any:
    return _dense_dot if isinstance(X, types.Array) else _sparse_dot


def _choose_add(X: Any, i: Any, factor: Any, vector: Any) -> Any:
    return _dense_add if isinstance(X, types.Array) else _sparse_add


overload(row_dot, jit_options={"fastmath": REORDERED_SUMS})(_choose_dot)
overload(row_add, jit_options={"fastmath": REORDERED_SUMS})(_choose_add)
overload(row_add_outer, jit_options={"fastmath": REORDERED_SUMS})(_choose_outer)
