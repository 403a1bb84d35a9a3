"""Every error that the package raises on purpose."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .arrays import Indices, Vector
    from .solution import Solution


class MaxMarginError(Exception):
    """The root of all errors of this package."""


class DataError(MaxMarginError, ValueError):
    """Bad input: the message names the cause and the place."""


class BackendError(DataError):
    """The backend is unknown, is not installed, or cannot take this problem."""


class NoCoefficientsError(MaxMarginError, AttributeError):
    """β was asked of a kernel model, where it lives in the kernel's feature space."""


class SolveError(MaxMarginError):
    """No certified answer was reached. `best` is the closest attempt, if there was one."""

    def __init__(self, message: str, best: Solution | None = None) -> None:
        super().__init__(message)
        self.best = best


class NotSeparableError(MaxMarginError):
    """No hyperplane separates the classes, and `weights` proves it.

    There is one non-negative weight per row, with Σ weightᵢyᵢxᵢ = 0. With an intercept they sum
    to 1 in each class, and so put one point in both convex hulls. Without, they sum to 1 overall.
    """

    def __init__(self, weights: Vector, fit_intercept: bool) -> None:
        self.weights = weights
        self.fit_intercept = fit_intercept
        self.rows: Indices = np.flatnonzero(weights)
        shown = ", ".join(map(str, self.rows[:12]))
        if len(self.rows) > 12:
            shown += f" and {len(self.rows) - 12} more"
        reason = (
            "No hyperplane separates the two classes: their convex hulls overlap."
            if fit_intercept
            else "No hyperplane through the origin separates the two classes."
        )
        super().__init__(
            f"{reason}\nThe proof is a weighted mean of rows {shown} (counted from 0).\n"
            "The soft margin allows overlap: use soft_margin with a finite C."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights, self.fit_intercept)
