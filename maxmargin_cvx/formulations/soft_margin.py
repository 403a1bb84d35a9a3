"""The soft margin: a row may fall short of the margin by ξᵢ, at the price Cwᵢξᵢ."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..data import Dataset, row_weights
from ..program import Program
from ..proof import Certificate
from .problem import Problem, checked_C
from .statement import Statement, hyperplane


class SoftMargin(Problem):
    name = "soft_margin"
    text = "minimise ½‖β‖² + C Σ wᵢξᵢ subject to yᵢf(xᵢ) ≥ 1 − ξᵢ, ξᵢ ≥ 0"
    latex = (
        r"\min\ \tfrac12\|\beta\|^2 + C\sum_i w_i\xi_i \quad\text{subject to}\quad"
        r" y_i f(x_i) \ge 1 - \xi_i,\ \ \xi_i \ge 0"
    )

    def state(self, program: Program, cones: bool = True) -> Statement:
        import cvxpy as cp

        beta, intercept, margins = hyperplane(program)
        xi = cp.Variable(program.n, name="xi")
        return Statement(
            objective=cp.Minimize(cp.sum_squares(beta) / 2 + program.upper @ xi),
            constraints={"margin": margins >= 1 - xi, "slack": xi >= 0},
            variables={"beta": beta, "intercept": intercept, "xi": xi},
            upper=program.upper,
        )

    def multipliers(self, certificate: Certificate) -> Mapping[str, Any]:
        alpha = certificate.point.alpha
        return {"margin": alpha, "slack": partial(np.subtract, self.upper, alpha)}

    def _checked_C(self, C: Any) -> float:
        return checked_C(C, infinite_allowed=False)


def soft_margin(
    X: Any,
    y: Any,
    C: float = 1.0,
    *,
    sample_weight: Any = None,
    class_weight: Any = None,
    fit_intercept: bool = True,
) -> Problem:
    """Minimise ½‖β‖² + C Σ wᵢξᵢ subject to yᵢf(xᵢ) ≥ 1 − ξᵢ and ξᵢ ≥ 0."""
    data = Dataset.of(X, y)
    weights = row_weights(data, sample_weight, class_weight)
    return SoftMargin(data, checked_C(C, infinite_allowed=False), weights, bool(fit_intercept))
