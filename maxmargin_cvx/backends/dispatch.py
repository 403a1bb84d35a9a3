"""Which backend takes a problem, and by which route."""

from dataclasses import replace
from typing import Any

from ..errors import BackendError
from ..formulations import Problem
from ..program import Point
from ..watch import Watch
from .native import solve_natively
from .outcome import Outcome
from .table import Backend, installed_backend

# CVXPY and its solvers need about a kilobyte for each column, and crash where they cannot get it.
MOST_CVXPY_COLUMNS = 1 << 21


def choose_backend(problem: Problem, name: Any) -> Backend:
    if isinstance(name, str) and name.lower() == "auto":
        # Clarabel takes every cone that the certificate knows, and comes with CVXPY.
        name = "native" if problem.is_plain else "clarabel"
    backend = installed_backend(name)
    if not problem.is_plain:
        problem.data.require_in_memory("A formulation or constraint of your own")
    if backend.name != "native":
        problem.data.require_in_memory(f"The {backend.name} backend")
        if problem.kernel is None and (d := problem.data.d) > MOST_CVXPY_COLUMNS:
            raise BackendError(
                f"{backend.name} would need about {1e-6 * d:,.0f} GB for {d:,} columns. The limit "
                f"is {MOST_CVXPY_COLUMNS:,}: drop the empty columns, or use the native backend."
            )
    if backend.name == "native" and not problem.is_plain:
        if problem.built_in:
            own = problem.state(problem.program, cones=False).constraints
            added = [name for name in problem.statement().constraints if name not in own]
            what = f"the constraints added with subject_to ({', '.join(added)})"
        else:
            what = f"the formulation {problem.name}"
        raise BackendError(
            f"The native backend solves only the built-in formulations, and cannot take {what}. "
            'Use backend="auto", or name a CVXPY backend.'
        )
    return backend


def run_backend(
    backend: Backend,
    problem: Problem,
    tol: float,
    watch: Watch,
    start: Point | None,
    condition: bool,
) -> Outcome:
    if problem.data.is_partitioned:
        from ..distributed.route import solve_partitioned

        return replace(solve_partitioned(problem, tol, watch, start), form=problem.quadratic_form)
    if backend.name == "native":
        outcome = solve_natively(problem.program, tol, watch, start)
        return replace(outcome, form=problem.quadratic_form)
    # These import CVXPY, which a native solve does without.
    from .general import solve_general
    from .plain import solve_plain
    from .session import Session

    route = solve_plain if problem.is_plain else solve_general
    return route(problem, Session(backend, watch), tol, condition)
