"""The one way from a problem to a solution: condition → backend → recover → refine → certify."""

from numbers import Real
from typing import Any

import numpy as np

from .arrays import read_only
from .backends.dispatch import choose_backend, run_backend
from .backends.outcome import Outcome
from .backends.table import BACKENDS
from .classifier import Classifier
from .errors import DataError, SolveError
from .formulations import Problem
from .frozen import Frozen
from .proof import Certificate, residual_limit
from .solution import Solution, Timings
from .spaces import Gram
from .spaces.semidefinite import CHECKED_ROWS, require_semidefinite
from .warm_start import starting_point
from .watch import Progress, Watch


def solve(
    problem: Problem,
    backend: str = "auto",
    tol: float = 1e-8,
    *,
    time_limit: float | None = None,
    warm_start: Solution | None = None,
    progress: Progress = None,
    condition: bool = True,
) -> Solution:
    """Solve the problem to a relative duality gap of `tol`, and prove it.

    Raises `NotSeparableError` if a hard margin does not exist, and `SolveError` if no certified
    answer is reached within `time_limit` seconds or at all.

    Only the native backend uses `warm_start`. ECOS and PIQP have no time limit of their own, and
    finish the call they are in. `condition=False` gives a CVXPY backend the problem once, in the
    user's units.
    """
    check_arguments(problem, tol, time_limit, warm_start)
    chosen = choose_backend(problem, backend)
    backend = chosen.name
    watch = Watch(time_limit, progress)
    try:
        start = starting_point(problem, warm_start)
        outcome = run_backend(chosen, problem, tol, watch, start, condition)
    finally:
        watch.close()
    certificate = outcome.certificate
    solution = _solution(problem, backend, outcome, certificate, watch) if certificate else None
    if solution is None or not solution.is_optimal:
        raise SolveError(_failure(backend, outcome, watch), solution)
    if problem.kernel is not None and problem.data.n > CHECKED_ROWS:
        assert isinstance(problem.program.space, Gram)
        require_semidefinite(problem.program.space, solution.support)
    return solution


def check_arguments(problem: Any, tol: Any, time_limit: Any, warm_start: Any = None) -> None:
    if not isinstance(problem, Problem):
        raise DataError(
            f"solve takes a problem, such as soft_margin(X, y), not a {type(problem).__name__}."
        )
    if not isinstance(tol, Real) or not 0 < float(tol) < 1:
        raise DataError(f"tol must be a number between 0 and 1, not {tol!r}.")
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise DataError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
    if warm_start is not None and not isinstance(warm_start, Solution):
        raise DataError(f"warm_start must be a Solution, not a {type(warm_start).__name__}.")


def _solution(
    problem: Problem, backend: str, outcome: Outcome, certificate: Certificate, watch: Watch
) -> Solution:
    data = problem.data
    beta, intercept, alpha = certificate.point
    shift = problem.intercept_shift(beta)
    support = support_vectors = None
    if problem.kernel is not None:
        support = read_only(np.flatnonzero(alpha))
        beta = alpha[support] * data.signs[support]
        support_vectors = None if problem.kernel.name == "precomputed" else data.X[support]
    classifier = Classifier(
        read_only(data.classes),
        data.feature_names,
        data.d,
        read_only(beta),
        float(intercept - shift),
        problem.kernel,
        support,
        support_vectors,
    )
    upper = problem.upper if outcome.upper is None else outcome.upper
    low, high = certificate.intercept_interval
    multipliers = outcome.multipliers or problem.multipliers(certificate)
    seconds = outcome.modelling_seconds, outcome.solver_seconds, outcome.proof_seconds
    kind = Solution
    if data.is_partitioned:
        from .distributed.solution import PartitionedSolution

        kind = PartitionedSolution
    return kind(
        status="optimal" if certificate.holds else "time_limit" if watch.expired else "uncertified",
        formulation=problem.name,
        form=outcome.form,
        backend=backend,
        C=problem.C if problem.built_in or np.isfinite(problem.C) else float(upper.max()),
        classifier=classifier,
        intercept_interval=(float(low - shift), float(high - shift)),
        alpha=read_only(alpha),
        upper=read_only(upper),
        signs=read_only(data.signs),
        functional_margins=read_only(certificate.margins),
        norm=certificate.norm,
        objective=certificate.objective,
        value=problem.value(certificate) if outcome.value is None else outcome.value,
        gap=certificate.gap,
        residuals=Frozen(certificate.residuals),
        tol=certificate.tol,
        multipliers=Frozen(multipliers),
        backend_run=outcome.run,
        timings=Timings(*seconds, total=watch.elapsed),
        index=data.index,
        problem=problem,
        known_counts=outcome.counts,
    )


def _failure(backend: str, outcome: Outcome, watch: Watch) -> str:
    reason = (
        f"the time limit of {watch.time_limit:g} s ran out" if watch.expired else outcome.reason
    )
    message = f"The {backend} backend reached no certified answer: {reason}."
    if watch.expired and not BACKENDS[backend].has_time_limit:
        message += f" {backend} has no time limit of its own, so it cannot be stopped in mid-call."
    if (best := outcome.certificate) is not None:
        name, worst = max(best.residuals.items(), key=lambda item: item[1])
        limit = residual_limit(best.tol)
        message += (
            f"\nIts best attempt has a gap of {best.gap:.1e} (limit {best.tol:.0e}) and a "
            f"{name.replace('_', ' ')} residual of {worst:.1e} (limit {limit:.0e})."
        )
    return message
