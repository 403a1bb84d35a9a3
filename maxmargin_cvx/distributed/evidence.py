"""The certificate's sums, taken block by block where the rows are."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Indices, Vector, to_dense
from ..counts import Counts, count_rows
from ..program import Point, Program
from ..proof.evidence import InMemory, Shortfalls, Totals
from ..spaces import Rows
from .gathering import Groups, Keys, Plane, Selection, row_keys
from .rows import Block, PartitionedRows

Multipliers = Callable[[Block], Vector]


def multipliers_of(groups: Groups, selection: Selection, point: Point) -> Multipliers:
    """The working set's α as a small rule that gives any block its own."""
    if selection.is_hard:
        support = np.flatnonzero(point.alpha)
        return partial(_at_positions, groups.positions[support], point.alpha[support])
    plane = Plane(point.beta, point.intercept)
    shortfall, shares = plane.shortfall(Rows(groups.X), groups.signs), point.alpha / groups.weights
    listed = np.flatnonzero((shares != (shortfall > 0)) | (np.abs(shortfall) <= 1e-9))
    listed = listed[np.argsort(groups.keys[listed])]
    band = 2 * np.abs(shortfall[listed]).max(initial=0) + 1e-9
    return partial(_by_side, plane, band, selection, groups.keys[listed], shares[listed])


def _at_positions(positions: Indices, values: Vector, block: Block) -> Vector:
    alpha = np.zeros(block.rows.n)
    here = (positions >= block.start) & (positions < block.start + block.rows.n)
    alpha[positions[here] - block.start] = values[here]
    return alpha


def _by_side(
    plane: Plane, band: float, selection: Selection, keys: Keys, shares: Vector, block: Block
) -> Vector:
    """0 outside the margin and uᵢ inside it, except in the groups with these keys.

    Those lie within `band` of the margin, and their rows share the group's α by weight.
    """
    signs, upper = block.program.signs, block.program.upper
    shortfall = plane.shortfall(block.rows, signs)
    alpha, tied = upper * (shortfall > 0), np.flatnonzero(np.abs(shortfall) <= band)
    if len(tied) and len(keys):
        # Sorted among all the block's rows, as in gathering, so that rounding agrees.
        near, cells = selection.sort(block.rows, signs)
        own = np.where(near[tied], row_keys(to_dense(block.rows.X[tied]), signs[tied]), cells[tied])
        places = np.minimum(np.searchsorted(keys, own), len(keys) - 1)
        found = keys[places] == own
        alpha[tied[found]] = shares[places[found]] * upper[tied[found]]
    return alpha


class Question(NamedTuple):
    multipliers: Multipliers
    beta: Vector
    intercept: float
    lift: float


class Answer(NamedTuple):
    totals: Totals
    limits: tuple[float, float]
    shortfalls: Shortfalls
    largest_upper: float
    counts: Counts


class Partitioned:
    """One pass answers all that the certificate usually asks, and the answer is kept."""

    def __init__(
        self, rows: PartitionedRows, multipliers: Multipliers, working: Program, plane: Plane
    ) -> None:
        self.rows, self.multipliers = rows, multipliers
        self.is_hard, self.fit_intercept = working.is_hard, working.fit_intercept
        self.radius = working.space.radius
        self._asked = Question(multipliers, plane.beta, plane.intercept, 1)
        self._answers = rows.each(_answer, self._asked)
        self.largest_upper = max(answer.largest_upper for answer in self._answers)

    @property
    def alpha(self) -> Any:
        return self.rows.lazy(_alpha, self.multipliers)

    @property
    def counts(self) -> Counts:
        return Counts(*map(sum, zip(*(answer.counts for answer in self._answers), strict=True)))

    def totals(self, beta: Vector) -> Totals:
        parts = [answer.totals for answer in self._ask(beta=beta)]
        return Totals(
            sum(part.alpha for part in parts),
            sum(part.balance for part in parts),
            np.sum([part.pull for part in parts], axis=0),
            float(beta @ beta),
            min(part.lowest for part in parts),
            max(part.highest for part in parts),
            any(part.any_free for part in parts),
        )

    def intercept_limits(self, beta: Vector) -> tuple[float, float]:
        lows, highs = zip(*(answer.limits for answer in self._ask(beta=beta)), strict=True)
        return max(lows), min(highs)

    def shortfalls(self, beta: Vector, intercept: float, lift: float) -> Shortfalls:
        answers = self._ask(beta=beta, intercept=intercept, lift=lift)
        loss, priced, under, over = zip(*(answer.shortfalls for answer in answers), strict=True)
        return Shortfalls(sum(loss), sum(priced), max(under), max(over))

    def magnitude(self) -> Vector:
        return np.asarray(np.sum(self.rows.each(_magnitude, self.multipliers), axis=0))

    def margins(self, beta: Vector, intercept: float, lift: float) -> Any:
        return self.rows.lazy(_margins, Question(self.multipliers, beta, intercept, lift))

    def _ask(self, **changes: Any) -> list[Answer]:
        asked = self._asked._asdict()
        if not all(np.array_equal(asked[name], value) for name, value in changes.items()):
            self._asked = self._asked._replace(**changes)
            self._answers = self.rows.each(_answer, self._asked)
        return self._answers


def _answer(block: Block, question: Question) -> Answer:
    multipliers, beta, intercept, lift = question
    program = block.program
    rows = InMemory(program, multipliers(block))
    totals = rows.totals(beta)
    limits = (-np.inf, np.inf) if totals.any_free else rows.intercept_limits(beta)
    shortfalls = rows.shortfalls(beta, intercept, lift)
    margins = rows.margins(beta, intercept, lift)
    counts = count_rows(rows.alpha, program.upper, program.signs, margins)
    return Answer(totals, limits, shortfalls, rows.largest_upper, counts)


def _alpha(block: Block, multipliers: Multipliers) -> Vector:
    return InMemory(block.program, multipliers(block)).alpha


def _magnitude(block: Block, multipliers: Multipliers) -> Vector:
    return block.rows.magnitude(multipliers(block))


def _margins(block: Block, question: Question) -> Vector:
    _, beta, intercept, lift = question
    return InMemory(block.program, np.zeros(block.program.n)).margins(beta, intercept, lift)
