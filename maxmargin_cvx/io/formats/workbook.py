"""Excel and OpenDocument workbooks. A row's line is its number in the sheet."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError

from ...errors import DataError
from ..files import read_bytes, reason
from ..table import Column, Layout, Table, listed
from .grid import SAMPLE_ROWS, Row, find_head, grid_table


def read_workbook(path: Path, layout: Layout) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        names = book.sheet_names
        if layout.sheet is not None and layout.sheet not in names:
            raise DataError(
                f"{path} has no sheet {layout.sheet!r}, only {listed(map(repr, names))}."
            )
        wanted = names if layout.sheet is None else [layout.sheet]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        sheet = next((sheet for sheet in sheets if sheet.height and sheet.width > 1), None)
    except CalamineError as error:
        raise DataError(f"{path} is not a workbook that can be read: {reason(error)}.") from error
    grid: list[list[Any]] = []
    if sheet is not None:
        grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    sample = enumerate(grid[: SAMPLE_ROWS + (layout.header or 0)], start=1)
    rows = [Row(line, [_text(value) for value in values]) for line, values in sample]
    rows = [row for row in rows if any(row.cells)]
    if sheet is None or not rows:
        raise DataError(f"{path} has no table of two or more columns.")
    head = find_head(rows, str(path), layout.header)
    columns = list(map(_column, zip(*grid[head.first_line - 1 :], strict=True)))
    table = grid_table(str(path), head, columns, np.arange(head.first_line, len(grid) + 1), layout)
    if len(names) > 1:
        table.notes.insert(0, f"Sheet {sheet.name!r}, one of {len(names)}; --sheet picks another.")
    return table


def _column(values: tuple[Any, ...]) -> Column:
    if all(type(value) is float or value == "" for value in values):
        return pa.array([None if value == "" else value for value in values], pa.float64())
    return pa.array([_text(value) or None for value in values], pa.string())


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value.value if isinstance(value, CellError) else str(value).strip()
