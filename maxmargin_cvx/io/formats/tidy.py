"""The quick way through a large, tidy CSV file: numbers parsed at once, on all cores.

It gives up at anything irregular, and leaves that to the careful way, which can name the line.
"""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..cells import decimal_mark
from ..spelling import MISSING_AS_WRITTEN
from ..table import Column
from .grid import Row

PIECE_CHARACTERS = 1 << 21
# In a wider table, looking at the sample would cost more than this way saves.
MOST_COLUMNS = 2000


def read_tidy(
    text: str, start: int, sample: Sequence[Row], width: int, separator: str, decimal: str | None
) -> tuple[list[Column], str] | None:
    """The columns from `start` on, with a row on every line, and the decimal mark; or None."""
    if width > MOST_COLUMNS or any(len(row.cells) != width for row in sample):
        return None
    decimal = decimal or decimal_mark([pa.array([c for row in sample for c in row.cells])])
    is_plain = re.compile(rf"-?\d+([{decimal}]\d+)?([eE][+-]?\d+)?").fullmatch
    types = {}
    for position, cells in enumerate(zip(*(row.cells for row in sample), strict=True)):
        present = [cell for cell in cells if cell not in MISSING_AS_WRITTEN]
        # The last column stays text, so that a row of missing numbers is not taken for a blank one.
        is_numeric = present and all(map(is_plain, present)) and position < width - 1
        types[str(position)] = pa.float64() if is_numeric else pa.string()
    reading = pyarrow.csv.ReadOptions(
        column_names=list(types), use_threads=False, block_size=1 << 30
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    converting = pyarrow.csv.ConvertOptions(
        column_types=types,
        null_values=MISSING_AS_WRITTEN,
        decimal_point=decimal,
        check_utf8=False,
    )

    def parse(span: tuple[int, int]) -> Any:
        content = text[span[0] : span[1]].encode()
        table = pyarrow.csv.read_csv(pa.BufferReader(content), reading, parsing, converting)
        if b'"' in content:
            characters = np.frombuffer(content, np.uint8)
            lines = np.count_nonzero(characters[:-1] == ord("\n")) + 1
            is_padded = b" " in content and f"{separator} ".encode() in content
            if table.num_rows != lines or np.count_nonzero(characters == ord('"')) % 2 or is_padded:
                raise pa.ArrowInvalid("A quote spans lines, or may follow padding.")
        return table

    cuts = [start]
    while cuts[-1] < len(text):
        cuts.append(text.find("\n", cuts[-1] + PIECE_CHARACTERS) + 1 or len(text))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        try:
            whole = pa.concat_tables(pool.map(parse, pairwise(cuts)))
        except pa.ArrowInvalid:
            return None
    return [column.combine_chunks() for column in whole.columns], decimal
