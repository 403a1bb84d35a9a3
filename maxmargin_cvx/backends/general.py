"""Added constraints, or a user's formulation, on a CVXPY solver.

β = Σαᵢyᵢxᵢ no longer holds, so the certificate is that of the statement's standard form.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from ..arrays import EPSILON
from ..errors import SolveError
from ..formulations import Problem, Statement
from ..program import Point, Program
from ..solution import BackendRun
from .conditioning import moderating_factor
from .outcome import Outcome
from .polish import Measure, complementary, measure, polished
from .reading import read_answer
from .separability import require_separable, require_separable_sample
from .session import Session
from .standard_form import Pair, Scaling, StandardForm

EXACT = 1e-14


class Reply(NamedTuple):
    """The solver's answer to `form`, which is the true one at `C_factor` times its C."""

    form: StandardForm
    C_factor: float
    scaling: Scaling
    pair: Pair
    status: str


def solve_general(problem: Problem, session: Session, tol: float, condition: bool) -> Outcome:
    program = problem.program
    with session.timing("modelling"):
        statement = problem.statement(program)
        form, unpack = StandardForm.of(statement.to_cvxpy())
    if form.cones.second_order:
        session.require_cones(f"This {problem.name} problem")
    # Constraints on α can bound the dual even where the classes overlap.
    needs_separable = problem.built_in and "margin" in statement.constraints
    if needs_separable:
        require_separable_sample(program, session.watch)

    reach = min(float(program.upper.sum()) * program.space.radius**2, 1.0)
    best: tuple[Measure, Pair, Reply] | None = None
    for reply in _replies(problem, form, session, tol, condition):
        with session.timing("proof"), np.errstate(all="ignore"):
            for pair in _refinements(form, reply):
                found = measure(form, pair, reach)
                if problem.built_in and "alpha" in statement.variables:
                    unpack(pair)
                    found = _with_cancellation(found, program, statement.point())
                if best is None or found.excess(tol) < best[0].excess(tol):
                    best = found, pair, reply
                # A point that passes, but is not exact, may still have α a little off its bound.
                if found.excess(min(tol, EXACT)) <= 1 or session.watch.expired:
                    break
        assert best is not None
        session.watch.report(best[0].gap)
        if best[0].excess(tol) <= 1:
            break
    else:
        if needs_separable or (problem.built_in and session.only_reported(cp.UNBOUNDED)):
            require_separable(program, session.watch)
        _require_optimum(problem, statement, session)
    if best is None:
        run = BackendRun(session.status, session.backend.method, session.iterations)
        return session.outcome(None, run)

    found, pair, reply = best
    with session.timing("proof"), np.errstate(all="ignore"):
        run = _own_run(reply, statement, unpack, session)
        unpack(pair)
        answer = read_answer(problem, statement, found, tol)
    return session.outcome(run=run, form=statement.form, **answer._asdict())


def _with_cancellation(found: Measure, program: Program, point: Point) -> Measure:
    """The dual has β only as Σαᵢyᵢxᵢ, so the rounding of α counts as an error in the margins."""
    radius = program.space.radius
    noise = EPSILON * float(np.linalg.norm(point.alpha)) * radius**2
    if len(point.beta):
        noise /= max(float(np.linalg.norm(point.beta)) * radius, 1.0)
    stationarity = max(found.residuals["stationarity"], noise)
    return Measure(found.gap, {**found.residuals, "stationarity": stationarity})


def _replies(
    problem: Problem, form: StandardForm, session: Session, tol: float, condition: bool
) -> Iterator[Reply]:
    """An answer to each tolerance, under each scaling in turn."""
    accuracies = session.backend.accuracies(tol)[: None if condition else 1]
    with session.timing("modelling"):
        forms = [*_stand_ins(problem), (form, 1.0)] if condition else [(form, 1.0)]
        balanced = [given.balanced() for given, _ in forms]
    # The objective's weight against the constraints. None leaves the form in the user's units.
    for weight in (1.0, 2.0**8, 2.0**-8, None) if condition else (None,):
        for (given, factor), natural in zip(forms, balanced, strict=True):
            if session.finished:
                return
            scaling = natural._replace(cost=natural.cost * weight) if weight else given.unscaled()
            with session.timing("modelling"):
                model, read = given.scaled(scaling).model()
            for solved in session.runs(model, accuracies):
                if solved and np.isfinite(np.concatenate(read())).all():
                    yield Reply(given, factor, natural, scaling.restore(read()), session.status)


def _stand_ins(problem: Problem) -> Iterator[tuple[StandardForm, float]]:
    """Where C is extreme, the active set is first sought at a moderate one."""
    if problem.built_in and not problem.program.is_hard:
        factor = moderating_factor(problem.upper, problem.program.space.radius)
        if factor != 1:
            other = problem.with_C(problem.C * factor)
            yield StandardForm.of(other.statement(other.program).to_cvxpy())[0], factor


def _refinements(form: StandardForm, reply: Reply) -> Iterator[Pair]:
    scaling = reply.scaling
    true, given, start = form.scaled(scaling), reply.form.scaled(scaling), scaling.apply(reply.pair)
    return map(scaling.restore, chain(polished(true, given, start), [complementary(given, start)]))


def _own_run(
    reply: Reply, statement: Statement, unpack: Callable[[Pair], None], session: Session
) -> BackendRun:
    scaled, own = reply.form.scaled(reply.scaling), reply.scaling.apply(reply.pair)
    gap, residuals = measure(scaled, own, strict=False)
    unpack(reply.pair)
    beta, _, alpha = statement.point()
    # Complementarity is a matter of which multipliers count as 0, so that is settled first.
    settled = complementary(scaled, own)
    residuals["complementarity"] = measure(scaled, settled, strict=False).residuals[
        "complementarity"
    ]
    unpack(reply.scaling.restore(settled))
    support = np.flatnonzero(statement.point().alpha > 0)
    shrink = max(reply.C_factor, 1)
    coef, method = beta / shrink if len(beta) else None, session.method(reply.C_factor)
    return BackendRun(
        reply.status, method, session.iterations, gap, residuals, coef, support, alpha / shrink
    )


def _require_optimum(problem: Problem, statement: Statement, session: Session) -> None:
    report = f"The {session.backend.name} backend reports that this {problem.name} problem is"
    if session.only_reported(cp.INFEASIBLE):
        raise SolveError(
            f"{report} infeasible: no point meets all of its constraints "
            f"({', '.join(statement.constraints)}). Loosen or drop one."
        )
    if session.only_reported(cp.UNBOUNDED):
        raise SolveError(f"{report} unbounded: its objective improves without end.")
