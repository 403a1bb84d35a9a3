"""How many training rows play each part. The counts of blocks of rows add up."""

from typing import NamedTuple

import numpy as np

from .arrays import Mask, Vector


class Counts(NamedTuple):
    rows: int
    support: int
    at_bound: int
    misclassified: int


def misclassified(margins: Vector, signs: Vector) -> Mask:
    """Where `predict` would be wrong. It gives the class −1 where f(x) = 0."""
    return np.asarray((margins < 0) | ((margins == 0) & (signs > 0)))


def count_rows(alpha: Vector, upper: Vector, signs: Vector, margins: Vector) -> Counts:
    support = alpha > 0
    masks = support, support & (alpha >= upper), misclassified(margins, signs)
    return Counts(len(alpha), *(int(np.count_nonzero(mask)) for mask in masks))
