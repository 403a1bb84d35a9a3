"""Which method runs, chosen by the structure of the data, and which follows if it stalls."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from ..arrays import Vector, to_dense
from ..program import NO_BETA, Point, Program
from ..proof import refine
from ..spaces import Rows
from ..watch import Watch
from .interior_point import interior_point


class Engine:
    def __init__(self, program: Program, tol: float, watch: Watch) -> None:
        self.program, self.tol, self.watch = program, tol, watch
        self.method = ""
        self.iterations = 0

    def candidates(self, start: Point | None) -> Iterator[Point]:
        """Points worth certifying, and the latest one when time runs out."""
        yield from self._interior_point()

    def _interior_point(self) -> Iterator[Point]:
        self.method = "interior point"
        program, space = self.program, self.program.space
        rows = np.flatnonzero(program.upper)
        explicit = isinstance(space, Rows) and space.d <= len(rows)
        if isinstance(space, Rows):
            X = space.X if len(rows) == space.n else space.X[rows]
            X = X.astype(np.float64, copy=False)
            features = to_dense(X) if explicit else _square_root(to_dense(X @ X.T))
        else:
            features = _square_root(space.take(rows).whole())
        signs, upper = program.signs[rows], program.upper[rows]
        point = program.origin()
        for step in interior_point(features, signs, upper, program.fit_intercept):
            self.iterations += 1
            self.watch.report(step.gap)
            if not (step.promising or self.watch.expired):
                continue
            alpha = np.zeros(program.n)
            alpha[rows] = step.point.alpha
            beta = step.point.beta
            if not explicit:
                beta = space.combine(alpha * program.signs) if isinstance(space, Rows) else NO_BETA
            point = Point(beta, step.point.intercept, alpha)
            if step.gap < 1e-2 and not self.watch.expired:
                refined, settled = refine(program, point, rounds=4)
                if settled:
                    yield refined
                elif step.gap > 1e-9:
                    continue
            yield point
        yield point


def _square_root(K: Vector) -> Vector:
    """Features F with FFᵀ = K, as few as K's rank."""
    factor, order, rank, _ = lapack.dpstrf(K, lower=True)
    features = np.zeros((len(K), max(rank, 1)))
    features[order - 1, :rank] = np.tril(factor)[:, :rank]
    return features
