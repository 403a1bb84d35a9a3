"""LIBSVM's format: on each line a label, then index:value for every feature that is not 0."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Indices, Matrix, Vector
from ...data.containers import MOST_COLUMNS
from ...data.features import LARGEST_VALUE
from ...errors import DataError
from ..table import Column, Table

LABEL = "label"

_PAIR = r"\d{1,18}:[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_LINE = re.compile(r"[^\s:;]+(\s+(qid|-?\d+):[^\s:;]+)+")


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Entry k is `values[k]`, in row `rows[k]`, at the index `indices[k]` as the file writes it."""

    labels: Table
    rows: Indices
    indices: Indices
    values: Vector

    @property
    def first_index(self) -> int:
        """LIBSVM counts from 1. scikit-learn writes files that count from 0."""
        return int(self.indices.min(initial=1))

    def without(self, ignored: Sequence[Any]) -> "SparseRows":
        """These features set to 0, so that all others keep their numbers."""
        parts = [part.strip() for item in ignored for part in str(item).split(",")]
        if not parts:
            return self
        for part in parts:
            if not part.isdecimal() or not self.first_index <= int(part) <= self.indices.max():
                raise DataError(f"{self.labels.origin} has no feature with the index {part!r}.")
        return replace(self, values=self.values * ~np.isin(self.indices, list(map(int, parts))))

    def matrix(self, first_index: int, at_least: int = 1) -> Matrix:
        """Dense where at least half of the entries are given, and sparse otherwise."""
        columns = self.indices - first_index
        shape = self.labels.n, max(int(columns.max(initial=0)) + 1, at_least)
        if 2 * len(self.values) >= shape[0] * shape[1]:
            dense = np.zeros(shape)
            dense[self.rows, columns] = self.values
            return dense
        from scipy.sparse import csr_array

        return csr_array((self.values, (self.rows, columns)), shape=shape)


def is_libsvm(text: str) -> bool:
    """Whether most of the first lines that hold more than a label are in this format."""
    lines = (line.partition("#")[0].split(maxsplit=4)[:4] for line in text.split("\n"))
    longer = [" ".join(words) for words in lines if len(words) > 1][:50]
    matching = [line for line in longer if _LINE.fullmatch(line) and line.count(",") < 2]
    return 2 * len(matching) > len(longer)


def read_libsvm(text: str, origin: str) -> SparseRows:
    if "#" in text or "qid:" in text or "```" in text:
        text = re.sub(r"#.*|qid:\d+|```.*", "", text)
    whole = pa.array([text], pa.large_string())
    lines = pc.ascii_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
    used = np.flatnonzero(np.asarray(pc.binary_length(lines)))
    words = pc.ascii_split_whitespace(lines.take(used))
    labels = Table(origin, {LABEL: pc.list_element(words, 0)}, len(used), used + 1)
    unlabelled = np.asarray(pc.match_substring(labels.columns[LABEL], ":"))
    if unlabelled.any():
        raise DataError(f"{origin}, {labels.place(int(unlabelled.argmax()))} has no label.")

    counts = np.asarray(pc.list_value_length(words)) - 1
    rows = np.repeat(np.arange(len(used)), counts)
    pairs = words.flatten().take(np.arange(len(rows)) + rows + 1)

    def require(holds: Any, cause: str) -> None:
        if not np.all(holds):
            entry = int(np.argmin(holds))
            pair = pairs[entry].as_py()[:60]
            raise DataError(f"{origin}, {labels.place(rows[entry])}: {pair!r} {cause}.")

    try:
        indices, values = _split(pairs)
    except ValueError as error:
        is_pair = np.asarray(pc.match_substring_regex(pairs, f"^{_PAIR}$"))
        require(is_pair, "is not index:value, with a whole number and a number such as 0.5")
        raise DataError(f"{origin} is not in LIBSVM format: {error}") from error
    require(indices >= 0, "has a negative index")
    content = SparseRows(labels, rows, indices, values)
    fits = indices < MOST_COLUMNS + content.first_index
    require(fits, f"has an index past the limit of {MOST_COLUMNS:,} features")
    require(np.abs(values) <= LARGEST_VALUE, f"is missing, infinite or past {LARGEST_VALUE:g}")
    places = rows * (MOST_COLUMNS + 1) + indices
    if not (np.diff(places) > 0).all():
        is_first = np.zeros(len(places), dtype=bool)
        is_first[np.unique(places, return_index=True)[1]] = True
        require(is_first, "repeats an index of its line")
    labels.notes.append(f"LIBSVM format, with features numbered from {content.first_index}.")
    return content


def _split(pairs: Column) -> tuple[Indices, Vector]:
    halves = pc.split_pattern(pairs, ":", max_splits=1)
    indices, values = pc.list_element(halves, 0), pc.list_element(halves, 1)
    return np.asarray(indices.cast(pa.int64())), np.asarray(values.cast(pa.float64()))
