"""Names for the array types that every layer passes around."""

from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]
# A two-dimensional NumPy array or a SciPy CSR array, of float32 or float64.
Matrix: TypeAlias = Any

EPSILON = float(np.finfo(np.float64).eps)


def is_lazy(value: Any) -> bool:
    """Whether this is a Dask collection, found without importing Dask."""
    return hasattr(type(value), "__dask_graph__")


def read_only(array: Any) -> NDArray[Any]:
    """A view that refuses writes. What is not a NumPy array passes as it is."""
    if not isinstance(array, np.ndarray):
        return cast(NDArray[Any], array)
    view = array.view()
    view.flags.writeable = False
    return view


def to_dense(matrix: Matrix) -> Vector:
    """The matrix as a float64 array, without a copy if it is one already."""
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), np.float64)


def spaced(count: int, most: int) -> Indices:
    """At most `most` positions below `count`, ascending and evenly spread.

    Multiples of the golden ratio never fall in step with periodic data, as a fixed stride can.
    """
    if count <= most:
        return np.arange(count)
    order = np.arange(most)
    starts = np.arange(most + 1) * count // most
    within = order * 0.6180339887498949 % 1 * np.diff(starts)
    return np.asarray(starts[:-1] + within, np.intp)
