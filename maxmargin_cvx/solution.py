"""The immutable result of a solve. It means the same whatever the formulation and backend."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Indices, Labels, Vector, read_only
from .classifier import Classifier
from .counts import Counts, count_rows
from .display.card import Card, Displayed
from .errors import DataError, NoCoefficientsError
from .proof import residual_limit
from .spaces import Kernel

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from .analysis.geometry import NearestPoints
    from .analysis.influence import Influence
    from .analysis.kkt import KKTReport
    from .formulations import Problem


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
    support: Indices | None = None
    alpha: Vector | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Displayed):
    """`problem` is None for a solution from a file or from `SVC`, which holds no training rows."""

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
    known_counts: Counts | None = None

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
        self._require_rows()
        return read_only(np.flatnonzero(self.alpha > 0))

    @cached_property
    def at_bound(self) -> Indices:
        """The support vectors with αᵢ = Cwᵢ."""
        return read_only(self.support[self.alpha[self.support] >= self.upper[self.support]])

    @cached_property
    def counts(self) -> Counts:
        """The number of rows, of support vectors, of those at Cwᵢ, and of training errors."""
        per_row = self.alpha, self.upper, self.signs, self.functional_margins
        return self.known_counts or count_rows(*per_row)

    @cached_property
    def slack(self) -> Vector:
        """ξ. Where αᵢ < Cwᵢ, complementarity makes it exactly 0 rather than a rounding error."""
        shortfall = np.maximum(1 - self.functional_margins, 0)
        # A user's formulation, such as the squared hinge, may have slack at any α.
        real = (self.alpha >= self.upper) | (shortfall > residual_limit(self.tol))
        return read_only(shortfall * real if self.is_optimal else shortfall)

    @cached_property
    def geometric_margins(self) -> Vector:
        """yᵢf(xᵢ)/‖β‖ for each training row."""
        from .analysis.geometry import as_distance

        return read_only(as_distance(self.functional_margins, self.norm))

    @property
    def geometric_margin(self) -> float:
        """That of the training set: the least over its rows, leaving out those of weight 0."""
        self._require_rows()
        return float(self.geometric_margins.min(where=self.upper > 0, initial=math.inf))

    @property
    def is_optimal(self) -> bool:
        return self.status == "optimal"

    def decision_function(self, X: Any) -> Vector:
        """f(x) for each row."""
        return self.classifier.decision_function(X)

    def predict(self, X: Any) -> Labels:
        """The user's label for each row: `classes[1]` where f(x) > 0."""
        return self.classifier.predict(X)

    def distance(self, X: Any, *, signed: bool = False) -> Vector:
        """|f(x)|/‖β‖ for each row. With a kernel it is a distance in the feature space."""
        from .analysis.geometry import as_distance

        distances = as_distance(self.decision_function(X), self.norm)
        return distances if signed else np.abs(distances)

    def delta_rule(self, X: Any, delta: float) -> Indices:
        """+1 where f(x)/‖β‖ ≥ δ, −1 where it is ≤ −δ, and 0 in the undecided band between."""
        from .analysis.geometry import delta_rule

        return delta_rule(self, X, delta)

    def to_frame(self) -> pd.DataFrame:
        """Each training row's label, α, ξ, margins and role, under the user's index."""
        from .analysis.rows import row_frame

        self._require_rows()
        return row_frame(self)

    def kkt(self) -> KKTReport:
        """Each optimality condition, with its residual."""
        from .analysis.kkt import kkt

        return kkt(self)

    def nearest_points(self) -> NearestPoints:
        """Those of the classes' convex hulls. Raises `NotSeparableError` if the hulls overlap."""
        from .analysis.geometry import nearest_points

        return nearest_points(self)

    def influence(self, *, progress: bool | None = None) -> Influence:
        """Refit without each support vector: how far β moves, and the leave-one-out error."""
        from .analysis.influence import influence

        return influence(self, progress)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The picture of `plots.boundary`."""
        from .plots import boundary

        return boundary(self, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its certificate to one file, which `load` opens."""
        from .io.models import save

        save(self, path)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickling and copying drop NumPy's read-only flag."""
        vars(self).update(state)
        for part in state, vars(self.classifier), vars(self.backend_run):
            for value in part.values():
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False

    def _require_rows(self) -> None:
        if self.known_counts and not len(self.alpha):
            raise DataError(
                f"This model was saved without its {self.known_counts.rows:,} rows' results, which "
                "were too many. It has the hyperplane, the certificate and counts."
            )

    def _card(self) -> Card:
        from .display.summary import summary

        return summary(self)
