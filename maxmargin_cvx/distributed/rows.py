"""A problem's blocks as the engine sees them: a small program each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import dask.array as da
import numpy as np

from ..arrays import Indices, Vector, to_dense
from ..data.containers import column_names, to_matrix
from ..formulations import Problem
from ..program import Program
from ..spaces import Rows
from .blocks import Blocks, each_block, lazy_vector, shared

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Block:
    """`start` is the position of its first row among all rows."""

    program: Program
    rows: Rows
    start: int


@dataclass(eq=False)
class PartitionedRows:
    """Runs `job(block, plan)` on every block, and counts the passes."""

    problem: Problem
    centre: Vector | None = None
    passes: int = field(default=0, init=False)

    def each(self, job: Callable[[Block, Any], Result], plan: Any) -> list[Result]:
        self.passes += 1
        return each_block(_run, *self._columns(job, plan))

    def lazy(self, job: Callable[[Block, Any], Vector], plan: Any) -> Any:
        """The job's value for every row, as a Dask array in the blocks of X."""
        return lazy_vector(_run, self.problem.data.X.lengths, np.float64, *self._columns(job, plan))

    def _columns(self, job: Callable[[Block, Any], Any], plan: Any) -> list[Sequence[Any]]:
        problem, matrix = self.problem, self.problem.data.X
        starts = np.cumsum([0, *matrix.lengths[:-1]])
        task = Task(job, plan, problem.C, problem.fit_intercept, self.centre)
        return [
            [shared(task)] * len(starts),
            Blocks.of(da.from_array(starts, chunks=1)).parts,
            matrix.parts,
            Blocks.of(problem.data.signs).parts,
            *([] if problem.weights is None else [Blocks.of(problem.weights).parts]),
        ]


@dataclass(frozen=True, eq=False)
class Task:
    """All that a worker is told for one pass."""

    job: Callable[[Block, Any], Any]
    plan: Any
    C: float
    fit_intercept: bool
    centre: Vector | None


def _run(task: Task, start: Indices, X: Any, signs: Vector, weights: Vector | None = None) -> Any:
    matrix = to_matrix(X, column_names(X))
    rows = Rows(matrix if task.centre is None else to_dense(matrix) - task.centre)
    upper = np.full(len(signs), task.C) if weights is None else task.C * weights
    program = Program(rows, signs, upper, task.fit_intercept)
    return task.job(Block(program, rows, int(start[0])), task.plan)
