"""One against one: a two-class problem for each pair of classes, and the vote among them.

Pairs come in the order (0, 1), (0, 2), …, (1, 2), …. As in every `Solution`, a positive score
stands for the later class of the pair.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..arrays import Indices, Matrix, Vector
from ..data import Features, Targets
from ..errors import NotSeparableError
from ..solution import Solution

Solver = Callable[[Features, Targets, Vector | None], Solution]


@dataclass(frozen=True, eq=False)
class Pair:
    """`support` holds positions in the whole X, and `signed` their αᵢyᵢ.

    There is no `solution` if a class has no weight: the other one then wins everywhere.
    """

    first: int
    second: int
    solution: Solution | None
    support: Indices
    signed: Vector
    intercept: float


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
        solution = solver(features, targets, weights)
        yield _pair(0, 1, solution, solution.support)
        return
    # An infinite C times a weight is infinite, unless the weight takes the row away.
    kept = weights > 0 if hard and weights is not None else True
    members = [np.flatnonzero((codes == code) & kept) for code in range(len(classes))]
    present = [weights is None or bool(weights[rows].any()) for rows in members]
    for first, second in combinations(range(len(classes)), 2):
        if not (present[first] and present[second]):
            winner = float(present[second] - present[first])
            yield Pair(first, second, None, np.zeros(0, np.intp), np.zeros(0), winner)
            continue
        rows = np.sort(np.concatenate([members[first], members[second]]), kind="stable")
        labels = Targets(classes[[first, second]], (codes[rows] == second).view(np.int8))
        try:
            solution = solver(
                _take(features, rows, precomputed),
                labels,
                None if weights is None or hard else weights[rows],
            )
        except NotSeparableError as error:
            proof = np.zeros(len(codes))
            proof[rows] = error.weights
            overlap = NotSeparableError(proof, error.fit_intercept)
            overlap.add_note("The classes are {!r} and {!r}.".format(*labels.classes.tolist()))
            raise overlap from None
        pair = _pair(first, second, solution, rows[solution.support])
        del solution  # its problem holds the copy
        yield pair


def take_rows(matrix: Matrix, rows: Indices) -> Matrix:
    """`take` is the quicker way, but would first copy an array that is not in row order."""
    in_row_order = isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous
    return matrix.take(rows, axis=0) if in_row_order else matrix[rows]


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


def _pair(first: int, second: int, solution: Solution, support: Indices) -> Pair:
    """Keeps no rows of X: the pairs share one copy of the support vectors."""
    signed = solution.alpha[solution.support] * solution.signs[solution.support]
    rule = replace(solution.classifier, support_vectors=None)
    light = replace(solution, problem=None, classifier=rule)
    return Pair(first, second, light, support, signed, solution.intercept)
