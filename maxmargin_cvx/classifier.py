"""The fitted rule sign f(x): all that prediction needs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .arrays import Indices, Labels, Matrix, Vector, is_lazy
from .data import column_names, match_columns
from .spaces import Kernel, Rows
from .spaces.gram import kernel_scores


class Feature(str):
    """A feature's name that also says how the feature is made from a column of a table.

    With a `category` it is 1 where the column holds that value, and 0 elsewhere. Without, it is
    (column − centre) / scale. Being a name, it travels with the data into every solution.
    """

    column: str
    category: str | None
    centre: float
    scale: float

    def __new__(
        cls, column: str, category: str | None = None, centre: float = 0.0, scale: float = 1.0
    ) -> Self:
        name = column if (centre, scale) == (0, 1) else f"z({column})"
        feature = super().__new__(cls, name if category is None else f"{column}={category}")
        feature.column, feature.category = column, category
        feature.centre, feature.scale = centre, scale
        return feature

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.column, self.category, self.centre, self.scale


@dataclass(frozen=True)
class Source:
    """The training file's layout, by which a later file's columns and labels are recognised.

    `positive` holds the label values that were set against all others, and `first_index` the
    number of a LIBSVM file's first feature.
    """

    columns: tuple[str, ...] = ()
    label: str | None = None
    has_header: bool = False
    positive: tuple[str, ...] = ()
    first_index: int | None = None


@dataclass(frozen=True, eq=False)
class Classifier:
    """f(x) = Σ weightⱼ·(feature j of x) + intercept.

    Without a kernel the features are x's columns and `weights` is β. With one they are
    K(x, support vector j), and `weights` holds αⱼyⱼ. A precomputed kernel has no
    `support_vectors`: its input holds K(x, training row), of which `support` picks the columns.
    """

    classes: Labels
    feature_names: tuple[Hashable, ...] | None
    n_features: int
    weights: Vector
    intercept: float
    kernel: Kernel | None = None
    support: Indices | None = None
    support_vectors: Matrix = None
    source: Source | None = None

    def decision_function(self, X: Any) -> Vector:
        if is_lazy(X):
            return self._lazily(self.decision_function, X, np.float64)
        if self._needs_encoding(X):
            from .io.matching import encode_frame

            X = encode_frame(X, self)
        matrix = match_columns(X, self.feature_names, self.n_features)
        if self.kernel is None:
            scores = Rows(matrix).dot(self.weights)
        elif self.support_vectors is None:
            scores = matrix[:, self.support] @ self.weights
        else:
            scores = kernel_scores(self.kernel, matrix, self.support_vectors, self.weights)
        return np.asarray(scores + self.intercept)

    def predict(self, X: Any) -> Labels:
        if is_lazy(X):
            return self._lazily(self.predict, X, self.classes.dtype)
        return self.classes[(self.decision_function(X) > 0).astype(np.intp)]

    def _lazily(self, job: Callable[[Any], Labels], X: Any, dtype: Any) -> Labels:
        from .distributed.dataset import lazy_per_row

        lazy: Labels = lazy_per_row(job, X, dtype)
        return lazy

    def _needs_encoding(self, X: Any) -> bool:
        """Whether X is a frame with a file's columns, and not yet the features made from them."""
        names = self.feature_names
        if not names or not isinstance(names[0], Feature):
            return False
        given = column_names(X)
        return given is not None and not set(names) <= set(given)
