"""The training rows of a problem as vectors: their own columns, or a kernel's features."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Indices, Vector, to_dense
from ..errors import DataError
from ..formulations import Problem
from ..spaces import Gram, Rows

if TYPE_CHECKING:
    from ..solution import Solution


def problem_of(solution: Solution, job: str) -> Problem:
    """The problem behind a solution, for a job that cannot do without its rows."""
    if solution.problem is None:
        raise DataError(
            f"{job} needs the training rows, and a solution from a file or from SVC has none. "
            "Use solve(problem) to get one that keeps them."
        )
    solution.problem.data.require_in_memory(job)
    return solution.problem


def centred_gram(problem: Problem, rows: Indices) -> Vector:
    """The inner products of these few rows, measured from their mean."""
    if problem.kernel is not None:
        gram = _gram(problem).take(rows).whole()
    else:
        X = problem.data.X[rows].astype(np.float64)
        # Rows far from the origin would lose their differences in the product.
        X = X - X[0] if isinstance(X, np.ndarray) else X
        gram = to_dense(X @ X.T)
    means = gram.mean(axis=0)
    return np.asarray(gram - means - means[:, None] + means.mean())


def products(problem: Problem, rows: Indices, others: Indices, weights: Vector) -> Vector:
    """The inner product of each of `rows` with the vector Σ weightⱼ·(row `others[j]`)."""
    if problem.kernel is not None:
        gram = _gram(problem)
        return gram.take(rows).expand(gram.take(others), weights)
    X = problem.data.X
    return Rows(X).dot(Rows(X[others]).combine(weights))[rows]


def _gram(problem: Problem) -> Gram:
    space = problem.program.space
    assert isinstance(space, Gram)
    return space
