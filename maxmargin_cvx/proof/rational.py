"""Floats as the exact fractions that they are, on FLINT's rational matrices."""

from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

from ..arrays import Vector
from .sums import exact_terms

Fraction: TypeAlias = Any
Fractions: TypeAlias = Any


def fraction(value: float) -> Fraction:
    return fmpq(*float(value).as_integer_ratio())


def fractions(matrix: Vector) -> Fractions:
    return fmpq_mat(*matrix.shape, [fraction(value) for value in matrix.ravel().tolist()])


def column(values: list[Fraction]) -> Fractions:
    return fmpq_mat(len(values), 1, values)


def rounded(values: list[Fraction]) -> Vector:
    return np.array([float(value) for value in values])


def combine(weights: Vector, X: Vector) -> Fractions:
    """Σ weightᵢxᵢ as an exact column."""
    terms = (fractions(term[:, None]) for term in exact_terms(weights, X))
    return sum(terms, start=fmpq_mat(X.shape[1], 1))
