"""The pass that chooses the working set, and the weighted rows that it sends back.

Rows near the margin travel themselves. The others are sorted into cells by their side of each
hyperplane tried so far, and a cell travels as one row: its mean, with its total weight. The hinge
of a mean is at most the mean of the hinges, with equality if all are on one side. So the working
set is an ordinary weighted problem, and its answer is the whole one's unless it splits a cell.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from ..arrays import Indices, Mask, Vector, to_dense
from ..spaces import Rows
from .rows import Block

Keys = NDArray[np.uint64]


class Plane(NamedTuple):
    """Rows within `band` of its margin are near it. With no band it only parts the cells."""

    beta: Vector
    intercept: float
    band: float | None = None

    def shortfall(self, rows: Rows, signs: Vector) -> Vector:
        shortfall = rows.dot(self.beta)
        shortfall += self.intercept
        shortfall *= signs
        return np.subtract(1.0, shortfall, out=shortfall)


@dataclass(frozen=True, eq=False)
class Selection:
    """With `rates`, a near row is drawn with the chance rate × weight, by class, and stands for
    the others. For the hard margin every row inside the margin is near, and no cell travels."""

    is_hard: bool
    planes: tuple[Plane, ...] = ()
    rates: tuple[float, float] | None = None
    # However light a row is, it is drawn this often, so that a sample shows how many there are.
    least_chance: float = 0.0

    def sort(self, rows: Rows, signs: Vector) -> tuple[Mask, Keys]:
        """The near rows, and each row's cell: a bit for its class, and one for each plane."""
        near, cells = np.full(rows.n, not self.planes), (signs > 0).astype(np.uint64)
        for plane in self.planes:
            shortfall = plane.shortfall(rows, signs)
            cells += cells
            cells += shortfall > 0
            if plane.band is not None:
                near |= (shortfall >= -plane.band) & (self.is_hard or shortfall <= plane.band)
        return near, cells


def row_keys(X: Vector, signs: Vector) -> Keys:
    """A hash, so that equal rows travel as one. A collision could only fail the certificate."""
    bits = np.column_stack([X, signs]).view(np.uint64)
    # Whole numbers differ only in their high bits, which a product alone would lose.
    bits ^= bits >> np.uint64(32)
    bits *= np.random.default_rng(0).integers(1 << 63, size=bits.shape[1], dtype=np.uint64) | 1
    bits ^= bits >> np.uint64(29)
    return np.asarray(bits.sum(axis=1))


class Groups(NamedTuple):
    """Rows that stand for several. `weights` sums their upper bounds, or their number if those are
    infinite; `counts` estimates that number, and `drawn` is how many were actually seen."""

    keys: Keys
    X: Vector
    signs: Vector
    weights: Vector
    counts: Vector
    drawn: Vector
    positions: Indices

    @classmethod
    def joined(cls, parts: list[Groups]) -> Groups:
        return cls(*map(np.concatenate, zip(*parts, strict=True))).merged()

    def merged(self) -> Groups:
        """One row per key: the weighted mean, measured from the first so that equal rows stay."""
        keys, first, group = np.unique(self.keys, return_index=True, return_inverse=True)
        if len(keys) == len(self.keys):
            return self
        weights, counts, drawn = (
            _sums(group, values, len(keys)) for values in (self.weights, self.counts, self.drawn)
        )
        X, later = self.X[first], np.flatnonzero(first[group] != np.arange(len(group)))
        shares = self.weights[later] / weights[group[later]]
        np.add.at(X, group[later], shares[:, None] * (self.X[later] - X[group[later]]))
        return Groups(keys, X, self.signs[first], weights, counts, drawn, self.positions[first])


def gather(block: Block, selection: Selection) -> Groups:
    rows, signs = block.rows, block.program.signs
    weights = np.ones(rows.n) if selection.is_hard else block.program.upper
    near, cells = selection.sort(rows, signs)
    chosen = np.flatnonzero(near & (weights > 0))
    counts = np.ones(len(chosen))
    if selection.rates is not None:
        rates = np.where(signs[chosen] > 0, selection.rates[1], selection.rates[0])
        chances = np.clip(rates * weights[chosen], min(selection.least_chance, 1), 1)
        lucky = np.random.default_rng(block.start).random(len(chosen)) < chances
        chosen, counts = chosen[lucky], 1 / chances[lucky]
    X, own = to_dense(rows.take(chosen).X), signs[chosen]
    drawn, positions = np.ones(len(chosen)), block.start + chosen
    parts = [Groups(row_keys(X, own), X, own, weights[chosen] * counts, counts, drawn, positions)]
    if selection.planes and not selection.is_hard:
        parts.append(_cell_means(rows, weights * ~near, cells, len(selection.planes)))
    return Groups.joined(parts)


def _cell_means(rows: Rows, weights: Vector, cells: Keys, planes: int) -> Groups:
    if planes < 12:
        keys, cell = np.arange(2 << planes, dtype=np.uint64), cells.view(np.int64)
    else:
        keys, cell = np.unique(cells, return_inverse=True)
    totals = _sums(cell, weights, len(keys))
    members = csc_array((weights, cell, np.arange(rows.n + 1)), shape=(len(keys), rows.n))
    used = np.flatnonzero(totals)
    means = to_dense(members @ rows.X)[used] / totals[used, None]
    signs, none = np.where(keys[used] >> np.uint64(planes), 1.0, -1.0), np.zeros(len(used))
    return Groups(keys[used], means, signs, totals[used], none, none, none.astype(np.intp))


def _sums(groups: Indices, values: Vector, count: int) -> Vector:
    return np.asarray(np.bincount(groups, values, count), np.float64)
