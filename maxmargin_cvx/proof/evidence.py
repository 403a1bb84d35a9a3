"""The sums and extremes over the rows from which a certificate is made.

Each of them can be taken block by block, so the rows may be anywhere.
"""

from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Vector
from ..program import NO_BETA, Point, Program
from ..spaces import Gram, Rows

# Rows are summed in blocks whose temporaries stay in the processor's cache.
BLOCK_ROWS = 1 << 14


class Totals(NamedTuple):
    """Σαᵢ, Σαᵢyᵢ, Σαᵢyᵢxᵢ (empty with a kernel), ‖β‖², and the range of the scores β·xᵢ."""

    alpha: float
    balance: float
    pull: Vector
    squared_norm: float
    lowest: float
    highest: float
    any_free: bool


class Shortfalls(NamedTuple):
    """With hᵢ = 1 − yᵢf(xᵢ): Σuᵢ max(0, hᵢ) and Σαᵢhᵢ; the largest hᵢ where αᵢ < uᵢ, and the
    largest −hᵢ where αᵢ > 0."""

    loss: float
    priced: float
    under: float
    over: float


class Evidence(Protocol):
    """The rows under one α. A `lift` scales the whole hyperplane."""

    @property
    def alpha(self) -> Vector: ...
    @property
    def is_hard(self) -> bool: ...
    @property
    def fit_intercept(self) -> bool: ...
    @property
    def radius(self) -> float: ...
    @property
    def largest_upper(self) -> float: ...
    def totals(self, beta: Vector) -> Totals: ...
    def intercept_limits(self, beta: Vector) -> tuple[float, float]: ...
    def shortfalls(self, beta: Vector, intercept: float, lift: float) -> Shortfalls: ...
    def magnitude(self) -> Vector: ...
    def margins(self, beta: Vector, intercept: float, lift: float) -> Vector: ...


class InMemory:
    """The evidence of a program's own rows, with α put within its bounds."""

    def __init__(self, program: Program, alpha: Vector) -> None:
        self.program, self.radius = program, program.space.radius
        self.is_hard, self.fit_intercept = program.is_hard, program.fit_intercept
        self.alpha: Vector = np.minimum(alpha, program.upper)
        np.maximum(self.alpha, 0.0, out=self.alpha)
        if isinstance(program.space, Gram):
            self.radius = program.space.radius_of_support(self.alpha)
        self._scored: tuple[Vector, Vector] | None = None

    @cached_property
    def largest_upper(self) -> float:
        return float(self.program.upper.max())

    def totals(self, beta: Vector) -> Totals:
        space, alpha, scores = self.program.space, self.alpha, self._scores(beta)
        signed = alpha * self.program.signs
        return Totals(
            float(alpha.sum()),
            float(signed.sum()),
            space.combine(signed) if isinstance(space, Rows) else NO_BETA,
            float(beta @ beta if isinstance(space, Rows) else signed @ scores),
            float(scores.min()),
            float(scores.max()),
            bool(((alpha > 0) & (alpha < self.program.upper)).any()),
        )

    def intercept_limits(self, beta: Vector) -> tuple[float, float]:
        lows, highs = intercept_ends(self.program, self.alpha, self._scores(beta))
        return float(lows.max()), float(highs.min())

    def shortfalls(self, beta: Vector, intercept: float, lift: float) -> Shortfalls:
        program, scores = self.program, self._scores(beta)
        loss = priced = under = over = 0.0
        for start in range(0, program.n, BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            alpha, upper = self.alpha[block], program.upper[block]
            margins = (scores[block] + intercept) * program.signs[block]
            shortfall = 1 - (margins if lift == 1 else lift * margins)
            if not self.is_hard:
                loss += float(upper @ np.maximum(shortfall, 0.0))
            priced += float(alpha @ shortfall)
            under = max(under, float((shortfall * (alpha < upper)).max()))
            over = max(over, -float((shortfall * (alpha > 0)).min()))
        return Shortfalls(loss, priced, under, over)

    def magnitude(self) -> Vector:
        """Σαᵢ|xᵢ|."""
        assert isinstance(self.program.space, Rows)
        return self.program.space.magnitude(self.alpha)

    def margins(self, beta: Vector, intercept: float, lift: float) -> Vector:
        """yᵢf(xᵢ), in the memory that held the scores."""
        margins, self._scored = self._scores(beta), None
        margins += intercept
        margins *= self.program.signs
        return margins if lift == 1 else np.multiply(margins, lift, out=margins)

    def _scores(self, beta: Vector) -> Vector:
        if self._scored is None or self._scored[0] is not beta:
            self._scored = beta, self.program.scores(Point(beta, 0.0, self.alpha))
        return self._scored[1]


def intercept_ends(program: Program, alpha: Vector, scores: Vector) -> tuple[Vector, Vector]:
    """The lower and the upper limit that each row's complementarity sets on β₀."""
    on_margin = program.signs - scores
    positive, can_rise, can_fall = program.signs > 0, alpha < program.upper, alpha > 0
    return (
        np.where(np.where(positive, can_rise, can_fall), on_margin, -np.inf),
        np.where(np.where(positive, can_fall, can_rise), on_margin, np.inf),
    )
