"""The native engine on Dask: gather a working set, solve it, and certify on all rows."""

import math
import time
from dataclasses import replace

import numpy as np

from ..backends.native import engine_run, solve_natively
from ..backends.outcome import Outcome
from ..errors import NotSeparableError
from ..formulations import Problem
from ..program import Point, Program
from ..proof.certificate import Certificate, judge
from ..proof.recheck import refused
from ..spaces import Rows
from ..threads import single_threaded_blas
from ..watch import Watch
from .evidence import Partitioned, multipliers_of
from .gathering import Groups, Plane, Selection, gather
from .planning import Planner, sample_size
from .rows import PartitionedRows

MOST_ROUNDS = 40


def solve_partitioned(problem: Problem, tol: float, watch: Watch, start: Point | None) -> Outcome:
    # Dask's own threads share the cores.
    with single_threaded_blas():
        return _solve(problem, tol, watch, start)


def _solve(problem: Problem, tol: float, watch: Watch, start: Point | None) -> Outcome:
    rows, began, proof_seconds = PartitionedRows(problem), time.perf_counter(), 0.0
    selection, groups = _sample(rows)
    planner = Planner(groups, selection.is_hard)
    plane = None if start is None else Plane(start.beta, start.intercept + _shift(rows, start))
    for remaining in reversed(range(MOST_ROUNDS)):
        upper = np.full(len(groups.keys), math.inf) if selection.is_hard else groups.weights
        working = Program(Rows(groups.X), groups.signs, upper, problem.fit_intercept)
        partial = _solve_working_set(problem, working, groups, plane, tol, watch)
        point = partial.point
        plane = Plane(point.beta, point.intercept)
        stopping = watch.expired or not remaining
        if planner.may_be_optimal(selection, plane) or stopping:
            proving = time.perf_counter()
            evidence = Partitioned(rows, multipliers_of(groups, selection, point), working, plane)
            certificate = judge(evidence, point.beta, point.intercept, tol)
            proof_seconds += time.perf_counter() - proving
            watch.report(certificate.gap)
            if certificate.holds or stopping:
                # The working set's verdict also covers what floats alone cannot tell.
                certificate = certificate if partial.holds else refused(certificate)
                break
        selection = planner.next(selection, plane)
        groups = Groups.joined(rows.each(gather, selection))

    point, (low, high) = certificate.point, certificate.intercept_interval
    shift = _shift(rows, point)
    certificate = replace(
        certificate,
        point=point._replace(intercept=point.intercept - shift),
        intercept_interval=(low - shift, high - shift),
    )
    run = engine_run(certificate, "passes", rows.passes, watch)
    solver_seconds = time.perf_counter() - began - proof_seconds
    reason = f"{rows.passes} passes over the rows found no point that floats can certify"
    return Outcome(
        certificate, run, 0.0, solver_seconds, proof_seconds, reason=reason, counts=evidence.counts
    )


def _sample(rows: PartitionedRows) -> tuple[Selection, Groups]:
    """The first pass draws from both classes alike, and shows whether centring is needed."""
    problem, is_hard = rows.problem, math.isinf(rows.problem.C)
    data = problem.data
    counts = np.array([data.n - data.X.positive, data.X.positive])
    totals = counts if is_hard else problem.C * _class_totals(problem, counts)
    low, high = sample_size(data.n, data.d) / 2 / totals
    least_chance = sample_size(data.n, data.d) / 4 / data.n
    selection = Selection(is_hard, rates=(low, high), least_chance=least_chance)
    groups = Groups.joined(rows.each(gather, selection))
    centred = Rows.conditioned(groups.X, problem.fit_intercept)
    rows.centre = centred.centre
    return selection, groups._replace(X=centred.X)


def _class_totals(problem: Problem, counts: np.ndarray) -> np.ndarray:
    if problem.weights is None:
        return counts
    import dask

    signs, weights = problem.data.signs, problem.weights
    return np.array(dask.compute((weights * (signs < 0)).sum(), (weights * (signs > 0)).sum()))


def _solve_working_set(
    problem: Problem,
    working: Program,
    groups: Groups,
    plane: Plane | None,
    tol: float,
    watch: Watch,
) -> Certificate:
    start = None if plane is None else Point(plane.beta, plane.intercept, np.zeros(working.n))
    try:
        quiet = Watch(max(watch.remaining, 1e-9))
        certificate = solve_natively(working, tol, quiet, start).certificate
    except NotSeparableError as error:
        # Rows that overlap among themselves overlap among all. Untouched zeros take no memory.
        weights = np.zeros(problem.data.n)
        weights[groups.positions[error.rows]] = error.weights[error.rows]
        raise NotSeparableError(weights, problem.fit_intercept) from None
    assert certificate is not None
    return certificate


def _shift(rows: PartitionedRows, point: Point) -> float:
    return 0.0 if rows.centre is None else float(rows.centre @ point.beta)
