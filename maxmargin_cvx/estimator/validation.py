"""The builders' own checks of the input, failing with the errors that scikit-learn expects."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.utils._param_validation import InvalidParameterError
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_X_y, column_or_1d

from ..arrays import Vector
from ..data import Features, Targets
from ..data.weights import class_weights, sample_weights
from ..errors import DataError


class DataTypeError(DataError, TypeError):
    """Bad input for which scikit-learn raises a `TypeError`."""


class ParameterError(DataError, InvalidParameterError):  # type: ignore[misc]
    """A constructor argument of the wrong type, or out of range."""


@contextmanager
def as_data_errors(preface: str = "") -> Iterator[None]:
    """Make the errors of scikit-learn's checks `DataError`s too, keeping their type and words."""
    try:
        yield
    except InvalidParameterError as error:
        raise ParameterError(f"{preface}{error}") from None
    except TypeError as error:
        raise DataTypeError(f"{preface}{error}") from None
    except ValueError as error:
        raise DataError(f"{preface}{error}") from None


def checked_features(X: Any) -> Features:
    """X is read once. scikit-learn sees only bad input, to add its words to ours."""
    try:
        return Features.of(X)
    except DataError as error:
        with as_data_errors(preface=f"{error}\n"):
            check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
        raise


def checked_targets(y: Any, n: int) -> Targets:
    """Two or more classes, which are not measurements."""
    if y is None:
        raise DataError("SVC requires y to be passed, but the target y is None.")
    with as_data_errors():
        if len(getattr(y, "shape", ())) > 1 or (isinstance(y, list) and np.ndim(y[:1]) > 1):
            y = column_or_1d(y, warn=True)
    try:
        targets = Targets.of(y, n)
    except DataError as error:
        with as_data_errors(preface=f"{error}\n"):
            check_X_y(np.zeros((n, 1)), y)
        raise
    classes = targets.classes
    if classes.dtype.kind == "f" and (classes % 1).any():
        with as_data_errors():
            check_classification_targets(classes)
    if len(classes) < 2:
        raise DataError(
            "The number of classes has to be greater than one; got 1 class. "
            f"y has only one class, {classes.tolist()[0]!r}."
        )
    if 2 * len(classes) > n > 20:
        check_classification_targets(targets.codes)  # warns that y may be a measurement
    return targets


def checked_weights(
    targets: Targets, sample_weight: Any, class_weight: Any
) -> tuple[Vector | None, Vector, Vector | None]:
    """The sample weights, a factor per class, and their product per row. None means all 1."""
    if sample_weight is None and class_weight is None:
        return None, np.ones(len(targets.classes)), None
    repeats = sample_weights(sample_weight, len(targets.codes))
    factors = class_weights(class_weight, targets.classes, targets.codes, repeats)
    weights = repeats * factors[targets.codes]
    weighted = targets.classes[np.bincount(targets.codes, weights) > 0].tolist()
    if not weighted:
        raise DataError("Every row has zero weight; two classes are needed.")
    if len(weighted) == 1:
        raise DataError(
            f"Every row outside class {weighted[0]!r} has zero weight, which leaves only one class."
        )
    return None if sample_weight is None else repeats, factors, weights
