"""Formulations that users write: a function from rows, signs and parameters to a `Statement`."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import update_wrapper
from numbers import Real
from typing import Any, Self

import numpy as np

from ..arrays import read_only
from ..data import Dataset
from ..errors import DataError
from ..program import Program
from .constraints import require_convex
from .problem import Problem, checked_C
from .statement import Statement


class Formulation:
    """A builder, called like the built-in ones: `builder(X, y, ...)` gives a problem."""

    def __init__(self, function: Callable[..., Statement]) -> None:
        update_wrapper(self, function)
        self.function, self.name = function, function.__name__

    def __call__(self, X: Any, y: Any, *values: Any, **named: Any) -> Problem:
        return self.on(Dataset.of(X, y), *values, **named)

    def takes(self, parameter: str) -> bool:
        return parameter in inspect.signature(self.function).parameters

    def on(self, data: Dataset, /, *values: Any, **named: Any) -> Custom:
        signature = inspect.signature(self.function)
        try:
            bound = signature.bind(data.X, data.signs, *values, **named)
        except TypeError as error:
            raise DataError(f"{self.name}{signature}: {error}.") from error
        bound.apply_defaults()
        given = dict(list(bound.arguments.items())[2:])
        C = checked_C(given["C"], infinite_allowed=True) if "C" in given else math.inf
        intercept = bool(given.get("fit_intercept", True))
        return Custom(data, C, fit_intercept=intercept, builder=self, parameters=given)


def formulation(function: Callable[..., Statement]) -> Formulation:
    """Turn `function(X, y, ...) -> Statement` into a builder that every CVXPY backend can solve.

    The function is given X as a checked matrix and y as signs ±1. The first paragraph of its
    docstring is shown as the mathematics. Parameters named `C` and `fit_intercept` are the ones
    that `with_C` and `restate` set.
    """
    return Formulation(function)


@dataclass(frozen=True, eq=False, repr=False)
class Custom(Problem):
    built_in = False

    builder: Formulation = field(kw_only=True)
    parameters: Mapping[str, Any] = field(kw_only=True)

    @property
    def name(self) -> str:
        return self.builder.name

    @property
    def text(self) -> str:
        summary = (self.builder.__doc__ or "your own formulation").strip().split("\n\n")[0]
        return " ".join(summary.split())

    def state(self, program: Program, cones: bool = True) -> Statement:
        X = self.data.X.astype(np.float64, copy=False)
        rows = read_only(X) if isinstance(X, np.ndarray) else X.copy()
        names = list(inspect.signature(self.builder.function).parameters)[:2]
        arguments = dict(zip(names, (rows, read_only(self.data.signs)), strict=True))
        call = inspect.signature(self.builder.function).bind_partial()
        call.arguments.update({**arguments, **self.parameters})
        statement = self.builder.function(*call.args, **call.kwargs)
        self._check(statement)
        return statement

    def with_C(self, C: float) -> Self:
        if "C" not in self.parameters:
            return super().with_C(C)
        C = checked_C(C, infinite_allowed=True)
        return replace(self, C=C, parameters={**self.parameters, "C": C})

    def _settings(self) -> list[str]:
        shown = [
            f"{name} = {value if isinstance(value, Real) else type(value).__name__}"
            for name, value in self.parameters.items()
        ]
        return shown or ["no parameters"]

    def _check(self, statement: Any) -> None:
        import cvxpy as cp

        if not isinstance(statement, Statement):
            raise DataError(f"{self.name} must return a Statement, not {type(statement).__name__}.")
        objective = statement.objective
        if not (isinstance(objective, cp.Minimize | cp.Maximize) and objective.is_dcp()):
            raise DataError(
                f"The objective of {self.name} must be a cp.Minimize or cp.Maximize that is "
                "convex by CVXPY's rules (DCP)."
            )
        if not all(isinstance(p, Mapping) for p in (statement.constraints, statement.variables)):
            raise DataError(f"{self.name} must name its constraints and variables, in two dicts.")
        for name, constraint in statement.constraints.items():
            require_convex(name, constraint)
        if statement.recover is None:
            beta, margin = statement.variables.get("beta"), statement.constraints.get("margin")
            if beta is None or beta.size != self.data.d:
                raise DataError(f'{self.name} needs a variable "beta" of size {self.data.d}.')
            if margin is None or margin.size != self.data.n:
                raise DataError(
                    f'{self.name} needs a constraint "margin" with one entry for each of the '
                    f"{self.data.n} rows: its multiplier is α."
                )
