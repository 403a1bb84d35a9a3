"""The one program behind every built-in formulation, and a candidate answer to it.

    minimise ½‖β‖² + Σ uᵢ max(0, 1 − yᵢf(xᵢ))            f(x) = β·x + β₀
    maximise Σαᵢ − ½‖Σ αᵢyᵢxᵢ‖²   over 0 ≤ αᵢ ≤ uᵢ,  Σαᵢyᵢ = 0

uᵢ = Cwᵢ, and is infinite for the hard margin.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Indices, Vector
from .spaces import Gram, Rows


class Point(NamedTuple):
    """`beta` is empty with a kernel, where α alone describes the hyperplane."""

    beta: Vector
    intercept: float
    alpha: Vector


NO_BETA = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Program:
    """A working set is a program too: rows left out keep their α, and act as constants.

    `held` is their Σαᵢyᵢxᵢ (with a kernel: its score at each row that is left), and
    `held_balance` their Σαᵢyᵢ.
    """

    space: Rows | Gram
    signs: Vector
    upper: Vector
    fit_intercept: bool
    held: Vector | float = 0.0
    held_balance: float = 0.0
    # C and the weights, for exact arithmetic: `upper` is their rounded product.
    factors: tuple[float, Vector] | None = None

    @property
    def n(self) -> int:
        return len(self.signs)

    @property
    def is_hard(self) -> bool:
        return bool(self.upper[0] == np.inf)

    def origin(self) -> Point:
        beta = np.zeros(self.space.d) if isinstance(self.space, Rows) else NO_BETA
        return Point(beta, 0.0, np.zeros(self.n))

    def scores(self, point: Point) -> Vector:
        """β·xᵢ for every row, in a new array."""
        if isinstance(self.space, Rows):
            return self.space.dot(point.beta)
        return self.space.apply(point.alpha * self.signs) + self.held

    def free_rows(self, alpha: Vector) -> Indices:
        return np.flatnonzero((alpha > 0) & (alpha < self.upper))

    def intercept_shift(self, beta: Vector) -> float:
        """What centring added to the intercept: subtract it for the user's units."""
        centre = self.space.centre if isinstance(self.space, Rows) else None
        return 0.0 if centre is None else float(centre @ beta)
