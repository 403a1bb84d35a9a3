"""Tables whose columns have types already: Parquet files and data frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import DataError
from ..files import read_bytes, reason
from ..table import Column, Table, unique_names


def read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{path} is not a whole Parquet file: {reason(error)}.") from error
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in table.column_names if name not in index]
    return _table(str(path), names, [table[name] for name in names], table.num_rows)


def from_frame(frame: Any) -> Table:
    """A pandas or Polars frame."""
    series = [values for _, values in frame.items()] if hasattr(frame, "iloc") else list(frame)
    return _table("X", list(frame.columns), list(map(_from_series, series)), len(frame))


def _from_series(series: Any) -> Column:
    if hasattr(series, "to_arrow"):
        return series.to_arrow()
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError):
        # Objects of several types, such as numbers among words.
        return pa.array(series.astype("string"), from_pandas=True)


def _table(origin: str, names: Sequence[Any], columns: Sequence[Column], n: int) -> Table:
    if not n:
        raise DataError(f"{origin} has no data rows.")
    text = list(map(str, names))
    is_numbering = text == list(map(str, range(len(text))))
    header = unique_names([""] * len(text) if is_numbering else text)
    by_name = dict(zip(header, map(_plain, columns), strict=True))
    row_names = frozenset(name for name in header if name.startswith("Unnamed: "))
    return Table(origin, by_name, n, has_header=not is_numbering, row_names=row_names)


def _plain(column: Column) -> Column:
    """One array, of ordinary strings if it holds text."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_dictionary(column.type):
        column = _plain(column.dictionary).take(column.indices)
    is_text = pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type)
    return column.cast(pa.string()) if is_text else column
