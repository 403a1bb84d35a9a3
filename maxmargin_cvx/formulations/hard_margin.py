"""The hard margin: every row on its own side, by a functional margin of at least 1."""

from typing import Any

from ..data import Dataset
from ..program import Program
from .problem import Problem
from .statement import Statement, hyperplane


class HardMargin(Problem):
    name = "hard_margin"
    text = "minimise ½‖β‖² subject to yᵢf(xᵢ) ≥ 1"
    latex = r"\min\ \tfrac12\|\beta\|^2 \quad\text{subject to}\quad y_i f(x_i) \ge 1"

    def state(self, program: Program, cones: bool = True) -> Statement:
        import cvxpy as cp

        beta, intercept, margins = hyperplane(program)
        return Statement(
            objective=cp.Minimize(cp.sum_squares(beta) / 2),
            constraints={"margin": margins >= 1},
            variables={"beta": beta, "intercept": intercept},
        )


def hard_margin(X: Any, y: Any, *, fit_intercept: bool = True) -> Problem:
    """Minimise ½‖β‖² subject to yᵢf(xᵢ) ≥ 1."""
    return HardMargin(Dataset.of(X, y), fit_intercept=bool(fit_intercept))
