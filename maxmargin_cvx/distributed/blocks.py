"""Dask collections as lists of row blocks, and the two ways to run a function over them."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from ..arrays import is_lazy
from ..errors import DataError

Result = TypeVar("Result")
# One function for all blocks, or one for each.
Job: TypeAlias = Callable[..., Result] | list[Callable[..., Result]]


class Blocks(NamedTuple):
    """Delayed row blocks. A data frame does not know their `lengths` until it is read."""

    parts: Sequence[Any]
    lengths: tuple[int, ...] | None

    @classmethod
    def of(cls, collection: Any) -> "Blocks":
        # Unoptimised, X and y keep sharing the tasks that read their common source.
        if not isinstance(collection, da.Array):
            return cls(collection.to_delayed(optimize_graph=False), None)
        if collection.ndim == 0:
            raise DataError("A Dask array of rows was expected, but this one is a single number.")
        if any(count > 1 for count in collection.numblocks[1:]):
            collection = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
        lengths = None if np.isnan(collection.shape[0]) else collection.chunks[0]
        return cls(list(collection.to_delayed(optimize_graph=False).ravel()), lengths)

    def measured(self) -> tuple[int, ...]:
        return tuple(each_block(len, self.parts)) if self.lengths is None else self.lengths


def beside(rows: Blocks, values: Any, name: str) -> Blocks:
    """One value per row, in memory or not, cut into the same blocks as the rows."""
    if is_lazy(values):
        own = Blocks.of(values)
        # Parts of unknown length are taken to come from one data frame. The survey checks it.
        if own.lengths == rows.lengths and len(own.parts) == len(rows.parts):
            return own
        values = values.to_dask_array(lengths=True) if hasattr(values, "to_dask_array") else values
        if np.isnan(values.shape[0]):
            values = values.copy().compute_chunk_sizes()
    else:
        values = np.asarray(values)
    lengths = rows.measured()
    if values.shape[:1] != (sum(lengths),):
        raise DataError(
            f"X has {sum(lengths)} rows, but {name} has the shape {values.shape}: "
            "the lengths differ."
        )
    if isinstance(values, da.Array):
        return Blocks.of(values.rechunk({0: lengths}))
    return Blocks.of(da.from_array(values, (lengths, *values.shape[1:]), name=False))


def each_block(job: Job[Result], *columns: Sequence[Any]) -> list[Result]:
    """One full pass of `job(*a part of each column)`, on the active scheduler."""
    graph, name = _mapped(job, columns)
    return list(
        dask.compute(*(Delayed((name, i), graph, layer=name) for i in range(len(columns[0]))))
    )


def lazy_vector(
    job: Job[Any], lengths: Sequence[float], dtype: Any, *columns: Sequence[Any]
) -> Any:
    """A Dask array with one value per row, computed when it is asked for."""
    return da.Array(*_mapped(job, columns), (tuple(lengths),), dtype=dtype)


def _mapped(job: Job[Any], columns: Sequence[Sequence[Any]]) -> tuple[Any, str]:
    """A graph with one new layer, and its name. The parts of a column all share one graph.

    With a layer per block, as `delayed` would make, building the graph takes quadratic time.
    """
    name = f"maxmargin-{uuid.uuid4().hex}"
    jobs = job if isinstance(job, list) else [job] * len(columns[0])
    rows = enumerate(zip(jobs, *columns, strict=True))
    layer = {(name, i): (own, *(part.key for part in parts)) for i, (own, *parts) in rows}
    return HighLevelGraph.from_collections(name, layer, [column[0] for column in columns]), name
