"""Kernel rows, kept within a byte budget; the least recently used make room."""

import numpy as np

from ...arrays import Indices, Mask, Vector
from ...compiled import Tiered
from ...spaces import Gram
from ...threads import map_blocks

TILE_COLUMNS = 768
SMALL_ROWS = 2000


class RowCache:
    def __init__(self, gram: Gram, budget: int) -> None:
        self.gram = gram
        capacity = min(budget // (gram.n * gram.dtype.itemsize), gram.n)
        # Pages that are never written cost no memory.
        self.table = np.empty((capacity, gram.n), gram.dtype)
        self.slot_of = np.full(gram.n, -1)
        self.row_in = np.full(capacity, -1)
        self.last_used = np.zeros(capacity, np.intp)
        self.clock = 0
        tiles = -(-gram.n // (2 * TILE_COLUMNS)) * 2
        self.width = gram.block_rows(-(-gram.n // tiles) if gram.is_dense else -(-gram.n // 2))
        self.tiles = [gram.take(slice(k, k + self.width)) for k in range(0, gram.n, self.width)]

    def subtract(self, gradient: Vector, rows: Indices, change: Vector, keep: Mask) -> None:
        """gradient −= Σ changeₖ·K[rowₖ]. New rows are stored where `keep` says so."""
        self.clock += 1
        slots = self.slot_of[rows]
        found = slots >= 0
        found_slots, found_change = slots[found], change[found]
        self.last_used[found_slots] = self.clock
        missing = np.flatnonzero(~found)
        missing = missing[np.argsort(~keep[missing], kind="stable")]
        new_slots = self._make_room(rows[missing[keep[missing]]])
        fresh = self.gram.take(rows[missing])
        fresh_change = change[missing].astype(self.gram.dtype)
        subtract_stored = _subtract_rows.choose(small=self.gram.n <= SMALL_ROWS)

        def update(block: slice) -> None:
            subtract_stored(gradient[block], self.table, block.start, found_slots, found_change)
            if fresh.n:
                tile = fresh.against(self.tiles[block.start // self.width])
                gradient[block] -= fresh_change @ tile
                self.table[new_slots, block] = tile[: len(new_slots)]

        map_blocks(update, self.gram.n, self.width)

    def _make_room(self, rows: Indices) -> Indices:
        slots = np.argsort(self.last_used, kind="stable")[: len(rows)]
        slots = slots[self.last_used[slots] < self.clock]
        evicted = self.row_in[slots]
        self.slot_of[evicted[evicted >= 0]] = -1
        self.row_in[slots] = rows[: len(slots)]
        self.slot_of[rows[: len(slots)]] = slots
        self.last_used[slots] = self.clock
        return slots


@Tiered
def _subtract_rows(part: Vector, table: Vector, start: int, slots: Indices, change: Vector) -> None:
    for k in range(len(slots)):
        np.subtract(part, change[k] * table[slots[k], start : start + len(part)], part)
