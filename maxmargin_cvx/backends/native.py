"""The adapter for our own engine: take its candidates until one is certified."""

import time

import numpy as np

from ..engine import Engine
from ..errors import NotSeparableError
from ..program import Point, Program
from ..proof import Certificate, certify, find_overlap, is_delicate, settle
from ..solution import BackendRun
from ..threads import single_threaded_blas
from ..watch import Watch
from .outcome import Outcome


def solve_natively(program: Program, tol: float, watch: Watch, start: Point | None) -> Outcome:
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
                weights = find_overlap(program, point.alpha, seconds)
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
    status = "optimal" if best.holds else "time_limit" if watch.expired else "stalled"
    beta = best.point.beta if len(best.point.beta) else None
    run = BackendRun(status, engine.method, engine.iterations, best.gap, best.residuals, beta)
    solver_seconds = time.perf_counter() - began - proof_seconds
    reason = (
        "its methods stopped making progress, which points to the limits of double precision "
        "(rescale the columns, or choose a less extreme C)"
    )
    return Outcome(best, run, 0.0, solver_seconds, proof_seconds, reason=reason)
