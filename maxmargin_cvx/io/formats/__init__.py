"""One reader per file format. Text formats are told apart by content, the others by name."""

import re
from pathlib import Path

from ...errors import DataError
from ..files import plain_newlines, read_text
from ..table import Layout, Table
from .arff import is_arff, read_arff
from .columnar import read_parquet
from .delimited import read_delimited
from .libsvm import SparseRows, is_libsvm, read_libsvm
from .workbook import read_workbook

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TELLING_CHARACTERS = 1 << 18


def read_table(path: Path, layout: Layout) -> Table | SparseRows:
    if path.suffix.lower() in PARQUET:
        return read_parquet(path)
    if path.suffix.lower() in WORKBOOKS:
        return read_workbook(path, layout)
    # A script that took one byte-order mark for text may have saved it behind another.
    text, origin = read_text(path, layout.encoding).lstrip("\ufeff"), str(path)
    if not text or text.isspace():
        raise DataError(f"{path} is empty.")
    start = plain_newlines(text[:TELLING_CHARACTERS])
    if re.match(r"[^\n]{0,200}[\x00-\x08]", start):
        raise DataError(f"{path} is not a CSV, LIBSVM, ARFF, Parquet or Excel file.")
    if is_arff(start):
        return read_arff(plain_newlines(text), origin)
    if layout.separator is None and is_libsvm(start):
        return read_libsvm(plain_newlines(text), origin)
    return read_delimited(text, origin, layout)
