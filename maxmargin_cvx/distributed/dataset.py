"""A Dask array or data frame with its labels and weights, checked block by block."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from ..arrays import Labels, Vector
from ..data import Dataset, Features, Targets
from ..data.dataset import require_two_classes
from ..data.labels import one_per_row
from ..data.weights import class_weights, require_weight_in_both, sample_weights
from ..errors import DataError
from .blocks import Blocks, beside, each_block, lazy_vector

# The working set holds some tens of rows per column, and the engine a matrix of columns².
MOST_COLUMNS = 2000
# Enough to tell the user what is wrong, without sending back a label per row.
MOST_CLASSES = 7


@dataclass(frozen=True, eq=False)
class BlockMatrix:
    """X as delayed blocks of rows, none of them empty, with the number of rows of class +1."""

    parts: Sequence[Any]
    lengths: tuple[int, ...]
    width: int
    positive: int

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.lengths), self.width


class Survey(NamedTuple):
    length: int
    width: int = 0
    classes: Labels = np.zeros(0)
    counts: Vector = np.zeros(0)
    fault: str | None = None


def partitioned_dataset(X: Any, y: Any) -> Dataset:
    """One pass, which checks every value and finds the classes."""
    is_frame = hasattr(X, "columns")
    if X.ndim != 2:
        raise DataError(f"X must have rows and columns, but its shape is {X.shape}.")
    if (width := len(X.columns) if is_frame else X.shape[1]) > MOST_COLUMNS:
        raise DataError(
            f"X has {width:,} columns, and the limit on Dask is {MOST_COLUMNS:,}: with more, the "
            "working set is no longer small beside X. Solve it in memory, as a sparse matrix."
        )
    rows = Blocks.of(X)
    labels = beside(rows, y, "y")
    surveys = each_block(_survey, rows.parts, labels.parts)
    lengths = tuple(survey.length for survey in surveys)
    _raise_first([survey.fault for survey in surveys], lengths)
    filled = [survey for survey in surveys if survey.length]
    if not filled:
        raise DataError("X is empty: it has no rows.")
    found = np.concatenate([survey.classes for survey in filled])
    classes = Targets.of(found, len(found)).classes
    require_two_classes(classes, at_least=any(len(s.classes) == MOST_CLASSES for s in filled))
    positive = sum(int(s.counts[s.classes == classes[1]].sum()) for s in filled)
    parts, label_parts, lengths = (
        tuple(compress(column, lengths)) for column in (rows.parts, labels.parts, lengths)
    )
    signs = lazy_vector(partial(_signs, classes[1]), lengths, np.float64, label_parts)
    matrix = BlockMatrix(parts, lengths, filled[0].width, positive)
    return Dataset(matrix, signs, classes, tuple(X.columns) if is_frame else None)


def partitioned_weights(data: Dataset, sample_weight: Any, class_weight: Any) -> Any:
    """The row weights as a Dask array. Sample weights take one pass to check."""
    matrix: BlockMatrix = data.X
    weights, totals = 1.0, np.array([data.n - matrix.positive, matrix.positive], np.float64)
    if sample_weight is not None:
        parts = beside(Blocks(matrix.parts, matrix.lengths), sample_weight, "sample_weight").parts
        found = each_block(_class_totals, Blocks.of(data.signs).parts, parts)
        _raise_first([part if isinstance(part, str) else None for part in found], matrix.lengths)
        totals = np.sum([part for part in found if not isinstance(part, str)], axis=0)
        weights = lazy_vector(_weights, matrix.lengths, np.float64, parts)
    factors = class_weights(class_weight, data.classes, np.arange(2), totals)
    require_weight_in_both(data.classes, totals * factors)
    return weights * da.where(data.signs > 0, factors[1], factors[0])


def lazy_per_row(job: Callable[[Any], Any], X: Any, dtype: Any) -> Any:
    """`job` on each block of new rows, as a Dask array."""
    rows = Blocks.of(X)
    lengths = rows.lengths or [np.nan] * len(rows.parts)
    return lazy_vector(partial(_unless_empty, job, dtype), lengths, dtype, rows.parts)


def _unless_empty(job: Callable[[Any], Any], dtype: Any, X: Any) -> Any:
    return job(X) if X.shape[0] else np.zeros(0, dtype)


def _survey(X: Any, y: Any) -> Survey:
    length = X.shape[0]
    try:
        if not length:
            one_per_row(y, "y", 0)
            return Survey(0)
        width, targets = Features.of(X).matrix.shape[1], Targets.of(y, length)
    except DataError as error:
        return Survey(length, fault=str(error))
    counts = np.bincount(targets.codes).astype(np.float64)
    return Survey(length, width, targets.classes[:MOST_CLASSES], counts[:MOST_CLASSES])


def _signs(positive: Any, y: Any) -> Vector:
    signs: Vector = np.multiply(np.ravel(y) == positive, 2, dtype=np.float64)
    signs -= 1
    return signs


def _weights(given: Any) -> Vector:
    return sample_weights(given, len(given))


def _class_totals(signs: Vector, given: Any) -> Vector | str:
    try:
        weights = sample_weights(given, len(signs))
    except DataError as error:
        return str(error)
    return np.array([weights[signs < 0].sum(), weights[signs > 0].sum()])


def _raise_first(faults: Sequence[str | None], lengths: Sequence[int]) -> None:
    """A block counts its rows from 0; the user counts them over all blocks."""
    for block, fault in enumerate(faults):
        if fault is not None:
            if row := re.search(r"(?<=in row )\d+", fault):
                overall = int(row[0]) + sum(lengths[:block])
                fault = f"{fault[: row.start()]}{overall}{fault[row.end() :]}"
            raise DataError(f"{fault} (Block {block} of {len(faults)}.)")
