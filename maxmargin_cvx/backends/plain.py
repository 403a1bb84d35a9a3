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
from ..program import Point, Program
from ..proof import Certificate, certify, is_delicate, refine, settle
from ..proof.exact import FEW_PIVOTS
from ..solution import BackendRun
from .conditioning import Centred, Conditioned, moderating_factor
from .outcome import Outcome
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
                    require_separable(program, session.watch, best.point.alpha if best else None)
                    searched = True
            if best is not None:
                session.watch.report(best.gap)
                if best.holds:
                    break
        if session.finished or (best is not None and best.holds):
            break
    run = run or BackendRun(session.status, backend.method, 0)
    return session.outcome(best, replace(run, iterations=session.iterations), form=form)


def _attempts(centred: Centred, problem: Problem, cones: bool) -> Iterator[Attempt]:
    radius, upper = centred.radius, centred.source.upper
    # A thin margin makes β long. Shrinking the unit of length brings it back towards 1.
    scales = [centred.typical_entry / 2**k for k in (0, 4, 8, 12, 16, 20)]
    if centred.source.is_hard:
        for scale in scales:
            yield Attempt(scale)
            if cones and problem.quadratic_form != "as stated":
                yield Attempt(scale, cones=False)
        return
    largest, factor = float(upper.max()) * radius**2, moderating_factor(upper, radius)
    if factor != 1:
        yield from (Attempt(scale, factor) for scale in scales[factor < 1 : 2])
    # After the natural unit: halfway to the one in which C is 1, and then all the way.
    units = (scales[0], radius / largest**0.25, radius / largest**0.5, radius)
    for power in dict.fromkeys(round(math.log2(unit)) for unit in units):
        yield Attempt(2.0**power)
    for moderate in (1e4, 1e2):
        if largest > moderate:
            yield Attempt(radius, moderate / largest)


def _judge(
    statement: Statement, view: Conditioned, session: Session, tol: float
) -> tuple[Certificate, BackendRun] | None:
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

    # With a tiny C, α and β are in proportion to it. With a huge one, β no longer moves.
    shrink = max(factor, 1)
    coef, support = own.beta / shrink if len(own.beta) else None, np.flatnonzero(point.alpha)
    run = BackendRun(
        session.status, method, 0, measure.gap, residuals, coef, support, own.alpha / shrink
    )
    certificates = []
    for candidate in _refinements(program, seen, point, factor):
        certificates.append(certify(program, candidate, tol))
        if certificates[-1].holds:
            break
    best = min(certificates, key=lambda certificate: certificate.excess)
    if is_delicate(program, best):
        # Float refinement may have spoilt the active set that the backend found.
        best = settle(program, best if best.holds else certificates[-1], session.watch, FEW_PIVOTS)
    return best, run


def _refinements(program: Program, seen: Program, point: Point, factor: float) -> Iterator[Point]:
    """Candidates for the true program, from a point of the one with `factor` times its C."""
    if factor > 1:
        # At the true C, the differences between margins may be too small to refine on.
        point = _at_true_C(program, seen, refine(seen, point)[0], factor)
        if program.fit_intercept and len(free := program.free_rows(point.alpha)):
            on_margin = program.signs[free] - program.scores(point)[free]
            point = point._replace(intercept=float(on_margin.mean()))
        yield point
    elif factor < 1 and np.any((point.alpha >= seen.upper) & (point.alpha > 0)):
        point = _at_true_C(program, seen, point, factor)
    yield refine(program, point)[0]
    yield point


def _at_true_C(program: Program, seen: Program, point: Point, factor: float) -> Point:
    alpha = np.where(point.alpha >= seen.upper, program.upper, point.alpha / factor)
    return Point(point.beta / max(factor, 1), point.intercept, alpha)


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
