"""From a table's columns to a matrix of features: numbers as they are, text one-hot."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ..arrays import Indices, Matrix, Vector
from ..classifier import Feature
from ..display.phrases import counted
from ..errors import DataError
from . import cells
from .cells import Categories
from .spelling import category_key
from .table import Table, listed

Values: TypeAlias = Vector | Categories

# A larger matrix that is mostly one-hot zeros is kept sparse.
DENSE_CELLS = 1 << 22
# A text column with more values than this, and than half of its rows, is an identifier.
FEW_CATEGORIES = 8
LONG_COLUMN = 50_000


def training_values(table: Table, names: list[str], categorical: list[str]) -> dict[str, Values]:
    def convert(name: str) -> Values:
        return _column_values(table, name, name in categorical)

    # Arrow releases the interpreter's lock, so long columns are converted side by side.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        apply = pool.map if table.n >= LONG_COLUMN else map
        return dict(zip(names, apply(convert, names), strict=True))


def _column_values(table: Table, name: str, categorical: bool) -> Values:
    """A training column, as whichever of numbers and categories it holds."""
    if categorical or name in table.nominal:
        return cells.spellings(table, name)
    if (values := feature_numbers(table, name, or_text=True)) is not None:
        return values
    spelled = cells.spellings(table, name)
    if len(spelled.values) > max(np.count_nonzero(spelled.codes >= 0) / 2, FEW_CATEGORIES):
        raise DataError(
            f"{table.origin}, column {name!r} holds {len(spelled.values):,} different texts in "
            f"{table.n:,} rows, such as {spelled.values[0][:40]!r}: it looks like an identifier, "
            "a date or free text.\nLeave it out with --ignore, or name it in --categorical."
        )
    _require_plain_case(table, name, spelled)
    column = cells.merged(spelled)
    if variants := sorted(set(spelled.values) - set(column.values)):
        table.notes.append(f"In {name!r}, read as other spellings: {listed(map(repr, variants))}.")
    return column


def complete_rows(table: Table, columns: Mapping[str, Values], drop_missing: bool) -> Indices:
    """The rows without a missing value. Any others stop the run, unless they may be dropped."""
    gaps = {}
    for name, values in columns.items():
        absent = values.codes < 0 if isinstance(values, Categories) else np.isnan(values)
        if absent.all():
            raise DataError(
                f"{table.origin}, column {name!r} has no values. Fill it, or train without it: "
                "--ignore leaves a column out."
            )
        if absent.any():
            gaps[name] = absent
    if not gaps:
        return np.arange(table.n)
    incomplete = np.logical_or.reduce(list(gaps.values()))
    rows = np.flatnonzero(incomplete)
    count = counted(len(rows), "row")
    if not drop_missing or incomplete.all():
        places = [
            f"  {table.place(row)}: {listed((repr(n) for n in gaps if gaps[n][row]), 5)}"
            for row in rows[:8]
        ]
        places += [f"  and {len(rows) - 8:,} more"] * (len(rows) > 8)
        advice = "" if incomplete.all() else "drop these rows with --drop-missing, or "
        raise DataError(
            f"{table.origin} has missing values in {count}:\n" + "\n".join(places) + "\n"
            f"Fill them in, or {advice}leave a column out with --ignore."
        )
    where = f"row {listed(rows)}" if table.lines is None else f"line {listed(table.lines[rows])}"
    table.notes.append(f"Dropped {count} with missing values: {where}.")
    return np.flatnonzero(~incomplete)


def take(columns: Mapping[str, Values], rows: Indices, n: int) -> Mapping[str, Values]:
    return columns if len(rows) == n else {name: v.take(rows) for name, v in columns.items()}


def features_of(columns: Mapping[str, Values]) -> tuple[Feature, ...]:
    features = []
    for name, values in columns.items():
        if isinstance(values, Categories):
            ordered = sorted(values.values, key=lambda value: (category_key(value), value))
            features += [Feature(name, category) for category in ordered]
        else:
            features.append(Feature(name))
    name, count = Counter(features).most_common(1)[0]
    if count > 1:
        raise DataError(f"Two features would be named {name!r}. Rename the column of that name.")
    return tuple(features)


def assemble(features: Sequence[Feature], columns: Mapping[str, Values], n: int) -> Matrix:
    """The matrix. Each of the table's columns puts one entry in each row."""
    entries: list[tuple[Any, Any]] = []
    for name, slots in slots_of(features).items():
        values = columns[name]
        if isinstance(values, Categories):
            targets = _category_slots(name, values.values, slots)[values.codes]
            entries.append((np.maximum(targets, 0), targets >= 0))
        else:
            feature = features[slots[None]]
            changed = (feature.centre, feature.scale) != (0, 1)
            entries.append(
                (slots[None], (values - feature.centre) / feature.scale if changed else values)
            )
    if n * len(features) > DENSE_CELLS and len(features) > 4 * len(entries):
        from scipy.sparse import csr_array

        places = np.column_stack([np.broadcast_to(slot, n) for slot, _ in entries]).ravel()
        data = np.column_stack([values for _, values in entries]).ravel().astype(np.float64)
        starts = np.arange(n + 1) * len(entries)
        sparse = csr_array((data, places, starts), shape=(n, len(features)))
        sparse.eliminate_zeros()
        return sparse
    transposed = np.zeros((len(features), n))
    for slot, values in entries:
        if isinstance(slot, int):
            transposed[slot] = values
        else:
            transposed[slot[values], np.flatnonzero(values)] = 1.0
    return transposed.T


def feature_numbers(table: Table, name: str, or_text: bool) -> Vector | None:
    truth = cells.truth_values(table.columns[name])
    return cells.numbers(table, name, or_text=or_text) if truth is None else truth


def slots_of(features: Sequence[Feature]) -> dict[str, dict[str | None, int]]:
    """For each column, the position of each of its categories, or of its number under None."""
    slots: dict[str, dict[str | None, int]] = {}
    for position, feature in enumerate(features):
        slots.setdefault(feature.column, {})[feature.category] = position
    return slots


def _category_slots(name: str, values: list[str], slots: Mapping[Any, int]) -> Indices:
    """Each value's feature, or −1 for a value that training did not see."""
    if all(value in slots for value in values):
        return np.array([slots[value] for value in values], dtype=np.intp)
    keys = [category_key(category) for category in slots]
    shared = {key for key, count in Counter(keys).items() if count > 1}
    by_key = {k: slot for k, slot in zip(keys, slots.values(), strict=True) if k not in shared}
    targets = [slots[v] if v in slots else by_key.get(category_key(v), -1) for v in values]
    if unseen := [value for value, slot in zip(values, targets, strict=True) if slot < 0]:
        warnings.warn(
            f"Column {name!r} holds {listed(map(repr, unseen), 5)}, which training did not see. "
            "Such a value counts as none of the known categories.",
            stacklevel=2,
        )
    return np.array(targets, dtype=np.intp)


def _require_plain_case(table: Table, name: str, column: Categories) -> None:
    """In a short code, case can be the whole meaning, as in the genotypes AA, Aa and aa."""
    seen: dict[str, str] = {}
    for code, value in enumerate(column.values):
        key = value.casefold()
        if len(key) <= 2 and key not in ("no", "ok") and seen.setdefault(key, value) != value:
            raise table.fault(
                int((column.codes == code).argmax()),
                name,
                f"{value!r} and {seen[key]!r} may be one category or two. Spell them alike, "
                "or keep them apart by naming the column in --categorical.",
            )
