"""The pairs' solutions over one shared set of support vectors, laid out as LIBSVM does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Indices, Matrix, Vector, to_dense
from ..solution import Solution
from ..spaces import Kernel
from ..spaces.gram import kernel_scores
from .pairs import Pair, take_rows

# Up to this many pairs, one product with a column per pair beats a product per class.
MOST_PAIRS_AT_ONCE = 64
# New rows are scored in blocks of about this many numbers.
BLOCK_ENTRIES = 1 << 22


@dataclass(frozen=True, eq=False)
class Model:
    """`support` is grouped by class, with `counts` of each, and `vectors` holds those rows.

    A support vector meets each other class once. `dual_coef[r]` holds its αy against the r-th of
    them, times `sign`. `vectors` is None for a precomputed kernel.
    """

    pairs: tuple[Pair, ...]
    kernel: Kernel | None
    support: Indices
    counts: Indices
    dual_coef: Vector
    sign: float
    vectors: Matrix

    @classmethod
    def of(cls, pairs: tuple[Pair, ...], X: Matrix, n_classes: int) -> Model:
        kernel = next(pair.solution.kernel for pair in pairs if pair.solution is not None)
        # With more than two classes, SVC counts the earlier class of a pair as positive.
        sign = 1.0 if n_classes == 2 else -1.0
        meetings: list[list[tuple[Indices, Vector]]] = [[] for _ in range(n_classes)]
        for pair in pairs:
            for code in (pair.first, pair.second):
                meetings[code].append(pair.support_of(code))
        members = [_union([rows for rows, _ in own]) for own in meetings]
        support, counts = np.concatenate(members), np.array([len(rows) for rows in members])

        dual_coef = np.zeros((n_classes - 1, len(support)))
        for code, block in enumerate(np.split(dual_coef, np.cumsum(counts[:-1]), axis=1)):
            for rival, (rows, alpha) in enumerate(meetings[code]):
                whole = len(rows) == counts[code]
                columns = slice(None) if whole else np.searchsorted(members[code], rows)
                block[rival, columns] = alpha * (sign if rival < code else -sign)
        precomputed = kernel is not None and kernel.name == "precomputed"
        vectors = None if precomputed else take_rows(X, support)
        return cls(pairs, kernel, support, counts, dual_coef, sign, vectors)

    @property
    def intercepts(self) -> Vector:
        return np.array([pair.intercept for pair in self.pairs])

    @cached_property
    def coefs(self) -> Vector:
        """A column β for each pair. The kernel must be linear."""
        zero = np.zeros(self.vectors.shape[1])
        return np.column_stack([p.solution.coef if p.solution else zero for p in self.pairs])

    def solutions(self) -> Iterator[Solution | None]:
        """Each pair's solution, given back the support vectors that it needs to predict."""
        column = np.empty(self.support.max(initial=0) + 1, dtype=np.intp)
        column[self.support] = np.arange(len(self.support))
        for pair in self.pairs:
            if pair.solution is None or self.kernel is None or self.vectors is None:
                yield pair.solution
            else:
                own = self.vectors[column[pair.in_whole(np.flatnonzero(pair.solution.alpha))]]
                rule = replace(pair.solution.classifier, support_vectors=own)
                yield replace(pair.solution, classifier=rule)

    def scores(self, X: Matrix) -> Iterator[Vector]:
        """Every pair's f(x), a block of rows at a time. Each kernel value is computed once."""
        n = X.shape[0]
        step = max(BLOCK_ENTRIES // (len(self.pairs) + X.size // n), 1024)
        for start in range(0, n, step):
            rows = X[start : start + step] if n > step else X
            if self.kernel is None:
                yield rows @ self.coefs + self.intercepts
                continue
            scores = np.tile(self.intercepts, (rows.shape[0], 1))
            for members, pairs, weights in self._groups:
                if self.vectors is None:
                    scores[:, pairs] += to_dense(rows[:, self.support[members]]) @ weights
                else:
                    centres = self.vectors[members]
                    scores[:, pairs] += kernel_scores(self.kernel, rows, centres, weights)
            yield scores

    @cached_property
    def _groups(self) -> list[tuple[slice, Indices | slice, Vector]]:
        """Runs of support vectors, each with the pairs that it serves and its αy in them."""
        sides = np.array([(pair.first, pair.second) for pair in self.pairs])
        ends = np.cumsum(self.counts)
        groups: list[tuple[slice, Indices | slice, Vector]] = []
        for code in np.flatnonzero(self.counts):
            members = slice(ends[code] - self.counts[code], ends[code])
            pairs = np.flatnonzero((sides == code).any(axis=1))
            groups.append((members, pairs, self.sign * self.dual_coef[:, members].T.copy()))
        if len(self.pairs) > MOST_PAIRS_AT_ONCE:
            return groups
        merged = np.zeros((len(self.support), len(self.pairs)))
        for members, served, weights in groups:
            merged[members, served] = weights
        return [(slice(None), slice(None), merged)]

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached."""
        return {name: vars(self)[name] for name in self.__dataclass_fields__}


def _union(sets: list[Indices]) -> Indices:
    return sets[0] if len(sets) == 1 else np.unique(np.concatenate(sets))
