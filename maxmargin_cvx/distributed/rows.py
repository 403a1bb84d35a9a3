"""A problem's blocks as the engine sees them: a small program each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Matrix, Vector
from ..data.containers import column_names, to_matrix
from ..formulations import Problem
from ..program import Program
from ..spaces import Rows
from .blocks import Blocks, each_block, lazy_vector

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
        return each_block(self._jobs(job, plan), *self._columns())

    def lazy(self, job: Callable[[Block, Any], Vector], plan: Any) -> Any:
        """The job's value for every row, as a Dask array in the blocks of X."""
        lengths = self.problem.data.X.lengths
        return lazy_vector(self._jobs(job, plan), lengths, np.float64, *self._columns())

    def _jobs(self, job: Callable[[Block, Any], Any], plan: Any) -> list[Callable[..., Any]]:
        """The plan is small, and rides with each task. As a shared dependency it would pull
        tasks to the worker that holds it, away from their rows."""
        problem = self.problem
        settings = job, plan, problem.C, problem.fit_intercept, self.centre
        starts = accumulate(problem.data.X.lengths[:-1], initial=0)
        return [BlockJob(*settings, start) for start in starts]

    def _columns(self) -> list[Sequence[Any]]:
        data, weights = self.problem.data, self.problem.weights
        per_row = [data.signs] if weights is None else [data.signs, weights]
        return [data.X.parts, *(Blocks.of(values).parts for values in per_row)]


@dataclass(frozen=True, eq=False)
class BlockJob:
    """All that a worker is told about one block in one pass."""

    job: Callable[[Block, Any], Any]
    plan: Any
    C: float
    fit_intercept: bool
    centre: Vector | None
    start: int

    def __call__(self, X: Any, signs: Vector, weights: Vector | None = None) -> Any:
        matrix = to_matrix(X, column_names(X))
        rows = Rows(matrix if self.centre is None else _centred(matrix, self.centre))
        upper = np.full(len(signs), self.C) if weights is None else self.C * weights
        program = Program(rows, signs, upper, self.fit_intercept)
        return self.job(Block(program, rows, self.start), self.plan)


def _centred(matrix: Matrix, centre: Vector) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix - centre
    # Only far-off columns have a centre, so the others stay sparse.
    return matrix - csr_array(np.ones((matrix.shape[0], 1))) @ csr_array(centre[None])
