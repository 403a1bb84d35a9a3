"""Named columns as a file holds them, before anything is taken for a number or a label."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Indices
from ..errors import DataError
from .spelling import name_key

# An Arrow array, in which null is a missing value.
Column: TypeAlias = Any


@dataclass(frozen=True)
class Layout:
    """What the user says about the file. None leaves it to be read off the file itself."""

    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    # Set where a number's spelling matters, as in the category 007.
    keep_text: bool = False

    def __post_init__(self) -> None:
        if self.header is not None and self.header < 0:
            raise DataError("--header takes the header's line number, or 0 for no header.")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"--decimal takes '.' or ',', not {self.decimal!r}.")


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` numbers the rows as the user's editor does. `nominal` columns are declared text.

    `decimal` is the decimal mark, and `decimal_given` says that it came from the user.
    """

    origin: str
    columns: Mapping[str, Column]
    n: int
    lines: Indices | None = None
    has_header: bool = True
    row_names: frozenset[str] = frozenset()
    nominal: frozenset[str] = frozenset()
    decimal: str = "."
    decimal_given: bool = False
    # Every column of the file in order, empty ones included, where some were left out.
    positions: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"row {row} (counted from 0)" if self.lines is None else f"line {self.lines[row]}"

    def fault(self, row: int, name: str, cause: str) -> DataError:
        return DataError(f"{self.origin}, {self.place(row)}, column {name!r}: {cause}")

    def match(self, name: str) -> str | None:
        """The column of this name, or the only one that differs from it in case and spacing."""
        if name in self.columns:
            return name
        similar = [other for other in self.columns if name_key(other) == name_key(name)]
        return similar[0] if len(similar) == 1 else None

    def find(self, given: str | int) -> str:
        """A column by name, or by position: 1 is the first and -1 the last."""
        names = list(self.columns)
        if isinstance(given, str) and (name := self.match(given)) is not None:
            return name
        if str(given).removeprefix("-").isdecimal():
            position = int(given)
            names = list(self.positions) if position >= 0 and self.positions else names
            if 1 <= abs(position) <= len(names):
                if (name := names[position - (position > 0)]) not in self.columns:
                    raise DataError(f"{self.origin}, column {position} is empty.")
                return name
            raise DataError(
                f"{self.origin} has no column {position}: "
                f"its columns are numbered from 1 to {len(names)}."
            )
        if not self.has_header:
            advice = f"It has no header, so give a position from 1 to {len(names)}."
        elif close := get_close_matches(str(given), names, n=1):
            advice = f"Did you mean {close[0]!r}?"
        else:
            advice = f"Its columns are {listed(map(repr, names), 30)}."
        raise DataError(f"{self.origin} has no column {given!r}. {advice}")


def unique_names(header: Sequence[str]) -> list[str]:
    """The header's names, with the position standing in where one is missing or repeated."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {position}"
        while name in names:
            name += f" (column {position})"
        names[name] = None
    return list(names)


def listed(items: Iterable[Any], most: int = 10) -> str:
    """The first few items, and a count of the others."""
    every = items if isinstance(items, np.ndarray) else list(items)
    shown = ", ".join(map(str, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"
