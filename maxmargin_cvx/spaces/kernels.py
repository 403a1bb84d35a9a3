"""Kernel functions, with scikit-learn's names and defaults."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..arrays import Matrix, Vector
from ..errors import DataError
from ..threads import map_blocks

NAMES = ("linear", "rbf", "poly", "sigmoid", "precomputed")


@dataclass(frozen=True)
class Kernel:
    """One of `NAMES` other than "linear", or "callable" with its `function`."""

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    function: Callable[[Matrix, Matrix], Any] | None = None

    @classmethod
    def of(
        cls, X: Matrix, weights: Vector | None, kernel: Any, gamma: Any, degree: Any, coef0: Any
    ) -> Kernel | None:
        """The kernel that these arguments describe, or None for the linear one."""
        if callable(kernel):
            return cls("callable", function=kernel)
        if not isinstance(kernel, str) or kernel not in NAMES:
            raise DataError(f"Unknown kernel {kernel!r}. Give a callable, or one of {NAMES}.")
        if kernel == "linear":
            return None
        if kernel == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise DataError(f"A precomputed kernel matrix must be square, not {X.shape}.")
            return cls(kernel)
        if not isinstance(degree, Integral) or int(degree) < 0:
            raise DataError(f"degree must be a whole number, 0 or more, not {degree!r}.")
        if not isinstance(coef0, Real) or not np.isfinite(float(coef0)):
            raise DataError(f"coef0 must be a finite number, not {coef0!r}.")
        return cls(kernel, resolve_gamma(gamma, X, weights), int(degree), float(coef0))

    @property
    def surely_semidefinite(self) -> bool:
        return self.name == "rbf" or (self.name == "poly" and self.coef0 >= 0)

    def __str__(self) -> str:
        return {
            "rbf": f"rbf (gamma={self.gamma:.4g})",
            "poly": f"poly (degree={self.degree}, gamma={self.gamma:.4g}, coef0={self.coef0:g})",
            "sigmoid": f"sigmoid (gamma={self.gamma:.4g}, coef0={self.coef0:g})",
        }.get(self.name, self.name)


def resolve_gamma(gamma: Any, X: Matrix, weights: Vector | None) -> float:
    """γ as a number. "scale" is 1/(d · variance of X), a row counting as often as its weight."""
    if isinstance(gamma, str) and gamma in ("scale", "auto"):
        variance = _variance(X, weights) if gamma == "scale" else 1.0
        return 1.0 / (int(X.shape[1]) * variance) if variance > 0 else 1.0
    if not isinstance(gamma, Real) or not 0 <= float(gamma) < np.inf:
        raise DataError(f'gamma must be "scale", "auto" or a number, 0 or more, not {gamma!r}.')
    return float(gamma)


def _variance(X: Matrix, weights: Vector | None) -> float:
    n, d = X.shape
    shares = np.full(n, 1 / (n * d)) if weights is None else weights / (weights.sum() * d)
    if not isinstance(X, np.ndarray):
        per_entry = np.repeat(shares, np.diff(X.indptr))
        mean = per_entry @ X.data
        return float(per_entry @ (X.data - mean) ** 2 + max(1 - per_entry.sum(), 0) * mean**2)

    def moment(about: float, power: int) -> float:
        def part(block: slice) -> float:
            return float((shares[block] @ (X[block] - np.float64(about)) ** power).sum())

        return sum(map_blocks(part, n, max((1 << 16) // d, 1)))

    first = float(X[0, 0])
    return moment(first + moment(first, 1), 2)
