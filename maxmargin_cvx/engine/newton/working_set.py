"""Nested working sets: each keeps the rows of its parent that lie near the margin."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...arrays import EPSILON, Indices, Mask, Vector
from ...spaces import Rows
from ..row_access import Packed, pack
from . import loops


@dataclass(eq=False)
class WorkingSet:
    """`shortfall` is 1 − yᵢf(xᵢ). A `pinned` row once crossed the margin unseen, and stays in."""

    rows: Rows
    signs: Vector
    upper: Vector
    shares: Vector
    alpha: Vector
    shortfall: Vector
    pinned: Mask
    parent: WorkingSet | None = None
    positions: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    band: float = math.inf
    # Since this set was chosen: how far the margins have moved, and the rows that steps touched.
    drift: float = 0.0
    work: int = 0

    @cached_property
    def packed(self) -> Packed:
        return pack(self.rows)

    @cached_property
    def scratch(self) -> Indices:
        return np.empty(self.rows.n, np.intp)

    def measure(self, w: Vector) -> None:
        """Recompute the shortfalls for w = (β, β₀)."""
        self.shortfall = self.rows.dot(w[:-1])
        loops.to_shortfall(self.shortfall, w[-1], self.signs)

    def narrowed(self, band: float, least: int) -> WorkingSet:
        """The rows within `band` of the margin, if they are few enough to be worth a copy."""
        n = self.rows.n
        if n < 3 * least:
            return self
        near = np.empty(n, bool)
        for _ in range(30):
            count = loops.near_margin(
                self.alpha, self.upper, self.shortfall, self.pinned, band, near
            )
            if count >= least:
                break
            band = max(band * min(1.3 * least / max(count, 1), 30), 1e-9)
        if not 0 < count <= n / 2:
            return self
        chosen = np.flatnonzero(near)
        return WorkingSet(
            self.rows.take(chosen),
            self.signs.take(chosen),
            self.upper.take(chosen),
            self.shares.take(chosen),
            self.alpha.take(chosen),
            self.shortfall.take(chosen),
            self.pinned.take(chosen),
            parent=self,
            positions=chosen,
            band=band,
        )

    def widened(self, w: Vector, allowed: float) -> tuple[WorkingSet, int]:
        """The parent brought up to date, and how many of the rows left out have crossed."""
        parent = self.parent
        assert parent is not None
        parent.alpha[self.positions] = self.alpha
        parent.pinned[self.positions] = self.pinned
        parent.measure(w)
        parent.shortfall[self.positions] = 0
        crossed = loops.pin_crossed(
            parent.alpha, parent.upper, parent.shortfall, parent.pinned, max(allowed, 16 * EPSILON)
        )
        parent.shortfall[self.positions] = self.shortfall
        parent.drift += self.drift
        parent.work += self.work + parent.rows.n
        return parent, crossed

    def full_alpha(self) -> Vector:
        """α for every row of the program."""
        level = self
        while level.parent is not None:
            level.parent.alpha[level.positions] = level.alpha
            level = level.parent
        return level.alpha
