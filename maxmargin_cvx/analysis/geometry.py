"""Distances to the hyperplane, and between the convex hulls of the two classes."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Indices, Labels, Vector, read_only
from ..display.card import Card, Displayed
from ..display.phrases import counted, number, vector
from ..errors import DataError
from ..formulations import Problem, dual
from ..solve import solve
from ..spaces import Rows
from .kkt import has_intercept, is_textbook
from .training import problem_of

if TYPE_CHECKING:
    from ..solution import Solution


def as_distance(scores: Vector, norm: float) -> Vector:
    """Values of f over ‖β‖. When β = 0 the hyperplane is infinitely far, unless f is 0 too."""
    return scores / norm if norm else np.where(scores == 0, 0.0, np.copysign(np.inf, scores))


def delta_rule(solution: Solution, X: Any, delta: float) -> Indices:
    if not isinstance(delta, Real) or not float(delta) >= 0:
        raise DataError(f"delta must be a distance, 0 or more, not {delta!r}.")
    distances = solution.distance(X, signed=True)
    return np.select([distances >= delta, distances <= -delta], [1, -1], 0)


@dataclass(frozen=True, eq=False, repr=False)
class NearestPoints(Displayed):
    """Each point is the mean of its class's rows under `weights`, which sum to 1 in each class.

    With a kernel the points lie in its feature space: `negative` and `positive` are then None.
    """

    negative: Vector | None
    positive: Vector | None
    distance: float
    weights: Vector
    classes: Labels
    feature_names: tuple[Hashable, ...] | None

    def _card(self) -> Card:
        facts = [
            (f"in class {label}", vector(point, self.feature_names))
            for label, point in zip(self.classes, (self.negative, self.positive), strict=True)
            if point is not None
        ]
        facts.append(("distance", f"{number(self.distance)}, the width of the hard margin"))
        facts.append(("weighted means of", counted(int(np.count_nonzero(self.weights)), "row")))
        return Card("Nearest points of the two convex hulls", facts)


def nearest_points(solution: Solution) -> NearestPoints:
    """α, normalised in each class, of the hard margin with an intercept on the same rows."""
    if not _is_widest(solution):
        solution = solve(hard_margin_of(problem_of(solution, "nearest_points")))
    alpha, is_positive = solution.alpha, solution.signs > 0
    totals = np.bincount(is_positive, alpha)
    weights = alpha / totals[is_positive.astype(np.intp)]
    negative = positive = None
    if solution.kernel is None:
        rows = Rows(problem_of(solution, "nearest_points").data.X)
        negative = read_only(rows.combine(weights * ~is_positive))
        positive = read_only(rows.combine(weights * is_positive))
    # The points differ by Σ weightᵢyᵢxᵢ, which is β over either class's total of α.
    distance = solution.norm / float(totals.mean())
    return NearestPoints(
        negative, positive, distance, read_only(weights), solution.classes, solution.feature_names
    )


def hard_margin_of(problem: Problem) -> Problem:
    """The hard margin with an intercept on a problem's rows and kernel, and nothing else of it."""
    data = problem.data
    plain = dual(data.X, data.signs, math.inf)
    return replace(plain, data=data, kernel=problem.kernel, cache_bytes=problem.cache_bytes)


def _is_widest(solution: Solution) -> bool:
    no_slack = bool((solution.alpha < solution.upper).all())
    return solution.is_optimal and no_slack and is_textbook(solution) and has_intercept(solution)
