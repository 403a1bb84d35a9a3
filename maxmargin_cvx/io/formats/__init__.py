"""One reader per file format. Text formats are told apart by content, the others by name."""

import re
from pathlib import Path

from ...errors import DataError
from ..files import read_text
from ..table import Layout, Table
from .arff import is_arff, read_arff
from .columnar import read_parquet
from .delimited import read_delimited
from .libsvm import SparseRows, is_libsvm, read_libsvm
from .workbook import read_workbook

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(path: Path, layout: Layout) -> Table | SparseRows:
    if path.suffix.lower() in PARQUET:
        return read_parquet(path)
    if path.suffix.lower() in WORKBOOKS:
        return read_workbook(path, layout)
    # A script that took one byte-order mark for text may have saved it behind another.
    text, origin = read_text(path, layout.encoding).lstrip("\ufeff"), str(path)
    if not text or text.isspace():
        raise DataError(f"{path} is empty.")
    if re.match(r"[^\n]{0,200}[\x00-\x08]", text):
        raise DataError(f"{path} is not a CSV, LIBSVM, ARFF, Parquet or Excel file.")
    if is_arff(text):
        return read_arff(text, origin)
    if layout.separator is None and is_libsvm(text):
        return read_libsvm(text, origin)
    return read_delimited(text, origin, layout)
