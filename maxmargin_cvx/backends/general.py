"""Added constraints, or a user's formulation, on a CVXPY solver.

β = Σαᵢyᵢxᵢ no longer holds, so the certificate is that of the statement's standard form.
"""

from collections.abc import Iterator
from itertools import chain

import cvxpy as cp
import numpy as np

from ..errors import SolveError
from ..formulations import Problem
from .outcome import CvxpyRun, Outcome
from .polish import Measure, complementary, measure, polished
from .reading import read_answer
from .separability import require_separable, require_separable_sample
from .session import Session
from .standard_form import Pair, Scaling, StandardForm


def solve_general(problem: Problem, session: Session, tol: float, condition: bool) -> Outcome:
    program, backend = problem.program, session.backend
    with session.timing("modelling"):
        statement = problem.statement(program)
        form, unpack = StandardForm.of(statement.to_cvxpy())
    if form.cones.second_order:
        session.require_cones(f"This {problem.name} problem")
    # Constraints on α can bound the dual even where the classes overlap.
    needs_separable = problem.built_in and "margin" in statement.constraints
    if needs_separable:
        require_separable_sample(program, session.watch)

    best: tuple[Measure, Pair, Pair, Pair, str] | None = None
    statuses: set[str] = set()
    accuracies = backend.accuracies(tol) if condition else backend.accuracies(tol)[:1]
    for scaling, own in _answers(form, session, accuracies, condition, statuses):
        with session.timing("proof"), np.errstate(all="ignore"):
            scaled, start = form.scaled(scaling), scaling.apply(own)
            settled = scaling.restore(complementary(scaled, start))
            for pair in chain(map(scaling.restore, polished(scaled, start)), [settled]):
                found = measure(form, pair)
                if best is None or found.excess(tol) < best[0].excess(tol):
                    best = found, pair, own, settled, session.status
                if found.excess(tol) <= 1 or session.watch.expired:
                    break
        assert best is not None
        session.watch.report(best[0].gap)
        if best[0].excess(tol) <= 1:
            break
    else:
        if needs_separable or (problem.built_in and cp.UNBOUNDED in statuses):
            require_separable(program, session.watch)
        _require_optimum(problem, backend.name, statuses, list(statement.constraints))
    if best is None:
        return session.outcome(None, CvxpyRun(session.status, backend.method, session.iterations))

    found, pair, own, settled, status = best
    with session.timing("proof"), np.errstate(all="ignore"):
        # Complementarity is a matter of which multipliers count as 0, so that is settled first.
        gap, residuals = measure(form, own)
        unpack(own)
        beta, _, alpha = statement.point()
        unpack(settled)
        residuals["complementarity"] = measure(form, settled).residuals["complementarity"]
        coef, support = beta if len(beta) else None, np.flatnonzero(statement.point().alpha > 0)
        run = CvxpyRun(
            status, backend.method, session.iterations, gap, residuals, coef, support, alpha
        )
        unpack(pair)
        answer = read_answer(problem, statement, found, tol)
    return session.outcome(run=run, form=statement.form, **answer._asdict())


def _answers(
    form: StandardForm,
    session: Session,
    accuracies: list[float],
    condition: bool,
    statuses: set[str],
) -> Iterator[tuple[Scaling, Pair]]:
    """The solver's answers, in the form's own units, to each tolerance under each scaling."""
    scalings = [form.unscaled()]
    if condition:
        with session.timing("modelling"):
            balanced = form.balanced()
        reweighed = [balanced._replace(cost=balanced.cost * 2.0**k) for k in (-8, 8)]
        scalings = [balanced, *scalings, *reweighed]
    for scaling in scalings:
        if session.finished:
            return
        with session.timing("modelling"):
            model, read = form.scaled(scaling).model()
        for solved in session.runs(model, accuracies):
            statuses.add(session.status.removesuffix("_inaccurate"))
            if solved and np.isfinite(np.concatenate(read())).all():
                yield scalings[0], scaling.restore(read())


def _require_optimum(problem: Problem, backend: str, statuses: set[str], names: list[str]) -> None:
    if cp.INFEASIBLE in statuses and cp.OPTIMAL not in statuses:
        raise SolveError(
            f"The {backend} backend reports that this {problem.name} problem is infeasible: "
            f"no point meets all of its constraints ({', '.join(names)}). Loosen or drop one."
        )
    if cp.UNBOUNDED in statuses and cp.OPTIMAL not in statuses:
        raise SolveError(
            f"The {backend} backend reports that this {problem.name} problem is unbounded: "
            "its objective improves without end."
        )
