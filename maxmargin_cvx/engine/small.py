"""The methods that run in plain NumPy, on problems small enough to hold as a dense matrix."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.linalg import lapack

from ..arrays import Vector, to_dense
from ..program import NO_BETA, Point, Program
from ..proof import refine
from ..spaces import Gram, Rows
from .interior_point import interior_point
from .step import Step

REFINEMENT_WORK = 10**9


def by_refinement(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    """A warm start whose active set is right, or nearly so, needs only its linear solve."""
    assert start is not None
    point, settled = refine(program, start, rounds=3)
    yield Step(lambda: point, settled)


def by_interior_point(program: Program, start: Point | None, tol: float) -> Iterator[Step]:
    """Wide rows and kernels enter as a square root of their Gram matrix."""
    space, rows = program.space, np.flatnonzero(program.upper)
    explicit = isinstance(space, Rows) and space.d <= len(rows)
    if isinstance(space, Rows):
        X = (space.X if len(rows) == space.n else space.X[rows]).astype(np.float64, copy=False)
        matrix = to_dense(X if explicit else X @ X.T)
    else:
        matrix = space.take(rows).whole()
    features = matrix if explicit else square_root(matrix)
    signs, upper = program.signs[rows], program.upper[rows]

    def in_full(point: Point) -> Point:
        alpha = np.zeros(program.n)
        alpha[rows] = point.alpha
        if not isinstance(space, Rows):
            return Point(NO_BETA, point.intercept, alpha)
        beta = point.beta if explicit else space.combine(alpha * program.signs)
        return Point(beta, point.intercept, alpha)

    # A refinement can cost twenty steps, so a large problem gets few.
    refinements = max(REFINEMENT_WORK // (len(rows) * features.shape[1] ** 2), 3)
    for point, gap, promising in interior_point(features, signs, upper, program.fit_intercept):
        if promising and gap < 1e-2 and refinements:
            refinements -= 1
            if not explicit:
                # The Gram matrix is at hand and quick, but has half the digits of the rows.
                stored = Program(Gram.stored(matrix), signs, upper, program.fit_intercept)
                refined, settled = refine(stored, point._replace(beta=NO_BETA), rounds=4)
                if settled:
                    yield Step(partial(in_full, refined), True, gap)
            refined, settled = refine(program, in_full(point), rounds=4)
            if settled:
                yield Step(partial(Point, *refined), True, gap)
            promising = gap < 1e-9
        yield Step(partial(in_full, point), promising, gap)
    if not refinements:
        yield Step(partial(Point, *refine(program, in_full(point), rounds=4)[0]), True, gap)


def square_root(K: Vector) -> Vector:
    """Features F with FFᵀ = K, as few as K's rank."""
    factor, order, rank, _ = lapack.dpstrf(K, lower=True)
    features = np.zeros((len(K), max(rank, 1)))
    features[order - 1, :rank] = np.tril(factor)[:, :rank]
    return features
