"""One against one: a two-class problem for each pair of classes, and the vote among them.

Pairs come in the order (0, 1), (0, 2), …, (1, 2), …. As in every `Solution`, a positive score
stands for the later class of the pair.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from ..arrays import Indices, Matrix, Vector
from ..data import Features, Targets
from ..errors import NotSeparableError
from ..solution import Solution
from ..threads import map_blocks

COPIED_ENTRIES = 1 << 16

Solver = Callable[[Features, Targets, Vector | None], Solution]


@dataclass(frozen=True, eq=False)
class Pair:
    """The solution for two classes, on these `rows` of the whole X (None: on all).

    There is no `solution` if a class has no weight: the other one then wins everywhere.
    """

    first: int
    second: int
    intercept: float
    solution: Solution | None = None
    rows: Indices | None = None

    @classmethod
    def of(cls, first: int, second: int, solution: Solution, rows: Indices | None = None) -> Self:
        """Keeps nothing of X: the pairs share one copy of the support vectors."""
        rule = replace(solution.classifier, support_vectors=None)
        light = replace(solution, problem=None, classifier=rule)
        return cls(first, second, solution.intercept, light, rows)

    def support_of(self, code: int) -> tuple[Indices, Vector]:
        """One class's support vectors, as positions in the whole X, and their α."""
        if self.solution is None:
            return np.zeros(0, np.intp), np.zeros(0)
        alpha, signs = self.solution.alpha, self.solution.signs
        own = np.flatnonzero((alpha > 0) & (signs > 0 if code == self.second else signs < 0))
        return self.in_whole(own), alpha.take(own)

    def in_whole(self, positions: Indices) -> Indices:
        return positions if self.rows is None else self.rows[positions]


def solve_pairs(
    solver: Solver,
    features: Features,
    targets: Targets,
    weights: Vector | None,
    *,
    precomputed: bool,
    hard: bool,
) -> Iterator[Pair]:
    """Only one pair's copy of its rows exists at a time, and two classes need none."""
    classes, codes = targets.classes, targets.codes
    if len(classes) == 2 and (weights is None or not hard):
        yield Pair.of(0, 1, solver(features, targets, weights))
        return
    # An infinite C times a weight is infinite, unless the weight takes the row away.
    kept = weights > 0 if hard and weights is not None else True
    members = [np.flatnonzero((codes == code) & kept) for code in range(len(classes))]
    present = [weights is None or bool(weights[rows].any()) for rows in members]
    for first, second in combinations(range(len(classes)), 2):
        if not (present[first] and present[second]):
            yield Pair(first, second, intercept=float(present[second] - present[first]))
            continue
        rows = np.sort(np.concatenate([members[first], members[second]]), kind="stable")
        labels = Targets(classes[[first, second]], (codes[rows] == second).view(np.int8))
        own_weights = None if weights is None or hard else weights[rows]
        try:
            yield Pair.of(
                first, second, solver(_take(features, rows, precomputed), labels, own_weights), rows
            )
        except NotSeparableError as error:
            proof = np.zeros(len(codes))
            proof[rows] = error.weights
            overlap = NotSeparableError(proof, error.fit_intercept)
            overlap.add_note("The classes are {!r} and {!r}.".format(*labels.classes.tolist()))
            raise overlap from None


def take_rows(matrix: Matrix, rows: Indices) -> Matrix:
    """`matrix[rows]` as float64, on all cores and along the matrix's own order in memory."""
    if not isinstance(matrix, np.ndarray) or not matrix.flags.forc:
        return matrix[rows].astype(np.float64, copy=False)
    taken = np.empty((len(rows), matrix.shape[1]))

    def copy(block: slice) -> None:
        if matrix.flags.c_contiguous:
            taken[block] = matrix.take(rows[block], axis=0)
        else:
            taken[block] = matrix.T.take(rows[block], axis=1).T

    map_blocks(copy, len(rows), max(COPIED_ENTRIES // matrix.shape[1], 64))
    return taken


def votes(second_wins: np.ndarray, n_classes: int) -> Vector:
    """How many of its pairs each class wins, for each row."""
    return np.asarray(_net(second_wins, n_classes) + np.arange(n_classes)[::-1])


def one_vs_rest(scores: Vector, n_classes: int) -> Vector:
    """SVC's score per class: its votes, plus its summed scores squeezed into (−⅓, ⅓)."""
    confidence = _net(scores, n_classes)
    return np.asarray(votes(scores > 0, n_classes) + confidence / (3 * (np.abs(confidence) + 1)))


def _net(values: np.ndarray, n_classes: int) -> Vector:
    """Each pair's value, added to its second class and taken from its first."""
    by_pair = np.ascontiguousarray(values.T, dtype=np.float64)
    net, start = np.zeros((n_classes, len(values))), 0
    for first in range(n_classes - 1):
        block = by_pair[start : start + n_classes - 1 - first]
        net[first] -= block.sum(axis=0)
        net[first + 1 :] += block
        start += len(block)
    return net.T


def _take(features: Features, rows: Indices, precomputed: bool) -> Features:
    index = rows if features.index is None else features.index[rows]
    if precomputed:
        return Features(features.matrix[np.ix_(rows, rows)], None, index)
    return Features(take_rows(features.matrix, rows), features.names, index)
