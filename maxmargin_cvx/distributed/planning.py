"""Which rows to gather next, judged on a sample of them."""

import math

import numpy as np

from ..arrays import Mask, Vector
from ..spaces import Rows
from .gathering import Groups, Plane, Selection

SAMPLE_ENTRIES = 1 << 20
WORKING_ENTRIES = 1 << 22
# Random cuts that make more cells, once the rows near the margin have proved too many.
CUTS = 10
# The number of cells can double with each plane, so the oldest planes are forgotten.
MOST_PLANES = 17


def sample_size(n: int, d: int) -> int:
    return max(min(SAMPLE_ENTRIES // d, n // 10), 10 * d + 1000)


class Planner:
    """A hyperplane fitted on m rows has its margins off by about √(d/m), so a few times that share
    of the rows is gathered. If they are too many, a random part of them comes first, and its
    answer narrows the band. Each answer that then proves wrong splits the cells further."""

    def __init__(self, sample: Groups, is_hard: bool) -> None:
        self.sample, self.rows, self.is_hard = sample, Rows(sample.X), is_hard
        self.n, d = float(sample.counts.sum()), self.rows.d
        self.limit = max(min(WORKING_ENTRIES // d, self.n / 3), 40 * d + 4000)
        self.share = 5 * math.sqrt(d / sample.drawn.sum())
        self.thinned_from = math.inf
        self.has_cuts = False

    def may_be_optimal(self, last: Selection, plane: Plane) -> bool:
        """No, if the sample already shows a cell to be split, or if rows were drawn by lot.

        A hard margin may do with a draw, where many rows tie on it: the others need no α.
        """
        shortfall = plane.shortfall(self.rows, self.sample.signs)
        if last.rates is not None:
            tied = np.count_nonzero(shortfall > -1e-9) > 2 * self.rows.d + 10
            return bool(self.is_hard and tied and shortfall.max() < 1e-9)
        near, cells = last.sort(self.rows, self.sample.signs)
        inside, outside = ~near & (shortfall > 1e-6), ~near & (shortfall < -1e-6)
        if self.is_hard:
            return not inside.any()
        return not np.isin(np.unique(cells[inside]), cells[outside]).any()

    def next(self, last: Selection, plane: Plane) -> Selection:
        """`plane` is the answer on the rows of `last`."""
        shortfall = plane.shortfall(self.rows, self.sample.signs)
        if last.rates is None:
            self.share *= 2
        fresh = Selection(self.is_hard, (plane._replace(band=self._band(shortfall, self.share)),))
        size = self._size(fresh)
        narrowing = last.rates is not None and size < 0.7 * self.thinned_from
        if size > self.limit and (narrowing or self.is_hard):
            self.thinned_from = size
            return self._thinned(fresh)

        planes = [*(last.planes if last.rates is None else ()), *fresh.planes]
        if size > self.limit:
            planes[-1] = plane._replace(band=self._band(shortfall, self.limit / 2 / self.n))
            planes = planes if self.has_cuts else self._random_cuts() + planes
            self.has_cuts = True
        planes = planes[-MOST_PLANES:]
        # Earlier planes keep their near rows while there is room, so no miss can come again.
        for position, old in enumerate(planes):
            if self._size(Selection(self.is_hard, tuple(planes))) <= 1.5 * self.limit:
                break
            planes[position] = old._replace(band=None)
        return Selection(self.is_hard, tuple(planes))

    def _thinned(self, whole: Selection) -> Selection:
        near, sample = self._near(whole), self.sample
        near_share = float(sample.counts[near].sum()) / self.n
        self.share = 5 * near_share * math.sqrt(self.rows.d / self.limit)
        totals = np.bincount(sample.signs[near] > 0, sample.weights[near], 2)
        low, high = self.limit / 2 / np.maximum(totals, 1e-3 * totals.sum())
        return Selection(self.is_hard, whole.planes, (low, high))

    def _band(self, shortfall: Vector, share: float) -> float:
        """The distance from the margin within which this share of all rows lies."""
        share = max(share, (20 * self.rows.d + 2000) / self.n)
        if share >= 1:
            return math.inf
        distances = np.maximum(-shortfall, 0) if self.is_hard else np.abs(shortfall)
        order = np.argsort(distances)
        shares = np.cumsum(self.sample.counts[order]) / self.n
        # Below the sample's resolution, rows are taken to lie evenly about the margin.
        place = max(int(np.searchsorted(shares, share)), 5 * self.rows.d + 100)
        place = min(place, len(order) - 1)
        return max(float(distances[order[place]] * min(share / shares[place], 1)), 1e-9)

    def _near(self, selection: Selection) -> Mask:
        return selection.sort(self.rows, self.sample.signs)[0]

    def _size(self, selection: Selection) -> float:
        """The distinct near rows. Only a row that the sample holds once stands for unseen ones."""
        stands_for = np.where(self.sample.drawn > 1, 1, self.sample.counts)
        return float(stands_for[self._near(selection)].sum())

    def _random_cuts(self) -> list[Plane]:
        X = self.sample.X
        spread = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
        # So long that the side of the margin is the side of the cut itself.
        directions = 1e6 * np.random.default_rng(0).standard_normal((CUTS, self.rows.d)) / spread
        return [Plane(beta, -float(np.median(X @ beta))) for beta in directions]
