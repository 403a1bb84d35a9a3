"""An earlier solution as a starting point for another problem."""

import math

import numpy as np

from .arrays import Vector, is_lazy
from .errors import DataError
from .formulations import Problem
from .program import NO_BETA, Point
from .solution import Solution


def starting_point(problem: Problem, earlier: Solution | None) -> Point | None:
    """On other rows, only the hyperplane carries over."""
    if earlier is None:
        return None
    if (width := earlier.classifier.n_features) != problem.data.d:
        raise DataError(
            f"warm_start was fitted on {width} columns, but this problem has {problem.data.d}."
        )
    if problem.kernel is None and earlier.kernel is not None:
        return None
    intercept = earlier.intercept if problem.fit_intercept else 0.0
    if problem.kernel is not None:
        return Point(NO_BETA, intercept, _multipliers(problem, earlier))
    alpha = np.zeros(0) if problem.data.is_partitioned else _multipliers(problem, earlier)
    return Point(earlier.coef.copy(), intercept + problem.intercept_shift(earlier.coef), alpha)


def _multipliers(problem: Problem, earlier: Solution) -> Vector:
    """Once some αᵢ is at its bound, they all tend to grow with their bounds."""
    upper = problem.program.upper
    if is_lazy(earlier.alpha) or len(earlier.alpha) != len(upper):
        return np.zeros(len(upper))
    if math.isinf(problem.C) or not ((earlier.alpha >= earlier.upper) & (earlier.alpha > 0)).any():
        return np.minimum(earlier.alpha, upper)
    with np.errstate(invalid="ignore"):
        alpha = earlier.alpha / earlier.upper
    # A row that had no weight gives 0/0.
    alpha[np.isnan(alpha)] = 0
    return np.multiply(alpha, upper, out=alpha)
