"""CSV and its relatives. Arrow splits the rows; a sample says where and at what."""

import csv
import io
import re
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...arrays import Indices
from ...display.phrases import counted
from ...errors import DataError
from ..files import plain_newlines
from ..spelling import is_number
from ..table import Column, Layout, Table
from .grid import SAMPLE_ROWS, Row, body_of, find_head, grid_table, later_half
from .tidy import read_tidy

# In order of preference: a comma is the likeliest to turn up inside a cell.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
SAMPLE_CHARACTERS = 1 << 17
LARGE_TEXT = 1 << 19


def read_delimited(text: str, origin: str, layout: Layout) -> Table:
    sample = _first_lines(text, SAMPLE_ROWS + (layout.header or 0))
    if re.search(r"\r(?!\n)", sample):
        return read_delimited(plain_newlines(text), origin, layout)
    # Arrow takes Windows' line ends as they are, so the quick way needs no copy of the whole.
    sample = plain_newlines(sample)
    separator = _given_separator(layout.separator) or _separator(sample)
    rows = _rows(sample, separator)
    if not rows:
        raise DataError(f"{origin} has no data rows.")
    head = find_head(rows, origin, layout.header)
    if separator == " ":
        text = _single_spaced(plain_newlines(text))
    if len(text) > LARGE_TEXT and not layout.keep_text:
        start = _line_start(text, head.first_line)
        data = [row for row in rows if row.line >= head.first_line]
        if tidy := read_tidy(text, start, data, len(head.names), separator, layout.decimal):
            columns, decimal = tidy
            lines = head.first_line + np.arange(len(columns[0]))
            return grid_table(origin, head, columns, lines, layout, decimal)
    text = plain_newlines(text)
    columns, lines = split_rows(text, origin, head.first_line, len(head.names), separator)
    return grid_table(origin, head, columns, lines, layout)


def split_rows(
    text: str,
    origin: str,
    first_line: int,
    width: int,
    separator: str,
    quote: str = '"',
    escape: str | None = None,
) -> tuple[list[Column], Indices]:
    """The cells from `first_line` on, as text, and the line on which each row starts."""
    start = _line_start(text, first_line)
    is_quoted = text.find(quote, start) >= 0
    if is_quoted and separator != " " and text.find(" ", start) >= 0 and f" {quote}" in text:
        # Arrow takes a quote for one only at the very start of a cell.
        text, start = re.sub(f"{re.escape(separator)} +{quote}", separator + quote, text[start:]), 0
    content = pa.py_buffer(text.encode()).slice(len(text[:start].encode()))
    skipped: list[int] = []
    ragged: list[Any] = []

    def on_other_width(row: Any) -> str:
        if row.text.strip(f" \t\x1a\u00a0{separator}") and not Row(0, [row.text]).is_remark:
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    def record_lines() -> Indices:
        return first_line + _record_starts(
            text[start:], origin, first_line, separator, quote, escape
        )

    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            # Rows are numbered only when they are read in order.
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(content.size + 1, 1 << 30)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quote,
                escape_char=escape or False,
                newlines_in_values=is_quoted,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                strings_can_be_null=True,
                null_values=[""],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise DataError(f"{origin} cannot be split into rows: {error}") from error
        row = ragged[0]
        line = record_lines()[row.number - 1] if is_quoted else first_line + row.number - 1
        advice = " Put quotes around a cell that holds the separator." * (
            row.actual_columns > width
        )
        raise DataError(
            f"{origin}, line {line} has {counted(row.actual_columns, 'cell')}, but the table has "
            f"{counted(width, 'column')}, separated by {separator!r}: {row.text[:60]!r}.\n"
            f"Correct or delete the line.{advice}"
        ) from error
    records = table.num_rows + len(skipped)
    spans_lines = is_quoted and records != text.count("\n", start, -1) + 1
    lines = record_lines() if spans_lines else first_line + np.arange(records)
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    return columns, np.delete(lines, np.array(skipped, dtype=np.intp))


def _line_start(text: str, line: int) -> int:
    start = 0
    for _ in range(line - 1):
        start = text.index("\n", start) + 1
    return start


def _record_starts(
    text: str, origin: str, first_line: int, separator: str, quote: str, escape: str | None
) -> Indices:
    """The lines, from 0, on which rows start. An open quote would swallow rows: it is an error."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, escapechar=escape, strict=True
    )
    starts = [0]
    while True:
        try:
            next(reader)
        except StopIteration:
            return np.array(starts[:-1])
        except csv.Error as error:
            # Within one line the trouble is padding after a quote, which does no harm.
            if reader.line_num > starts[-1] + 1:
                raise DataError(
                    f"{origin}, line {first_line + starts[-1]} opens a quote ({quote}) that is "
                    "not properly closed. Close it, or remove it."
                ) from error
        starts.append(reader.line_num)


def _first_lines(text: str, most: int) -> str:
    end = 0
    for count in range(1, most + 1):
        end = text.find("\n", end) + 1 or len(text)
        if end == len(text) or (end > SAMPLE_CHARACTERS and count >= 12):
            break
    return text[:end]


def _rows(sample: str, separator: str) -> list[Row]:
    """The sample's rows that are not blank."""
    lines = io.StringIO(_single_spaced(sample) if separator == " " else sample)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:
        pass  # A cell past the csv module's size limit: the rows before it are the sample.
    return [row for row in rows if any(row.cells)]


def _separator(sample: str) -> str:
    """The one that gives even rows, leaves the fewest others in cells, and finds most numbers."""
    scores = {",": (False, 0.0, 0.0, 0.0)}
    for separator in SEPARATORS.values():
        if separator not in sample or not (rows := _rows(sample, separator)):
            continue
        body = body_of(rows)
        cells = [cell for row in islice(body, 20) for cell in row.filled[:200]]
        numeric = sum(map(is_number, cells)) / len(cells)
        clean = sum(is_number(c) or not re.search(r"[\t;|,]", c) for c in cells) / len(cells)
        regular = len(body) / len(later_half(rows))
        # Spaces are in all kinds of text, so they need more evidence.
        is_likely = regular > 0.5 and (separator != " " or numeric >= 0.5)
        if len(body[0].cells) > 1:
            scores.pop(separator, None)
            scores[separator] = (is_likely, clean, numeric * is_likely, regular)
    return max(scores, key=scores.__getitem__)


def _given_separator(given: str | None) -> str | None:
    separator = given and {**SEPARATORS, "\\t": "\t"}.get(given.lower(), given)
    if separator and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0\\'):
        raise DataError(f"--separator takes one character or one of: {', '.join(SEPARATORS)}.")
    return separator


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
