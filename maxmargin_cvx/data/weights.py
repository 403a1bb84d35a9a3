"""Row weights wᵢ, from sample weights and class weights."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Labels, Vector
from ..errors import DataError
from .dataset import Dataset
from .labels import one_per_row


def row_weights(data: Dataset, sample_weight: Any, class_weight: Any) -> Vector | None:
    """The product of both kinds of weight, or None when neither is given."""
    if sample_weight is None and class_weight is None:
        return None
    if data.is_partitioned:
        from ..distributed.dataset import partitioned_weights

        partitioned: Vector = partitioned_weights(data, sample_weight, class_weight)
        return partitioned
    weights = sample_weights(sample_weight, data.n)
    codes = (data.signs > 0).astype(np.intp)
    weights = weights * class_weights(class_weight, data.classes, codes, weights)[codes]
    require_weight_in_both(data.classes, np.bincount(codes, weights))
    return weights


def require_weight_in_both(classes: Labels, totals: Any) -> None:
    for label, total in zip(classes.tolist(), totals, strict=True):
        if total == 0:
            raise DataError(
                f"Every row of class {label!r} has zero weight, which leaves only one class."
            )


def sample_weights(sample_weight: Any, n: int) -> Vector:
    """One finite, non-negative weight per row."""
    if sample_weight is None:
        return np.ones(n)
    given = one_per_row(sample_weight, "sample_weight", n)
    if given.dtype.kind in "cmM":
        raise DataError(f"sample_weight must hold real numbers, not {given.dtype} values.")
    try:
        weights = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"sample_weight must hold numbers: {error}.") from error
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        row = int(bad.argmax())
        raise DataError(
            f"sample_weight must be finite and not negative, but is {weights[row]:g} in row {row}."
        )
    return weights


def class_weights(class_weight: Any, classes: Labels, codes: Any, weights: Vector) -> Vector:
    """One factor per class. "balanced" gives every class the same total weight."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights, len(classes))
        share = totals.sum() / max(np.count_nonzero(totals), 1)
        return np.asarray(share / np.where(totals > 0, totals, np.inf))
    if not isinstance(class_weight, Mapping):
        raise DataError(f'class_weight must be a dict or "balanced", not {class_weight!r}.')
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # Extra keys are harmless once every class has its own: a fold may lack a class.
    if unknown and any(label not in class_weight for label in labels):
        raise DataError(f"class_weight names {unknown}, but the classes are {labels}.")
    for label, factor in class_weight.items():
        if not (isinstance(factor, Real) and 0 <= float(factor) < np.inf):
            raise DataError(
                f"class_weight must be finite and not negative, but is {factor!r} for {label!r}."
            )
    return np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
