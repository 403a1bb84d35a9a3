"""Timed solves that always come back, for comparing backends.

ECOS and PIQP have no time limit, and the others look at the clock only between iterations. So a
problem that is large enough to overrun goes to a worker process, which can be stopped.
"""

from __future__ import annotations

import time
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from ..errors import BackendError, MaxMarginError, NotSeparableError, SolveError
from ..formulations import Problem, soft_margin
from ..solution import Solution
from ..solve import solve
from .table import installed_backends

# Up to this many entries of X or K, ECOS and PIQP use up their iterations within seconds.
SMALL_ENTRIES = 50_000
# A solver that keeps its own time limit gets this long to hand back its best attempt.
GRACE_SECONDS = 1.0


class Trial(NamedTuple):
    """`solution` is the best attempt unless `status` is "optimal". It does not hold its problem."""

    status: str
    seconds: float
    solution: Solution | None = None
    reason: str = ""


class Trials:
    def __init__(self, tol: float, time_limit: float | None) -> None:
        self.tol, self.time_limit = tol, time_limit
        self._worker: Any = None

    def __enter__(self) -> Trials:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop_worker()

    def run(self, problem: Problem, backend: str, condition: bool) -> Trial:
        job = (problem, backend, self.tol, self.time_limit, condition)
        data = problem.data
        entries = data.n**2 if problem.kernel else data.X.size + 10 * data.n + data.d
        native = backend == "native" or (backend == "auto" and problem.is_plain)
        if native:
            return _trial(*job)
        if self.time_limit is None or not self.time_limit < 1e9 or entries <= SMALL_ENTRIES:
            _warm_up()
            return _trial(*job)
        return self._run_in_worker(job, 1.1 * self.time_limit + GRACE_SECONDS)

    def _run_in_worker(self, job: tuple[Any, ...], seconds: float) -> Trial:
        # Unlike multiprocessing, loky sends lambdas, and needs no `__main__` guard in a script.
        from cvxpy.lin_ops.lin_utils import get_id
        from joblib.externals.loky import ProcessPoolExecutor

        began = time.perf_counter()
        try:
            if self._worker is None:
                self._worker = ProcessPoolExecutor(max_workers=1)
                self._worker.submit(_start_worker, get_id()).result()
                began = time.perf_counter()
            trial: Trial = self._worker.submit(_trial, *job).result(seconds)
            return trial
        except TimeoutError:
            status, reason = "time_limit", f"Stopped at the time limit of {self.time_limit:g} s."
        except Exception as error:  # the solver crashed, or the problem could not be sent
            status, reason = "failed", f"{type(error).__name__}: {error}"
        spent = time.perf_counter() - began
        self._stop_worker()
        return Trial(status, spent, reason=reason)

    def _stop_worker(self) -> None:
        if self._worker is not None:
            self._worker.shutdown(kill_workers=True)
            self._worker = None


def _trial(
    problem: Problem, backend: str, tol: float, time_limit: float | None, condition: bool
) -> Trial:
    began, solution, reason = time.perf_counter(), None, ""
    try:
        solution = solve(
            problem, backend, tol, time_limit=time_limit, progress=False, condition=condition
        )
        status = "optimal"
    except SolveError as error:
        late = time_limit is not None and time.perf_counter() - began >= time_limit
        status, solution, reason = "time_limit" if late else "failed", error.best, str(error)
    except NotSeparableError as error:
        status, reason = "not_separable", str(error)
    except MaxMarginError as error:
        status, reason = "refused" if isinstance(error, BackendError) else "failed", str(error)
    except Exception as error:  # from the user's own code, or for lack of memory
        status, reason = "failed", f"{type(error).__name__}: {error}"
    seconds = time.perf_counter() - began
    return Trial(status, seconds, solution and replace(solution, problem=None), reason)


@cache
def _warm_up() -> None:
    """Pay for imports and first calls on a problem of two rows."""
    tiny = soft_margin([[0.0], [1.0]], [0, 1])
    for backend in installed_backends():
        _trial(tiny, backend, 1e-8, None, True)
    _trial(tiny.subject_to(lambda v: [v.beta >= 0]), "auto", 1e-8, None, True)


def _start_worker(last_id: int) -> None:
    from cvxpy.lin_ops.lin_utils import ID_COUNTER

    # CVXPY tells variables apart by a serial number, and a user's constraint may bring some along.
    ID_COUNTER.count += last_id
    _warm_up()
