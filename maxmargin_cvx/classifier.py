"""The fitted rule sign f(x): all that prediction needs."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Indices, Labels, Matrix, Vector
from .data import match_columns
from .spaces import Kernel, Rows
from .spaces.gram import kernel_scores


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

    def decision_function(self, X: Any) -> Vector:
        matrix = match_columns(X, self.feature_names, self.n_features)
        if self.kernel is None:
            scores = Rows(matrix).dot(self.weights)
        elif self.support_vectors is None:
            scores = matrix[:, self.support] @ self.weights
        else:
            scores = kernel_scores(self.kernel, matrix, self.support_vectors, self.weights)
        return np.asarray(scores + self.intercept)

    def predict(self, X: Any) -> Labels:
        return self.classes[(self.decision_function(X) > 0).astype(np.intp)]
