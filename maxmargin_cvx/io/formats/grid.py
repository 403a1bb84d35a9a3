"""Finding the table in a grid of cells: below any title, with or without a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Indices, Mask
from ...errors import DataError
from ..cells import decimal_mark
from ..spelling import is_number, is_word
from ..table import Column, Layout, Table, listed, unique_names

SAMPLE_ROWS = 300


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_remark(self) -> bool:
        """A comment, or the fence around a pasted block."""
        return self.cells[0].startswith(("#", "```")) and is_word(self.cells[0])


@dataclass(frozen=True)
class Head:
    """The names, which are empty without a header, and the line where the data starts."""

    names: list[str]
    has_header: bool
    first_line: int
    skipped: list[int]


def body_of(rows: Sequence[Row]) -> list[Row]:
    """The rows that are surely data: the later half, and of those the usual width."""
    later = later_half(rows)
    width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
    return [row for row in later if len(row.cells) == width]


def later_half(rows: Sequence[Row]) -> list[Row]:
    plain = [row for row in rows if not row.is_remark] or list(rows)
    return plain[len(plain) // 2 :]


def find_head(rows: Sequence[Row], origin: str, header_line: int | None) -> Head:
    """Read the layout off the first rows that are not blank."""
    body = body_of(rows)
    columns = list(zip(*(row.cells for row in body), strict=True))
    used = sum(map(any, columns))
    numeric = [
        position
        for position, cells in enumerate(columns)
        if sum(map(is_number, cells[:20])) > sum(map(is_word, cells[:20]))
    ]

    def is_title(row: Row) -> bool:
        if row.is_remark and len(row.cells) != len(columns):
            return True
        # In a spreadsheet, a title's cells are followed by empty ones.
        is_loose = len(row.cells) != len(columns) or not any(row.cells[len(row.filled) :])
        short = len(row.filled) <= (used / 2 if is_loose else max(used / 3, 1))
        return short and used > 1 and is_word(row.filled[0])

    header = None
    if header_line:
        header = next((row for row in rows if row.line == header_line), None)
        if header is None:
            raise DataError(f"--header {header_line}: that line of {origin} holds no names.")
    elif header_line is None:
        header = _header(rows, [row for row in rows if not is_title(row)], columns, numeric, origin)
    if header is None:
        first = next((row for row in rows if not is_title(row)), rows[0])
        skipped = [row.line for row in rows if row.line < first.line]
        return Head([""] * len(columns), False, first.line, skipped)
    below = [row for row in rows if row.line > header.line]
    if not below:
        raise DataError(f"{origin} has a header, but no data rows.")
    skipped = [row.line for row in rows if row.line < header.line]
    return Head(_fitted(header, columns), True, below[0].line, skipped)


def grid_table(
    origin: str,
    head: Head,
    columns: list[Column],
    lines: Indices,
    layout: Layout,
    decimal: str | None = None,
) -> Table:
    """The table without its blank rows and its unused columns."""
    columns, lines = without_blank_rows(columns, lines)
    if not len(lines):
        raise DataError(f"{origin} has no data rows.")
    kept: dict[str, Column] = {}
    row_names = set()
    names = unique_names(head.names)
    for cell, name, column in zip(head.names, names, columns, strict=True):
        is_unnamed = not cell or cell.startswith("Unnamed: ")
        if is_unnamed and _is_blank(column[:50]).all() and _is_blank(column).all():
            continue
        # R and pandas write row names first, under an empty name.
        if is_unnamed and head.has_header and (not kept or len(column.unique()) == len(column) > 8):
            row_names.add(name)
        kept[name] = column
    notes = [f"Skipped above the table: line {listed(head.skipped)}."] if head.skipped else []
    if not head.has_header:
        notes.append("No header: the columns are numbered from 1.")
    return Table(
        origin,
        kept,
        len(lines),
        lines,
        head.has_header,
        frozenset(row_names),
        decimal=layout.decimal or decimal or decimal_mark(list(kept.values())),
        decimal_given=layout.decimal is not None,
        positions=tuple(names),
        notes=notes,
    )


def without_blank_rows(columns: list[Column], lines: Indices) -> tuple[list[Column], Indices]:
    blank = np.flatnonzero(_is_blank(columns[0]))
    for column in columns[1:]:
        if not len(blank):
            break
        blank = blank[_is_blank(column.take(blank))]
    if not len(blank):
        return columns, lines
    kept = np.ones(len(lines), dtype=bool)
    kept[blank] = False
    rows = pa.array(np.flatnonzero(kept))
    return [column.take(rows) for column in columns], lines[kept]


def _is_blank(column: Column) -> Mask:
    if column.type != "string":
        return np.asarray(column.is_null(), dtype=bool)
    blank = pc.or_(pc.utf8_is_space(column), pc.equal(column, ""))
    return np.asarray(blank.fill_null(True), dtype=bool)


def _header(
    rows: Sequence[Row],
    full: list[Row],
    columns: list[tuple[str, ...]],
    numeric: list[int],
    origin: str,
) -> Row | None:
    """The row of names among the `full` rows, which are those that are no titles."""
    if not full:
        return None
    first = full[0]
    if len(full) == 1:
        return first if all(map(is_word, first.filled)) else None

    def lone_words(row: Row) -> list[bool]:
        """For each column of a few repeated words, whether this row's word is not among them."""
        lone = []
        for position, cell in enumerate(row.cells[: len(columns)]):
            if position not in is_numeric and any(columns[position]):
                others = [r.cells[position].lower() for r in alike if r is not row]
                if len(set(others)) <= max(len(others) / 2, 2):
                    lone.append(is_word(cell) and cell.lower() not in others)
        return lone

    def is_names(row: Row) -> bool:
        cells = _fitted(row, columns)
        if len(cells) != len(columns):
            return any(map(is_word, cells))
        if not numeric:
            lone = lone_words(row)
            share = sum(lone) / len(lone) if lone else 1.0
            if 1 / 4 < share < 3 / 4:
                raise _unclear(row, origin)
            return share >= 3 / 4
        under = [cells[position] for position in numeric]
        words = sum(map(is_word, under))
        # One word beside a familiar category is a slip in a row of data.
        if words == 1 and (lone := lone_words(row)) and not any(lone):
            return False
        return words > sum(map(is_number, under))

    is_numeric = set(numeric)
    alike = [row for row in full if len(row.cells) == len(columns)]
    candidates: list[Row] = []
    for row in full[: len(full) // 2 + 1]:
        if not is_names(row):
            break
        # Whatever a blank line or a title parts from the later names is not the header.
        if candidates and row.line > candidates[-1].line + 1:
            candidates.clear()
        candidates.append(row)
        if not numeric:
            break
    if candidates:
        return max(
            candidates,
            key=lambda row: (len(_fitted(row, columns)) == len(columns), len(set(row.filled))),
        )

    # pandas names the columns of an array 0, 1, 2, …
    count = [cell for cell in first.filled if is_number(cell)]
    is_numbering = count == [str(number) for number in range(len(count))] and (
        len(count) >= 4 or (len(count) >= 2 and not first.cells[0])
    )
    if is_numbering and all(row.cells[-1] != first.cells[-1] for row in full[1:]):
        return first
    lone = lone_words(first)
    if is_numbering or (lone and all(lone) and len(full) > 10):
        raise _unclear(first, origin)
    return None


def _unclear(row: Row, origin: str) -> DataError:
    return DataError(
        f"{origin}, line {row.line} could be the header or a row of data. "
        f"Give --header {row.line} if it is the header, and --header 0 if there is none."
    )


def _fitted(header: Row, columns: list[tuple[str, ...]]) -> list[str]:
    """One name per column, where the header is short or long for a known reason."""
    names = [header.cells[0].removeprefix("# "), *header.cells[1:]]
    while len(names) > len(columns) and not names[-1]:
        names.pop()
    if len(names) == len(columns) - 1:
        if not any(columns[-1]):
            return [*names, ""]
        # R's write.table leaves the row names out of the header.
        if _are_row_names(columns[0]):
            return ["", *names]
    return names


def _are_row_names(cells: tuple[str, ...]) -> bool:
    if all(cell.isdecimal() for cell in cells):
        return all(int(one) < int(other) for one, other in pairwise(cells))
    return len(set(cells)) == len(cells) and all(map(is_word, cells))
