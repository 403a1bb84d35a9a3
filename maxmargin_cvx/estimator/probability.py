"""`probability=True`: Platt scaling of held-out scores, by scikit-learn's calibration tools.

It equals `CalibratedClassifierCV(SVC(), ensemble=False)`, without a second fit of all the rows.
"""

from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_predict
from sklearn.utils import check_random_state

from ..arrays import Indices, Labels, Matrix, Vector
from ..data import Targets

FOLDS = 5


class GivenScores(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose input is already its score."""

    def fit(self, X: Vector, y: Labels, sample_weight: Vector | None = None) -> Self:
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X: Vector) -> Vector:
        return X


def calibration(
    estimator: Any, X: Matrix, targets: Targets, repeats: Vector | None, random_state: Any
) -> Any:
    """An object whose `predict_proba` takes the estimator's `decision_function`."""
    codes, everything = targets.codes, np.arange(len(targets.codes))
    splits = _splits(codes, np.ones(len(codes)) if repeats is None else repeats, random_state)
    weights = {} if repeats is None else {"sample_weight": repeats}
    with config_context(enable_metadata_routing=False):
        scores = cross_val_predict(
            estimator, X, codes, cv=splits, method="decision_function", params=weights
        )
        fitted = CalibratedClassifierCV(GivenScores(), cv=[(everything, everything)])
        return fitted.fit(scores, codes, **weights).set_params(cv=None)


def _splits(codes: Labels, repeats: Vector, random_state: Any) -> list[tuple[Indices, Indices]]:
    """Shuffled folds whose training rows include every class, however small or weighted."""
    everything, counted = np.arange(len(codes)), repeats > 0
    if 1 in np.bincount(codes) or 1 in np.bincount(codes[counted]):
        # A class of one row cannot be both held out and learned.
        return [(everything, everything)]
    shuffled = check_random_state(random_state).permutation(everything)
    dealt = shuffled[np.lexsort((counted[shuffled], codes[shuffled]))]
    fold = np.empty_like(everything)
    fold[dealt] = everything % FOLDS
    return [(everything[fold != k], everything[fold == k]) for k in np.unique(fold)]
