"""A solution whose per-row results stay with the rows, as Dask arrays."""

from __future__ import annotations

from dataclasses import fields
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import dask
import dask.array as da
import numpy as np

from ..arrays import Indices, is_lazy, read_only
from ..frozen import Frozen
from ..solution import Solution

if TYPE_CHECKING:
    import pandas as pd

# Past this many rows, a saved model holds the hyperplane and its certificate alone.
MOST_SAVED_ROWS = 10_000_000
PER_ROW = ("alpha", "upper", "signs", "functional_margins")


class PartitionedSolution(Solution):
    """`support` and `at_bound` each take a pass when first read, and come back as NumPy arrays."""

    @cached_property
    def support(self) -> Indices:
        return read_only(da.flatnonzero(self.alpha > 0).compute())

    @cached_property
    def at_bound(self) -> Indices:
        return read_only(da.flatnonzero((self.alpha > 0) & (self.alpha >= self.upper)).compute())

    @property
    def geometric_margin(self) -> float:
        return float(da.where(self.upper > 0, self.geometric_margins, np.inf).min().compute())

    def compute(self) -> Solution:
        """The same solution with its per-row results in memory, and without its problem."""
        arrays, multipliers = dask.compute(
            {name: getattr(self, name) for name in PER_ROW}, dict(self.multipliers)
        )
        return self._holding(arrays, multipliers)

    def to_frame(self) -> pd.DataFrame:
        return self.compute().to_frame()

    def save(self, path: str | PathLike[str]) -> None:
        if self.counts.rows <= MOST_SAVED_ROWS:
            self.compute().save(path)
            return
        multipliers = {k: np.zeros(0) if is_lazy(v) else v for k, v in self.multipliers.items()}
        self._holding(dict.fromkeys(PER_ROW, np.zeros(0)), multipliers).save(path)

    def _holding(self, arrays: dict[str, np.ndarray], multipliers: dict[str, Any]) -> Solution:
        values = {field.name: getattr(self, field.name) for field in fields(Solution)}
        values |= {name: read_only(array) for name, array in arrays.items()}
        values.update(multipliers=Frozen(multipliers), problem=None)
        return Solution(**values)
