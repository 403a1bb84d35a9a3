"""A formulation written out in CVXPY, with names for its parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..program import Point, Program
from ..spaces import Rows

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True)
class Statement:
    """`recover` is the way back: it reads (β, β₀, α) off the solved variables and multipliers."""

    objective: cp.Minimize | cp.Maximize
    constraints: Mapping[str, cp.Constraint]
    variables: Mapping[str, cp.Expression]
    recover: Callable[[], Point]
    form: str = "as stated"


def hyperplane(
    program: Program, names: tuple[str, str] = ("beta", "intercept")
) -> tuple[Any, Any, Any]:
    """The variables β and β₀ (the constant 0 without an intercept), and the margins yᵢf(xᵢ)."""
    import cvxpy as cp

    assert isinstance(program.space, Rows)
    beta = cp.Variable(program.space.d, name=names[0])
    intercept = cp.Variable(name=names[1]) if program.fit_intercept else cp.Constant(0.0)
    return beta, intercept, cp.multiply(program.signs, program.space.X @ beta + intercept)
