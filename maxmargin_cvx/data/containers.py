"""Lists, arrays, sparse matrices and frames as a matrix of floats, copied once at most."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ..arrays import Matrix
from ..errors import DataError

Names = tuple[Hashable, ...] | None

NOT_CONVERTIBLE = (TypeError, ValueError, OverflowError)
SEARCHED_ROWS = 1024
# β and the solver's work vectors hold a number for every column, even an empty one.
MOST_COLUMNS = 1 << 25


def column_names(X: Any) -> Names:
    """The column names of a pandas or Polars frame."""
    is_frame = hasattr(X, "to_numpy") and hasattr(X, "dtypes") and hasattr(X, "columns")
    return tuple(X.columns) if is_frame else None


def to_matrix(X: Any, names: Names) -> Matrix:
    """A dense or CSR array of float32 or float64. It is X's own memory if that will do."""
    if names is not None:
        return _from_frame(X, names)
    if hasattr(X, "tocsr"):
        return _from_sparse(X)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise DataError(_unevenness(X) or f"X is not a table of numbers: {error}") from error
    if array.ndim == 0:
        raise DataError(
            "X must be an array, a list of rows, a sparse matrix or a data frame, "
            f"not a {type(X).__name__}."
        )
    _require_table(array.shape)
    _require_real(array.dtype, "X")
    matrix = array if array.dtype == np.float32 else _floats(array, None)
    return np.where(X.mask, np.nan, matrix) if hasattr(X, "filled") and X.mask.any() else matrix


def place(row: int, column: int, names: Sequence[Hashable] | None) -> str:
    return f"in row {row}, column {column if names is None else repr(names[column])}"


def _from_sparse(X: Any) -> Matrix:
    from scipy.sparse import csr_array

    _require_table(X.shape)
    _require_real(X.dtype, "X")
    matrix = csr_array(X, dtype=X.dtype if X.dtype == np.float32 else np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _from_frame(X: Any, names: tuple[Hashable, ...]) -> Matrix:
    _require_table(X.shape)
    is_pandas, dtypes = hasattr(X, "iloc"), set(X.dtypes)
    spelled = {str(dtype) for dtype in dtypes}
    if spelled in (({"float64"}, {"float32"}) if is_pandas else ({"Float64"}, {"Float32"})):
        return X.to_numpy()
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return X.to_numpy(dtype=np.float64)
    if all(name.startswith("Sparse") for name in spelled) and all(
        dtype.kind in "biuf" and str(dtype.fill_value) in ("0", "0.0", "False") for dtype in dtypes
    ):
        return _from_sparse(X.sparse.to_coo())
    # A column at a time, since the frame's own conversion would go through a second whole copy.
    matrix = np.empty(X.shape, order="F")
    columns = (column for _, column in X.items()) if is_pandas else X.iter_columns()
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not is_pandas and (column.dtype.is_numeric() or column.dtype.to_python() is bool):
            column = column.cast(float)
        values = column.to_numpy()
        if values.ndim > 1:
            raise DataError(f"Column {name!r} of X holds several values in each row.")
        _require_real(values.dtype, f"Column {name!r} of X")
        matrix[:, position : position + 1] = _floats(values[:, None], [name])
    return matrix


def _floats(table: Matrix, names: Sequence[Hashable] | None) -> Matrix:
    try:
        return table.astype(np.float64, copy=False)
    except NOT_CONVERTIBLE as error:
        raise DataError(_first_non_number(table, names) or f"X is not numeric: {error}") from error


def _first_non_number(table: Matrix, names: Sequence[Hashable] | None) -> str | None:
    for start in range(0, len(table), SEARCHED_ROWS):
        block = table[start : start + SEARCHED_ROWS].astype(object)
        if _converts(block):
            continue
        for row, column in np.ndindex(block.shape):
            if not _converts(block[row, column : column + 1]):
                value, where = block[row, column], place(start + row, column, names)
                if isinstance(value, int):
                    return f"X holds an integer too large for a float {where}."
                return f"X holds {value!r}, which is not a number, {where}."
    return None


def _converts(values: Matrix) -> bool:
    try:
        values.astype(np.float64)
    except NOT_CONVERTIBLE:
        return False
    return True


def _unevenness(rows: Any) -> str | None:
    """Why NumPy could not make a rectangle of these rows."""
    for row, values in enumerate(rows):
        if not hasattr(values, "__len__") or hasattr(values, "tocsr"):
            return f"Row {row} of X is a {type(values).__name__}, not a list of numbers."
        if len(values) != len(rows[0]):
            return f"Row {row} of X has {len(values)} values, but row 0 has {len(rows[0])}."
        for column, value in enumerate(values):
            if isinstance(value, list | tuple | np.ndarray):
                return f"X holds a sequence, which is not a number, {place(row, column, None)}."
    return None


def _require_table(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise DataError(f"X is empty: its shape is {shape}.")
    if len(shape) != 2:
        raise DataError(
            f"X must have one row per example and one column per feature, but its shape is "
            f"{shape}. For a single feature use X.reshape(-1, 1); for a single row, [X]."
        )
    if shape[1] > MOST_COLUMNS:
        raise DataError(
            f"X has {shape[1]:,} columns, so β alone would take {8e-9 * shape[1]:,.1f} GB. "
            f"The limit is {MOST_COLUMNS:,}: drop the empty columns, or hash into fewer."
        )


def _require_real(dtype: np.dtype[Any], what: str) -> None:
    if dtype.kind in "cmMV":
        raise DataError(f"{what} holds {dtype} values; it must hold real numbers.")
