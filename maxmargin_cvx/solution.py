"""The immutable result of a solve. It means the same whatever the formulation and backend."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .arrays import Indices, Labels, Vector, read_only
from .classifier import Classifier
from .errors import NoCoefficientsError
from .spaces import Kernel

if TYPE_CHECKING:
    from .formulations import Problem

Value = TypeVar("Value")


class Frozen(Mapping[str, Value]):
    """A read-only mapping that, unlike a mapping proxy, can be pickled."""

    def __init__(self, items: Mapping[str, Value]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> Value:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


@dataclass(frozen=True)
class Timings:
    """Seconds. `modelling` is CVXPY's share, and `proof` is refinement and certificate."""

    modelling: float = 0.0
    solver: float = 0.0
    proof: float = 0.0
    total: float = 0.0


@dataclass(frozen=True, eq=False)
class BackendRun:
    """The backend's own answer, before refinement: its word for it, and our measure of it."""

    status: str
    method: str
    iterations: int
    gap: float = math.nan
    residuals: Mapping[str, float] = field(default_factory=dict)
    coef: Vector | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """`problem` is None for a solution that was loaded from a file, which holds no training rows."""

    status: str
    formulation: str
    form: str
    backend: str
    C: float
    classifier: Classifier
    intercept_interval: tuple[float, float]
    alpha: Vector
    upper: Vector
    signs: Vector
    functional_margins: Vector
    norm: float
    objective: float
    value: float
    gap: float
    residuals: Mapping[str, float]
    tol: float
    multipliers: Mapping[str, Any]
    backend_run: BackendRun
    timings: Timings
    index: Any = None
    problem: Problem | None = None

    @property
    def coef(self) -> Vector:
        """β, in the user's units."""
        if self.kernel is not None:
            raise NoCoefficientsError(
                f"coef exists only for the linear kernel, and this one is {self.kernel}. "
                "Use alpha and support, or decision_function."
            )
        return self.classifier.weights

    @property
    def intercept(self) -> float:
        return self.classifier.intercept

    @property
    def classes(self) -> Labels:
        """The label of the sign −1, then that of +1."""
        return self.classifier.classes

    @property
    def feature_names(self) -> tuple[Hashable, ...] | None:
        return self.classifier.feature_names

    @property
    def kernel(self) -> Kernel | None:
        return self.classifier.kernel

    @property
    def margin(self) -> float:
        """The width 2/‖β‖."""
        return 2 / self.norm if self.norm else math.inf

    @cached_property
    def support(self) -> Indices:
        """The positions of the rows with αᵢ > 0, ascending."""
        return read_only(np.flatnonzero(self.alpha > 0))

    @cached_property
    def at_bound(self) -> Indices:
        """The support vectors with αᵢ = Cwᵢ."""
        return read_only(self.support[self.alpha[self.support] >= self.upper[self.support]])

    @cached_property
    def slack(self) -> Vector:
        """ξ. By complementarity it is exactly 0 wherever αᵢ < Cwᵢ."""
        shortfall = np.maximum(1 - self.functional_margins, 0)
        return read_only(shortfall * (self.alpha >= self.upper) if self.is_optimal else shortfall)

    @property
    def is_optimal(self) -> bool:
        return self.status == "optimal"

    def decision_function(self, X: Any) -> Vector:
        """f(x) for each row."""
        return self.classifier.decision_function(X)

    def predict(self, X: Any) -> Labels:
        """The user's label for each row: `classes[1]` where f(x) > 0."""
        return self.classifier.predict(X)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its certificate to one file, which `load` opens."""
        from .io.models import save

        save(self, path)
