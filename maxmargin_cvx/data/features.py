"""X in any accepted container, as a finite matrix of floats."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Matrix
from ..errors import DataError

# Squares and their sums must stay far from overflow.
LARGEST_VALUE = 1e100


@dataclass(frozen=True, eq=False)
class Features:
    """A checked matrix, with a frame's names and index. A builder takes this as X, unchecked."""

    matrix: Matrix
    names: tuple[Hashable, ...] | None = None
    index: Any = None

    @classmethod
    def of(cls, X: Any) -> Features:
        if isinstance(X, Features):
            return X
        return cls(as_matrix(X), column_names(X), X.index if hasattr(X, "iloc") else None)


def column_names(X: Any) -> tuple[Hashable, ...] | None:
    """The column names of a pandas or Polars frame."""
    return tuple(X.columns) if hasattr(X, "columns") else None


def as_matrix(X: Any) -> Matrix:
    """X as a dense or CSR array. Arrays of float32 or float64 are not copied."""
    names = column_names(X)
    matrix = _from_sparse(X) if hasattr(X, "tocsr") else _from_dense(X, names)
    if 0 in matrix.shape:
        raise DataError(f"X is empty: its shape is {matrix.shape}.")
    if matrix.ndim != 2:
        raise DataError(
            f"X must have one row per example and one column per feature, but its shape is "
            f"{matrix.shape}. For a single feature use X.reshape(-1, 1); for a single row, [X]."
        )
    _require_finite(matrix, names)
    return matrix


def match_columns(X: Any, names: tuple[Hashable, ...] | None, width: int) -> Matrix:
    """New rows for a fitted model. A frame's columns are matched to the model's by name."""
    given = column_names(X)
    if names is not None and given is not None and given != names:
        if missing := [name for name in names if name not in given]:
            raise DataError(f"X lacks the columns {missing}, which the model was fitted on.")
        X = X[list(names)]
    matrix = as_matrix(X)
    if matrix.shape[1] != width:
        raise DataError(f"X has {matrix.shape[1]} columns, but the model takes {width}.")
    return matrix


def _from_sparse(X: Any) -> Matrix:
    from scipy.sparse import csr_array

    _require_real(X.dtype, "X")
    matrix = csr_array(X, dtype=X.dtype if X.dtype == np.float32 else np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _from_dense(X: Any, names: tuple[Hashable, ...] | None) -> Matrix:
    if names is not None:
        for name, dtype in zip(names, X.dtypes, strict=True):
            _require_real(dtype, f"Column {name!r} of X")
    try:
        if hasattr(X, "iloc") and names is not None and any(t != np.float32 for t in X.dtypes):
            return X.to_numpy(dtype=np.float64, na_value=np.nan)
        array = np.asarray(X.astype(float).filled(np.nan) if hasattr(X, "filled") else X)
        _require_real(array.dtype, "X")
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise DataError(_first_non_number(X, names) or f"X is not numeric: {error}") from error


def _require_real(dtype: Any, what: str) -> None:
    temporal = dtype.is_temporal() if hasattr(dtype, "is_temporal") else dtype.kind in "mM"
    if temporal or getattr(dtype, "kind", None) == "c":
        raise DataError(f"{what} holds {dtype} values; it must hold real numbers.")


def _first_non_number(X: Any, names: tuple[Hashable, ...] | None) -> str | None:
    table = np.asarray(X.to_numpy() if names is not None else X, dtype=object)
    if table.ndim == 1 and all(hasattr(row, "__len__") for row in table):
        for row, values in enumerate(table):
            if len(values) != len(table[0]):
                return f"Row {row} of X has {len(values)} values, but row 0 has {len(table[0])}."
    if table.ndim == 2:
        for (row, column), value in np.ndenumerate(table):
            try:
                float(value)
            except (TypeError, ValueError):
                return f"X holds {value!r}, which is not a number, {_place(row, column, names)}."
    return None


def _require_finite(matrix: Matrix, names: tuple[Hashable, ...] | None) -> None:
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    with np.errstate(all="ignore"):
        # One pass settles the usual case: a NaN or an infinity would spread to the sum.
        if float(np.einsum("i,i", flat := values.ravel("K"), flat)) <= LARGEST_VALUE**2:
            return
        bad = np.argwhere(~(np.abs(values) <= np.float64(LARGEST_VALUE)))
    if not len(bad):
        return
    value = values[tuple(bad[0])]
    if isinstance(matrix, np.ndarray):
        row, column = bad[0]
    else:
        row = np.searchsorted(matrix.indptr, bad[0, 0], side="right") - 1
        column = matrix.indices[bad[0, 0]]
    cause = (
        "NaN (a missing value)"
        if np.isnan(value)
        else "infinity"
        if np.isinf(value)
        else f"{value:g}, past the limit of {LARGEST_VALUE:g},"
    )
    others = f", and {len(bad) - 1} more unusable values" if len(bad) > 1 else ""
    raise DataError(f"X holds {cause} {_place(row, column, names)}{others}.")


def _place(row: int, column: int, names: tuple[Hashable, ...] | None) -> str:
    return f"in row {row}, column {column if names is None else repr(names[column])}"
