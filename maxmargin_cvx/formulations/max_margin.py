"""The widest slab: maximise 2/‖β‖ subject to yᵢf(xᵢ) ≥ 1.

That is not convex as written. With γ = 1/‖β‖, u = γβ and c = γβ₀ it is the cone program

    maximise 2γ subject to yᵢ(u·xᵢ + c) ≥ γ, ‖u‖ ≤ 1.

A backend without cones minimises the square of the reciprocal instead: the hard margin.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Vector
from ..data import Dataset
from ..program import Point, Program
from ..proof import Certificate
from .hard_margin import HardMargin
from .problem import Problem
from .statement import Statement, hyperplane


class MaxMargin(HardMargin):
    name = "max_margin"
    quadratic_form = "squared"
    text = "maximise 2/‖β‖ subject to yᵢf(xᵢ) ≥ 1"
    latex = r"\max\ \frac{2}{\|\beta\|} \quad\text{subject to}\quad y_i f(x_i) \ge 1"

    def state(self, program: Program, cones: bool = True) -> Statement:
        import cvxpy as cp

        if not cones:
            return replace(super().state(program), form=self.quadratic_form)
        direction, offset, distances = hyperplane(program, names=("direction", "offset"))
        gamma = cp.Variable(name="gamma")
        margin = distances >= gamma

        def recover() -> Point:
            scale = 1 / np.float64(gamma.value)
            alpha = margin.dual_value / 2 * scale**2
            return Point(direction.value * scale, float(offset.value * scale), alpha)

        return Statement(
            objective=cp.Maximize(2 * gamma),
            constraints={"margin": margin, "unit_length": cp.norm(direction) <= 1},
            variables={"direction": direction, "offset": offset, "gamma": gamma},
            recover=recover,
            form="cone",
        )

    def multipliers(self, certificate: Certificate) -> Mapping[str, Vector | float]:
        alpha, width = certificate.point.alpha, self.value(certificate)
        return {"margin": alpha * width**2 / 2, "unit_length": width}

    def value(self, certificate: Certificate) -> float:
        return 2 / certificate.norm if certificate.norm else np.inf


def max_margin(X: Any, y: Any, *, fit_intercept: bool = True) -> Problem:
    """Maximise the width 2/‖β‖ subject to yᵢf(xᵢ) ≥ 1."""
    return MaxMargin(Dataset.of(X, y), fit_intercept=bool(fit_intercept))
