"""The built-in formulations by name, and the move of a problem from one to another."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

from ..errors import DataError
from .custom import Formulation
from .dual import Dual, dual
from .hard_margin import HardMargin, hard_margin
from .max_margin import MaxMargin, max_margin
from .problem import Problem
from .soft_margin import SoftMargin, soft_margin

_KINDS: dict[Callable[..., Problem], type[Problem]] = {
    hard_margin: HardMargin,
    soft_margin: SoftMargin,
    dual: Dual,
    max_margin: MaxMargin,
}
BUILDERS = {builder.__name__: builder for builder in _KINDS}


def restated(
    problem: Problem, formulation: Any, C: float | None, parameters: Mapping[str, Any]
) -> Problem:
    if isinstance(formulation, Formulation):
        return _as_custom(problem, formulation, C, parameters)
    builder = BUILDERS.get(formulation) if isinstance(formulation, str) else formulation
    if builder not in BUILDERS.values():
        raise DataError(
            f"Unknown formulation {formulation!r}. The choices are {', '.join(BUILDERS)}."
        )
    assert builder is not None
    name, kind = builder.__name__, _KINDS[builder]
    if parameters:
        raise DataError(f"restate sets only C for {name}, not {', '.join(parameters)}.")
    hard = issubclass(kind, HardMargin)
    _require_room(problem, name, kernel=kind is Dual, weights=not hard)
    other = kind(**{field.name: getattr(problem, field.name) for field in fields(Problem)})
    if hard and C in (None, math.inf):
        return replace(other, C=math.inf)
    if C is None:
        C = 1.0 if kind is SoftMargin and math.isinf(problem.C) else problem.C
    return other.with_C(C)


def _as_custom(
    problem: Problem, formulation: Formulation, C: float | None, parameters: Mapping[str, Any]
) -> Problem:
    _require_room(problem, formulation.name, kernel=False, weights=False)
    given = dict(parameters)
    if C is not None or (formulation.takes("C") and math.isfinite(problem.C)):
        given["C"] = problem.C if C is None else C
    if formulation.takes("fit_intercept"):
        given.setdefault("fit_intercept", problem.fit_intercept)
    elif not problem.fit_intercept:
        raise DataError(f"{formulation.name} has no parameter fit_intercept to carry it over.")
    other = formulation.on(problem.data, **given)
    return replace(other, extra_constraints=problem.extra_constraints)


def _require_room(problem: Problem, name: str, kernel: bool, weights: bool) -> None:
    if problem.kernel is not None and not kernel:
        raise DataError(f"{name} takes no kernel: only the dual can use {problem.kernel}.")
    if problem.weights is not None and not weights:
        raise DataError(f"{name} takes no weights. Drop them first, with with_weights(None).")
