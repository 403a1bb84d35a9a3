"""The adapter for our own engine: take its candidates until one is certified."""

import math
import time
from dataclasses import replace

import numpy as np

from ..arrays import read_only
from ..engine import Engine
from ..errors import NotSeparableError
from ..program import Point, Program
from ..proof import Certificate, certify, find_overlap, is_delicate, settle
from ..proof.exact import fits_fractions
from ..solution import BackendRun
from ..spaces import Rows
from ..threads import single_threaded_blas
from ..watch import Watch
from .outcome import Outcome

FAINT_SCORES = 1e-4


def solve_natively(program: Program, tol: float, watch: Watch, start: Point | None) -> Outcome:
    if (factor := _raising_factor(program)) > 1:
        outcome = _from_larger_C(program, factor, tol, watch)
        if outcome is not None:
            return outcome
    program = replace(program, upper=np.ascontiguousarray(program.upper))
    engine = Engine(program, tol, watch)
    best: Certificate | None = None
    began, proof_seconds, rescues = time.perf_counter(), 0.0, 0
    # A method that diverges may overflow. The certificate then refuses its points.
    with single_threaded_blas(), np.errstate(all="ignore"):
        for point in engine.candidates(start):
            proving = time.perf_counter()
            certificate = certify(program, point, tol)
            if program.is_hard and not certificate.margins.min() > 0 and not watch.expired:
                # The classes may yet prove separable: search only as long as the solve has run.
                seconds = (
                    watch.remaining if engine.exhausted else min(watch.remaining, watch.elapsed)
                )
                suspects = np.ones(program.n) if engine.exhausted else point.alpha
                weights = find_overlap(program, suspects, seconds)
                if weights is not None:
                    raise NotSeparableError(weights, program.fit_intercept)
            if is_delicate(program, certificate, engine.exhausted):
                # Fractions are slow. After two rescues have failed, wait for a better point.
                rescues += not certificate.holds
                if certificate.holds or rescues <= 2 or engine.exhausted:
                    certificate = settle(program, certificate, watch)
            if best is None or certificate.excess <= best.excess:
                best = certificate
            proof_seconds += time.perf_counter() - proving
            watch.report(certificate.gap)
            if certificate.holds or watch.expired:
                break
    assert best is not None
    run = engine_run(best, engine.method, engine.iterations, watch)
    solver_seconds = time.perf_counter() - began - proof_seconds
    reason = (
        "its methods stopped making progress, which points to the limits of double precision "
        "(rescale the columns, or choose a less extreme C)"
    )
    return Outcome(best, run, 0.0, solver_seconds, proof_seconds, reason=reason)


def engine_run(best: Certificate, method: str, iterations: int, watch: Watch) -> BackendRun:
    """The engine has no answer of its own apart from the one that was judged."""
    status = "optimal" if best.holds else "time_limit" if watch.expired else "stalled"
    beta = read_only(best.point.beta) if len(best.point.beta) else None
    return BackendRun(status, method, iterations, best.gap, best.residuals, beta)


def _raising_factor(program: Program) -> float:
    """The power of two that lifts the scores out of β₀'s rounding, where fractions cannot help."""
    space, upper = program.space, program.upper
    if not (program.fit_intercept and isinstance(space, Rows)) or fits_fractions(space):
        return 1.0
    if upper[0] * space.radius**2 > FAINT_SCORES:
        return 1.0
    reach = min(upper[program.signs == sign].sum() for sign in (-1, 1)) * space.radius**2
    return float(2.0 ** round(math.log2(0.05 / reach))) if 1e-290 < reach < FAINT_SCORES else 1.0


def _from_larger_C(program: Program, factor: float, tol: float, watch: Watch) -> Outcome | None:
    """While only one class touches the margin, α, β and β₀ ∓ 1 are all in proportion to C."""
    raised = replace(program, upper=program.upper * factor, factors=None)
    outcome = solve_natively(raised, tol, watch, None)
    assert outcome.certificate is not None
    beta, intercept, alpha = outcome.certificate.point
    side = math.copysign(1, intercept)
    point = Point(beta / factor, side + (intercept - side) / factor, alpha / factor)
    certificate = settle(program, certify(program, point, tol), watch)
    if not certificate.holds:
        return None
    run = replace(outcome.run, coef=read_only(point.beta))
    return replace(outcome, certificate=certificate, run=run)
