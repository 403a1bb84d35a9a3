"""The dual is concave, and its certificate a proof, only for a positive semidefinite kernel."""

import numpy as np

from ..arrays import Indices, spaced
from ..errors import DataError
from .gram import Gram

# The check factors a matrix of this many rows at most.
CHECKED_ROWS = 4000


def require_semidefinite(gram: Gram, positions: Indices | None = None) -> None:
    """Check the kernel on these rows (default: all), or on an even sample if they are many."""
    if gram.kernel.surely_semidefinite:
        return
    from scipy.linalg import eigvalsh, lapack

    rows = np.arange(gram.n) if positions is None else positions
    rows = rows[spaced(len(rows), CHECKED_ROWS)]
    if not len(rows):
        return
    matrix = gram.take(rows).whole()
    single = np.array_equal(matrix, matrix.astype(np.float32)) and (matrix % 1).any()
    rounding = (1e-6 if single else 1e-11) * np.abs(matrix).max()
    skew = np.abs(matrix - matrix.T)
    if skew.max() > 100 * rounding:
        i, j = np.unravel_index(skew.argmax(), skew.shape)
        raise DataError(
            f"The kernel is not symmetric, so not positive semidefinite: K[{rows[i]}, {rows[j]}] "
            f"is {matrix[i, j]:g}, but K[{rows[j]}, {rows[i]}] is {matrix[j, i]:g}."
        )
    shift = rounding * np.sqrt(len(rows)) or 1.0
    if lapack.dpotrf(matrix + shift * np.eye(len(rows)), overwrite_a=True)[1]:
        lowest = eigvalsh(matrix, subset_by_index=(0, 0))[0]
        raise DataError(
            f"The kernel is not positive semidefinite on these rows: its matrix has the "
            f"eigenvalue {lowest:.3g}. The problem is then not convex, and no answer could be "
            "proven. Use another kernel, or other parameters."
        )
