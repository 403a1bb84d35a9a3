"""A built-in formulation on a CVXPY solver: condition, solve, recover, refine, certify.

An attempt that is not certified is followed by another on the same solver: first to a tighter
tolerance, then in other units.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Vector
from ..formulations import Problem, Statement
from ..program import Point
from ..proof import Certificate, certify, refine
from .conditioning import Centred, Conditioned, moderating_factor
from .outcome import CvxpyRun, Outcome
from .separability import require_separable, require_separable_sample
from .session import Session


class Attempt(NamedTuple):
    scale: float = 1.0
    C_factor: float = 1.0
    cones: bool = True


def solve_plain(problem: Problem, session: Session, tol: float, condition: bool) -> Outcome:
    program, backend = problem.program, session.backend
    with session.timing("modelling"):
        centred = Centred.of(program, move=condition)
    with session.timing("proof"):
        require_separable_sample(program, session.watch)
    accuracies = backend.accuracies(tol)
    attempts = _attempts(centred, problem, backend.cones) if condition else [Attempt()]
    best: Certificate | None = None
    run, form, searched = None, "as stated", False
    for attempt in attempts:
        with session.timing("modelling"):
            view = Conditioned(centred, attempt.scale, attempt.C_factor, not backend.quadratic)
            statement = problem.state(view.program, backend.cones and attempt.cones)
            model = statement.to_cvxpy()
        for solved in session.runs(model, accuracies if condition else accuracies[:1]):
            with session.timing("proof"), np.errstate(all="ignore"):
                found = _judge(statement, view, session, tol) if solved else None
                if found and (best is None or found[0].excess < best.excess):
                    (best, run), form = found, statement.form
                if not (searched or (best and (best.holds or best.margins.min() > 0))):
                    require_separable(program, session.watch, best and best.point.alpha)
                    searched = True
            if best is not None:
                session.watch.report(best.gap)
                if best.holds:
                    break
        if session.finished or (best is not None and best.holds):
            break
    run = run or CvxpyRun(session.status, backend.method, 0)
    return session.outcome(best, replace(run, iterations=session.iterations), form=form)


def _attempts(centred: Centred, problem: Problem, cones: bool) -> Iterator[Attempt]:
    radius, upper = centred.radius, centred.source.upper
    # A thin margin makes β long. Shrinking the unit of length brings it back towards 1.
    scales = [radius, radius / 2**5, radius / 2**10, radius / 2**15, radius / 2**20]
    if centred.source.is_hard:
        for scale in scales:
            yield Attempt(scale)
            if cones and problem.quadratic_form != "as stated":
                yield Attempt(scale, cones=False)
        return
    largest, factor = float(upper.max()) * radius**2, moderating_factor(upper, radius)
    if factor != 1:
        yield from (Attempt(scale, factor) for scale in scales[factor < 1 : 2])
    # Halfway to the unit in which C is 1, and then all the way.
    for scale in dict.fromkeys(round(math.log2(radius / largest**p)) for p in (0, 0.25, 0.5)):
        yield Attempt(2.0**scale)
    for moderate in (1e4, 1e2):
        if largest > moderate:
            yield Attempt(radius, moderate / largest)


def _judge(
    statement: Statement, view: Conditioned, session: Session, tol: float
) -> tuple[Certificate, CvxpyRun] | None:
    """The refined answer's certificate, and the measure of the backend's own answer."""
    program, factor = view.centred.source, view.C_factor
    raw = statement.point()
    if not (np.isfinite(raw.alpha).all() and math.isfinite(raw.beta.sum() + raw.intercept)):
        return None
    if statement.surplus is None:
        surplus = view.program.signs * (view.program.scores(raw) + raw.intercept) - 1
    else:
        surplus = statement.surplus()
    alpha = on_bounds(raw.alpha, view.program.upper, surplus, view.program.signs)
    own, point = view.restore(raw), view.restore(raw._replace(alpha=alpha))

    # Complementarity is a matter of which α count as 0, so it is measured once that is settled.
    seen = replace(program, upper=program.upper * factor)
    measure, settled = certify(seen, own, tol), certify(seen, point, tol)
    residuals = {**measure.residuals, "complementarity": settled.residuals["complementarity"]}
    method = session.method(factor)

    at_bound = np.zeros(program.n, dtype=bool)
    at_bound[view.centred.rows] = alpha == view.program.upper
    # With a tiny C, α and β are in proportion to it. With a huge one, β no longer moves.
    ratio = 1 / factor if factor > 1 or at_bound.any() else 1.0
    point = Point(point.beta / max(factor, 1), point.intercept, point.alpha * ratio)
    point.alpha[at_bound] = program.upper[at_bound]
    coef = own.beta / max(factor, 1) if len(own.beta) else None
    support = np.flatnonzero(point.alpha)
    run = CvxpyRun(
        session.status, method, 0, measure.gap, residuals, coef, support, own.alpha * ratio
    )

    certificate = certify(program, refine(program, point)[0], tol)
    if not certificate.holds and factor == 1 and settled.excess < certificate.excess:
        certificate = settled
    return certificate, run


def on_bounds(alpha: Vector, upper: Vector, surplus: Vector, signs: Vector) -> Vector:
    """α, with each αᵢ put on the bound that complementarity points to.

    At the optimum, αᵢ or the surplus yᵢf(xᵢ) − 1 is 0. Near it, that is whichever is the smaller,
    each taken against its own scale. The same goes for uᵢ − αᵢ and the shortfall.
    """
    alpha = np.clip(alpha, 0, upper)
    size = np.minimum(upper, alpha.max())
    spread = float(np.ptp(signs * (surplus + 1)))
    pull = size * surplus / (min(spread, 1.0) or 1.0)
    return np.where(alpha < pull, 0.0, np.where(upper - alpha < -pull, upper, alpha))
