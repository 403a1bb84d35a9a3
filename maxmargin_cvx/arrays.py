"""Names for the array types that every layer passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]
# A two-dimensional NumPy array or a SciPy CSR array, of float32 or float64.
Matrix: TypeAlias = Any

EPSILON = float(np.finfo(np.float64).eps)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that refuses writes."""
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
    return starts[:-1] + (np.modf(order * 0.6180339887498949)[0] * np.diff(starts)).astype(np.intp)
