"""A table's label column as two classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Labels, Mask
from ..errors import DataError
from . import cells
from .cells import Categories
from .spelling import category_key
from .table import Table, listed


def label_values(table: Table, name: str, as_text: bool = False) -> Categories:
    """Numbers if the labels are numbers, and otherwise text, whatever its case and padding."""
    numbers = None
    if not as_text and cells.truth_values(table.columns[name]) is None:
        try:
            numbers = cells.numbers(table, name, or_text=True)
        except DataError:
            # Two values are two classes, even if just one of them is a number.
            if len(cells.merged(cells.spellings(table, name)).values) != 2:
                raise
    if numbers is None:
        spelled = cells.spellings(table, name)
        column = cells.merged(spelled)
        return spelled if len(column.values) == 1 or name in table.nominal else column
    values = np.unique(numbers[~np.isnan(numbers)])
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(values, numbers))
    is_whole = (values == np.round(values)).all() and (np.abs(values) < 2**53).all()
    return Categories((values.astype(np.int64) if is_whole else values).tolist(), codes)


def two_classes(
    column: Categories, positive: Sequence[Any], what: str, places: Any
) -> tuple[Labels, Mask, tuple[str, ...]]:
    """The classes −1 and +1, the rows of class +1, and the values that were set against the rest.

    `what` names the column in messages, and `places` turns a row into its place in the file.
    """
    values = column.values
    if len(values) == 1:
        raise DataError(f"{what} has only one class, {values[0]!r}; two classes are needed.")
    if not positive and len(values) > 2:
        raise DataError(
            f"{what} has {len(values):,} values, and two classes are needed: "
            f"{_census(column, places)}.\nSet one against the rest with --positive VALUE, "
            "or choose another column with --label."
        )
    chosen = [] if positive else [values.index(max(values))]
    for given in positive:
        if (code := position_of(given, values)) is None:
            raise DataError(f"{what} never holds {given!r}. It holds {_census(column, places)}.")
        chosen.append(code)
    chosen = sorted(set(chosen), key=values.__getitem__)
    if len(chosen) == len(values):
        raise DataError(f"--positive names every value of {what}, which leaves only one class.")
    is_positive = np.isin(np.arange(len(values)), chosen)[column.codes]
    if len(values) == 2:
        return np.array([values[1 - chosen[0]], values[chosen[0]]]), is_positive, ()
    names = tuple(str(values[code]) for code in chosen)
    name = " or ".join(names)
    rest = f"not {name}" if len(names) == 1 else f"not ({name})"
    return np.array([rest, name]), is_positive, names


def position_of(label: Any, values: Sequence[Any]) -> int | None:
    """Where a label is among the values, spelled as they are or else in an equivalent way."""
    for fold in (str, category_key, _as_number):
        folded = [fold(str(value)) for value in values]
        if folded.count(wanted := fold(str(label))) == 1:
            return folded.index(wanted)
    return None


def _as_number(text: str) -> float | str:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text


def _census(column: Categories, places: Any) -> str:
    """Each value with its count. A lone value, which may be a slip, is given with its place."""
    counts = np.bincount(column.codes, minlength=len(column.values))
    order = sorted(range(len(counts)), key=column.values.__getitem__)

    def describe(code: int) -> str:
        lone = counts[code] == 1
        where = places(int((column.codes == code).argmax())) if lone else f"{counts[code]:,} rows"
        return f"{column.values[code]!r} ({where})"

    return listed([*map(describe, order[:12]), *order[12:]], 12)
