"""A formulation written out in CVXPY, with names for its parts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Vector
from ..program import Point, Program
from ..spaces import Rows

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class Statement:
    """An objective, named constraints and named variables, with the way back to (β, β₀, α).

    β and β₀ are the variables "beta" and "intercept" (0 if there is none), and α is the multiplier
    of the constraint "margin". A statement without those gives `recover`, which returns all three.

    `upper` is the price of a unit of slack, which bounds α. `unit` is the functional margin that
    the rows are asked for: β, β₀, α and `upper` are divided by it, so that the margin lies at 1.
    `surplus` returns yᵢf(xᵢ) − 1, where the solver knows it better than β tells.
    """

    objective: cp.Minimize | cp.Maximize
    constraints: Mapping[str, cp.Constraint]
    variables: Mapping[str, cp.Expression]
    recover: Callable[[], tuple[Vector, float, Vector]] | None = None
    upper: Vector | float = math.inf
    unit: cp.Expression | float = 1.0
    surplus: Callable[[], Vector] | None = None
    form: str = "as stated"

    def to_cvxpy(self) -> cp.Problem:
        """The constraints keep their names, as labels."""
        import cvxpy as cp

        labelled = [constraint.set_label(name) for name, constraint in self.constraints.items()]
        return cp.Problem(self.objective, labelled)

    @property
    def unit_value(self) -> np.float64:
        return np.float64(np.asarray(getattr(self.unit, "value", self.unit)).item())

    def point(self) -> Point:
        """(β, β₀, α), read off the solved variables and multipliers."""
        if self.recover is not None:
            beta, intercept, alpha = self.recover()
        else:
            beta, alpha = self.variables["beta"].value, self.constraints["margin"].dual_value
            intercept = self.variables["intercept"].value if "intercept" in self.variables else 0.0
        unit = self.unit_value
        return Point(
            np.ravel(beta) / unit,
            float(np.asarray(intercept).item() / unit),
            np.ravel(alpha) / unit,
        )


def hyperplane(
    program: Program, names: tuple[str, str] = ("beta", "intercept")
) -> tuple[Any, Any, Any]:
    """The variables β and β₀ (the constant 0 without an intercept), and the margins yᵢf(xᵢ)."""
    import cvxpy as cp

    assert isinstance(program.space, Rows)
    beta = cp.Variable(program.space.d, name=names[0])
    intercept = cp.Variable(name=names[1]) if program.fit_intercept else cp.Constant(0.0)
    return beta, intercept, cp.multiply(program.signs, program.space.X @ beta + intercept)
