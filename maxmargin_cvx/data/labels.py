"""y in any accepted container, as sorted classes and a code per row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..arrays import Labels
from ..errors import DataError

Codes = NDArray[np.integer[Any]]

# From this length on, a series finds its own distinct values sooner than it becomes an array.
LONG_SERIES = 5000


@dataclass(frozen=True, eq=False)
class Targets:
    """Checked labels: row i has the label `classes[codes[i]]`. A builder takes these as y."""

    classes: Labels
    codes: Codes

    @classmethod
    def of(cls, y: Any, n: int) -> Targets:
        if isinstance(y, Targets):
            return y
        if n >= LONG_SERIES and (coded := _coded_by_series(y, n)) is not None:
            distinct, codes = coded
            classes, ranks = _encode(np.asarray(distinct))
            return cls(classes, ranks[codes])
        return cls(*_encode(one_per_row(y, "y", n)))


def one_per_row(values: Any, name: str, n: int) -> Labels:
    """A flat array of n values, from a flat or a column-shaped input."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise DataError(f"{name} must hold one value per row: {error}") from error
    if array.ndim == 0:
        raise DataError(f"{name} must hold one value per row, but is a {type(values).__name__}.")
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        given = np.asarray(values, dtype=object)
        # NumPy would turn a NaN or a number among strings into a string.
        if not all(issubclass(kind, str | bytes) for kind in set(map(type, given.flat))):
            array = given
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError(f"{name} must hold one value per row, but its shape is {array.shape}.")
    if len(array) != n:
        raise DataError(f"X has {n} rows, but {name} has {len(array)} values: the lengths differ.")
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and np.any(values.mask):
        _refuse_missing(name, int(values.mask.argmax()), "masked")
    return array


def _coded_by_series(y: Any, n: int) -> tuple[Any, Codes] | None:
    """The distinct values and the codes of a complete pandas or Polars series of text."""
    if getattr(y, "shape", None) != (n,):
        return None
    if hasattr(y, "factorize") and y.dtype.kind == "O" and y.dtype != object:
        codes, distinct = y.factorize()
    elif hasattr(y, "replace_strict") and y.dtype.to_python() is str and not y.has_nulls():
        distinct = y.unique()
        codes = y.replace_strict(distinct, np.arange(len(distinct))).to_numpy()
    else:
        return None
    usable = codes.min() >= 0 and not any(map(_is_missing, distinct))
    return (distinct, codes) if usable else None


def _encode(labels: Labels) -> tuple[Labels, Codes]:
    if labels.dtype.kind in "OT":
        return _encode_objects(labels.astype(object, copy=False))
    if labels.dtype.kind in "fcmM" and not (finite := np.isfinite(labels)).all():
        _refuse_missing("y", row := int(finite.argmin()), labels[row])
    # Sorting millions of labels would cost more than a pass of the solver; two need no sorting.
    is_first = labels == labels[0]
    pair = labels[[0, is_first.argmin()]]
    is_other = labels == pair[1]
    if (is_first != is_other).all():
        classes = np.sort(pair)
        return classes, (is_other if classes[0] == pair[0] else is_first).view(np.int8)
    return np.unique(labels, return_inverse=True)


def _encode_objects(labels: Labels) -> tuple[Labels, Codes]:
    try:
        distinct = set(labels)
        if any(map(_is_missing, distinct)):
            row = next(row for row, label in enumerate(labels) if _is_missing(label))
            _refuse_missing("y", row, labels[row])
        ordered = sorted(distinct)
    except TypeError as error:
        raise DataError(f"The labels in y cannot be put in order: {error}.") from error
    code_of = {label: code for code, label in enumerate(ordered)}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, len(labels))
    return np.fromiter(ordered, object), codes


def _is_missing(label: Any) -> bool:
    # pandas' NA compares as neither True nor False.
    return label is None or str(label == label) != "True" or label in (np.inf, -np.inf)


def _refuse_missing(name: str, row: int, value: Any) -> NoReturn:
    raise DataError(f"{name} is missing, NaN or infinite in row {row} ({value}).")
