"""The program in units that suit a general solver, and the way back.

With rows (x − centre)/s and bounds s²u, the problem is the same: β becomes sβ and α becomes s²α.
s is a power of two, so that scaling rounds nothing.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Indices, Matrix, Vector
from ..engine.small import square_root
from ..formulations.dual import whole_kernel
from ..program import NO_BETA, Point, Program
from ..spaces import Gram, Rows

# Past these values of C·radius², and of its sum over the rows, solvers lose their way. The active
# set has usually stopped changing by then, so it can be found at a moderate C.
LARGE_C = 1e6
SMALL_TOTAL = 1e-2


def moderating_factor(upper: Vector, radius: float) -> float:
    """What brings an extreme C to the nearest moderate one; otherwise 1."""
    largest, total = float(upper.max()) * radius**2, float(upper.sum()) * radius**2
    return max(SMALL_TOTAL / total, 1.0) * min(LARGE_C / largest, 1.0)


@dataclass(frozen=True, eq=False)
class Centred:
    """The rows that have weight, near the origin. With a kernel, `matrix` is K on those rows.

    `centre` is what was subtracted from each row or, with a kernel, each row's mean of K.
    """

    source: Program
    rows: Indices
    matrix: Matrix
    centre: Vector | None

    @classmethod
    def of(cls, program: Program, move: bool) -> Centred:
        space, rows = program.space, np.flatnonzero(program.upper)
        move = move and program.fit_intercept
        if isinstance(space, Gram):
            K = whole_kernel(space.take(rows))
            if not move:
                return cls(program, rows, K, None)
            means = K.mean(axis=0)
            return cls(program, rows, K - (means[:, None] + means) + means.mean(), means)
        X = (space.X if len(rows) == space.n else space.X[rows]).astype(np.float64, copy=False)
        if not move or space.is_sparse:
            return cls(program, rows, X, None)
        # A column that is mostly zeros stays as it is: the solvers make use of the zeros.
        means = X.mean(axis=0)
        centre = np.where(np.abs(means) > X.std(axis=0), means, 0.0)
        return cls(program, rows, X - centre, centre)

    @property
    def has_kernel(self) -> bool:
        return isinstance(self.source.space, Gram)

    @cached_property
    def radius(self) -> float:
        """The root-mean-square length of a row."""
        if self.has_kernel:
            return math.sqrt(np.abs(self.matrix.diagonal()).mean()) or 1.0
        return Rows(self.matrix).radius

    @property
    def typical_entry(self) -> float:
        """The root-mean-square entry: 1 for standardised columns, which suit solvers best."""
        if self.has_kernel:
            return self.radius
        return self.radius / math.sqrt(max(self.matrix.size / len(self.rows), 1))

    @cached_property
    def features(self) -> Vector:
        """Rows F with FFᵀ = K, for a solver that would otherwise factor K poorly."""
        return square_root(self.matrix)


class Conditioned:
    """`program` is what the backend sees. Its C is the true one times `C_factor`."""

    def __init__(self, centred: Centred, scale: float, C_factor: float, factored: bool) -> None:
        self.centred, self.C_factor = centred, C_factor
        self.scale = scale = 2.0 ** round(math.log2(scale))
        source, rows = centred.source, centred.rows
        space: Rows | Gram
        if not centred.has_kernel:
            space = Rows(centred.matrix / scale)
        elif factored:
            space = Rows(centred.features / scale)
        else:
            space = Gram.stored(centred.matrix / scale**2)
        upper = source.upper[rows] * (C_factor * scale**2)
        self.program = Program(space, source.signs[rows], upper, source.fit_intercept)

    def restore(self, point: Point) -> Point:
        """A point of `program` in the source's units, still for the C that the backend saw."""
        centred, centre = self.centred, self.centred.centre
        alpha = np.zeros(centred.source.n)
        alpha[centred.rows] = kept = point.alpha / self.scale**2
        beta = NO_BETA if centred.has_kernel else point.beta / self.scale
        if centre is None:
            return Point(beta, point.intercept, alpha)
        shift = centre @ (kept * self.program.signs if centred.has_kernel else beta)
        return Point(beta, point.intercept - float(shift), alpha)
