"""From a solved statement to the terms of a solution: hyperplane, α, margins and multipliers."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from ..arrays import Vector
from ..errors import SolveError
from ..formulations import Problem, Statement
from ..program import Point, Program
from ..proof import Certificate, certify
from ..proof.evidence import intercept_ends
from .polish import Measure

ROUNDING = 1e-12


class Answer(NamedTuple):
    certificate: Certificate
    upper: Vector
    value: float
    multipliers: dict[str, Any]


def read_answer(problem: Problem, statement: Statement, measure: Measure, tol: float) -> Answer:
    unit, holds = statement.unit_value, measure.excess(tol) <= 1
    if not unit > 0:
        raise SolveError(
            f"{problem.name} ended with a margin of {unit:g} in place of a positive one, so it "
            "defines no classifier on this data. Change its parameters."
        )
    upper = np.broadcast_to(statement.upper / unit, problem.data.n).astype(np.float64)
    program = replace(problem.program, upper=upper)
    beta, intercept, alpha = statement.point()
    # α reaches its bound through the stationarity of ξ, and so misses it by that residual.
    miss = ROUNDING + 2 * measure.residuals["stationarity"] * holds
    alpha = np.where(np.isclose(alpha, upper, rtol=miss, atol=0), upper, alpha) + 0.0
    point = Point(beta + 0.0, intercept, alpha)
    multipliers = {name: _multiplier(c) for name, c in statement.constraints.items()}
    value = float(statement.objective.value)

    scores = program.scores(point)
    interval = (intercept, intercept)
    if holds and isinstance(statement.variables.get("intercept"), cp.Variable):
        interval = _intercept_interval(program, statement, point, scores)
    elif holds and problem.built_in and (plain := certify(program, point, tol)).holds:
        # The dual, at an α that is also optimal without the added constraints.
        own = problem.multipliers(plain)
        if not any(np.any(found) for name, found in multipliers.items() if name not in own):
            return Answer(plain, upper, value, {**multipliers, **own})
    if problem.built_in and problem.name == "dual" and problem.fit_intercept:
        # This multiplier is the intercept, and the rows may have been centred.
        multipliers["balance"] -= program.intercept_shift(beta)

    point = point._replace(intercept=(interval[0] + interval[1]) / 2)
    margins = program.signs * (scores + point.intercept)
    norm = math.sqrt(abs(float(beta @ beta if len(beta) else (alpha * program.signs) @ scores)))
    priced = np.isfinite(upper) & (alpha >= upper if holds and "margin" in multipliers else True)
    objective = norm**2 / 2 + float(upper[priced] @ np.maximum(1 - margins[priced], 0))
    certificate = Certificate(point, margins, norm, interval, objective, *measure, tol)
    if problem.built_in and statement.form == "squared":
        value = problem.value(certificate)
    return Answer(certificate, upper, value, multipliers)


def _multiplier(constraint: cp.Constraint) -> Any:
    """A float, or an array in the constraint's shape. A cone's parts are joined end to end."""
    value = constraint.dual_value
    if isinstance(value, list):
        return np.concatenate([np.ravel(part) for part in value])
    return np.array(value) + 0.0 if constraint.shape else float(np.asarray(value).item())


def _intercept_interval(
    program: Program, statement: Statement, point: Point, scores: Vector
) -> tuple[float, float]:
    """All β₀ that are optimal with this β. Complementarity bounds them; the statement decides."""
    start, unit = point.intercept, statement.unit_value
    lows, highs = intercept_ends(program, point.alpha, scores)
    ends = float(lows.max()), float(highs.min())
    if not ROUNDING * (1 + abs(start)) < ends[1] - ends[0] < math.inf:
        return start, start
    intercept, xi = statement.variables["intercept"], statement.variables.get("xi")
    best = float(statement.objective.value)
    violations = [np.asarray(c.violation()) for c in statement.constraints.values()]

    def is_optimal(candidate: float) -> bool:
        intercept.save_value(np.full(intercept.shape, candidate * unit))
        if isinstance(xi, cp.Variable) and xi.shape == scores.shape:
            xi.save_value(unit * np.maximum(1 - program.signs * (scores + candidate), 0))
        allowed = ROUNDING * unit * (1 + abs(candidate))
        return math.isclose(statement.objective.value, best, rel_tol=ROUNDING) and all(
            np.all(constraint.violation() <= before + allowed)
            for constraint, before in zip(statement.constraints.values(), violations, strict=True)
        )

    low, high = (_farthest(is_optimal, start, end) for end in ends)
    return (low, high) if high - low > 1e-6 * (ends[1] - ends[0]) else (start, start)


def _farthest(holds: Callable[[float], bool], start: float, end: float) -> float:
    """The optimal set is convex, so bisection finds its edge."""
    if holds(end):
        return end
    for _ in range(44):
        middle = (start + end) / 2
        start, end = (middle, end) if holds(middle) else (start, middle)
    return start
