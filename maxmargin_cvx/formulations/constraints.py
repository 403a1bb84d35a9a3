"""The user's own constraints, added to a statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from ..errors import DataError
from .statement import Statement

# Takes the named variables; returns a constraint, a list of them, or a dict of named ones.
ConstraintMaker: TypeAlias = Callable[[Any], Any]


class UnknownVariableError(DataError, AttributeError):
    """A constraint asked for a variable that the formulation does not have."""


class Variables:
    """A formulation's variables, as attributes."""

    def __init__(self, formulation: str, variables: Mapping[str, Any]) -> None:
        self._formulation, self._names = formulation, ", ".join(variables)
        vars(self).update(variables)

    def __getattr__(self, name: str) -> Any:
        message = f"{self._formulation} has no variable {name!r}. It has {self._names}."
        if self._formulation == "dual" and name in ("beta", "intercept", "xi"):
            message += (
                " Restricting Σαᵢyᵢxᵢ in the dual would not give the constrained SVM: put the "
                'constraint on the primal, as in problem.restate("soft_margin").'
            )
        raise UnknownVariableError(message)


def constrained(
    statement: Statement, makers: Iterable[ConstraintMaker], variables: Variables
) -> Statement:
    """Constraints without a name or a label become constraint_0, constraint_1 and so on."""
    constraints = dict(statement.constraints)
    for make in makers:
        made = make(variables)
        if isinstance(made, Mapping):
            pairs = list(made.items())
        else:
            listed = made if isinstance(made, Iterable) else [made]
            pairs = [(getattr(constraint, "label", None), constraint) for constraint in listed]
        for given, constraint in pairs:
            position = len(constraints) - len(statement.constraints)
            name = f"constraint_{position}" if given is None else str(given)
            if name in constraints:
                raise DataError(f"There is already a constraint named {name!r}. Choose another.")
            require_convex(name, constraint)
            constraints[name] = constraint
    return replace(statement, constraints=constraints)


def require_convex(name: str, constraint: Any) -> None:
    import cvxpy as cp

    if not isinstance(constraint, cp.Constraint):
        raise DataError(
            f"{name!r} must be a CVXPY constraint, such as v.beta >= 0, "
            f"not a {type(constraint).__name__}."
        )
    if not constraint.is_dcp():
        raise DataError(f"The constraint {name!r} is not convex by CVXPY's rules (DCP).")
