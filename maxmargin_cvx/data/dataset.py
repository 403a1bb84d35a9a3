"""Rows with two labels, as a matrix and a sign per row."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Labels, Matrix, Vector
from ..errors import DataError
from .features import as_matrix, column_names


@dataclass(frozen=True, eq=False)
class Dataset:
    """`classes[0]` has the sign −1 and `classes[1]` the sign +1. `X` may be the user's memory."""

    X: Matrix
    signs: Vector
    classes: Labels
    feature_names: tuple[Hashable, ...] | None = None
    index: Any = None

    @classmethod
    def of(cls, X: Any, y: Any) -> Dataset:
        matrix = as_matrix(X)
        labels = one_per_row(y, "y", matrix.shape[0])
        classes = _two_classes(labels)
        signs = (labels == classes[1]) * 2.0 - 1.0
        return cls(matrix, signs, classes, column_names(X), X.index if hasattr(X, "iloc") else None)

    @property
    def n(self) -> int:
        return int(self.X.shape[0])

    @property
    def d(self) -> int:
        return int(self.X.shape[1])


def one_per_row(values: Any, name: str, n: int) -> Labels:
    """A flat array of n values, from a flat or a column-shaped input."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise DataError(f"{name} must hold one value per row: {error}") from error
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        # NumPy would turn a NaN among strings into the label "nan".
        _require_present(np.asarray(values, dtype=object).ravel(), name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError(f"{name} must hold one value per row, but its shape is {array.shape}.")
    if len(array) != n:
        raise DataError(f"X has {n} rows, but {name} has {len(array)} values: the lengths differ.")
    return array


def _two_classes(labels: Labels) -> Labels:
    if labels.dtype.kind in "biuf":
        # Sorting millions of labels would cost more than a pass of the solver.
        low, high = labels.min(), labels.max()
        matches = np.count_nonzero(labels == low) + np.count_nonzero(labels == high)
        if -np.inf < low < high < np.inf and matches == len(labels):
            return np.array([low, high])
    _require_present(labels, "y")
    try:
        classes = np.unique(labels)
    except TypeError as error:
        raise DataError(f"The labels in y cannot be put in order: {error}.") from error
    if len(classes) == 1:
        raise DataError(f"y has only one class, {classes.tolist()[0]!r}; two classes are needed.")
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:6].tolist())) + (", …" if len(classes) > 6 else "")
        raise DataError(
            f"y has {len(classes)} classes ({shown}); exactly two are needed. "
            "Set one class against the rest, or use SVC for several."
        )
    return classes


def _require_present(labels: Labels, name: str) -> None:
    if labels.dtype.kind == "O":
        # pandas' NA compares as neither True nor False.
        missing = np.array([v is None or str(v == v) != "True" for v in labels])
    else:
        missing = ~np.isfinite(labels) if labels.dtype.kind in "fcmM" else np.zeros(0, bool)
    if missing.any():
        row = int(missing.argmax())
        raise DataError(f"{name} is missing, NaN or infinite in row {row} ({labels[row]}).")
