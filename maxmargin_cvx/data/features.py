"""X as a matrix of finite floats, with a frame's names and index."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Matrix, is_lazy
from ..errors import DataError
from ..threads import map_blocks
from .containers import Names, column_names, place, to_matrix

# Squares and their sums must stay far from overflow.
LARGEST_VALUE = 1e100
BLOCK_ENTRIES = 1 << 20


@dataclass(frozen=True, eq=False)
class Features:
    """A checked matrix. A builder takes this as X, and does not check it again."""

    matrix: Matrix
    names: Names = None
    index: Any = None

    @classmethod
    def of(cls, X: Any) -> Features:
        if isinstance(X, Features):
            return X
        if is_lazy(X):
            raise DataError(
                "X is a Dask collection, and this needs the rows in memory. Pass X.compute(), or "
                "solve a linear formulation, such as soft_margin(X, y), which takes it as it is."
            )
        names = column_names(X)
        matrix = to_matrix(X, names)
        _require_finite(matrix, names)
        return cls(matrix, names, X.index if hasattr(X, "iloc") else None)


def as_matrix(X: Any) -> Matrix:
    """X as a dense or CSR array. Arrays of float32 or float64 are not copied."""
    return Features.of(X).matrix


def match_columns(X: Any, names: Names, width: int) -> Matrix:
    """New rows for a fitted model. A frame's columns are matched to the model's by name."""
    given = column_names(X)
    if names is not None and given is not None and given != names:
        counts, wanted = Counter(given), Counter(names)
        if missing := [name for name in names if name not in counts]:
            raise DataError(f"X lacks the columns {missing}, which the model was fitted on.")
        if repeated := [name for name in names if counts[name] > 1 or wanted[name] > 1]:
            raise DataError(
                f"There is more than one column named {repeated[0]!r}, so X cannot be matched to "
                "the model by name. Give exactly the model's columns, in its order."
            )
        position = {name: column for column, name in enumerate(given)}
        X = (X.iloc if hasattr(X, "iloc") else X)[:, [position[name] for name in names]]
    matrix = as_matrix(X)
    if matrix.shape[1] != width:
        raise DataError(f"X has {matrix.shape[1]} columns, but the model takes {width}.")
    return matrix


def _require_finite(matrix: Matrix, names: Names) -> None:
    is_dense = isinstance(matrix, np.ndarray)
    table = matrix if is_dense else matrix.data[:, None]

    def faults(rows: slice) -> tuple[int, int]:
        """How many values are unusable, and the first one's position in row order."""
        block = table[rows]
        # One pass settles the usual case: a NaN or an infinity would spread to the sum.
        if float(np.einsum("ij,ij", block, block)) <= LARGEST_VALUE**2:
            return 0, 0
        bad = ~(np.abs(block) <= np.float64(LARGEST_VALUE))
        return int(np.count_nonzero(bad)), rows.start * table.shape[1] + int(bad.argmax())

    found = map_blocks(faults, len(table), max(BLOCK_ENTRIES // table.shape[1], 256))
    total = sum(count for count, _ in found)
    if not total:
        return
    row, column = divmod(next(first for count, first in found if count), table.shape[1])
    value = table[row, column]
    if not is_dense:
        row, column = int(np.searchsorted(matrix.indptr, row, "right")) - 1, matrix.indices[row]
    cause = (
        "NaN (a missing value)"
        if np.isnan(value)
        else "infinity"
        if np.isinf(value)
        else f"{value:g}, past the limit of {LARGEST_VALUE:g},"
    )
    others = f", and {total - 1} more unusable values" if total > 1 else ""
    raise DataError(f"X holds {cause} {place(row, column, names)}{others}.")
