"""One solve's calls to one CVXPY solver: options, silence, failures, and the time they took."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import cvxpy as cp

from ..errors import BackendError
from ..watch import Watch
from .outcome import Outcome
from .quiet import quiet
from .table import BACKENDS, Backend

# With no time limit from the user, one call gets this long, plus so much per matrix entry.
PATIENCE_SECONDS = 10.0
PATIENCE_PER_ENTRY = 1e-3

# These solvers catch Ctrl-C themselves, and each has its own way to say so.
_CATCH_CTRL_C: dict[str, Callable[[Any], bool]] = {
    "osqp": lambda raw: raw.info.status == "interrupted",
    "scs": lambda raw: raw["info"]["status_val"] == -5,
    "ecos": lambda raw: raw["info"]["exitFlag"] == -4,
}
# They swap the process's handler in and out. Two at once would leave the wrong one behind.
_SIGNAL_HANDLER = threading.Lock()


class Session:
    """`status` is the solver's word for its latest call. `iterations` adds up all calls."""

    def __init__(self, backend: Backend, watch: Watch) -> None:
        self.backend, self.watch = backend, watch
        self.status = "not run"
        self.iterations = self.calls = 0
        self.out_of_patience = False
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._verdicts: set[str] = set()

    @contextmanager
    def timing(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[part] += time.perf_counter() - began

    @property
    def finished(self) -> bool:
        return self.watch.expired or self.out_of_patience

    def runs(self, problem: cp.Problem, accuracies: list[float]) -> Iterator[bool]:
        """Compile once, and solve to each accuracy in turn. Yields whether there are values."""
        backend = self.backend
        with self.timing("modelling"):
            data, chain, inverse = problem.get_problem_data(backend.name.upper(), solver_opts={})
        matrices = [data[key] for key in "PAFG" if hasattr(data.get(key), "nnz")]
        size = sum(sum(matrix.shape) for matrix in matrices)
        patience = math.inf
        if math.isinf(self.watch.time_limit):
            patience = PATIENCE_SECONDS + PATIENCE_PER_ENTRY * sum(m.nnz for m in matrices)
        for accuracy in accuracies:
            if self.finished:
                return
            seconds = min(self.watch.remaining, patience)
            options = backend.options(accuracy, seconds, size)
            began = time.perf_counter()
            result = self._call(problem, data, chain, inverse, options)
            self.out_of_patience = backend.has_time_limit and time.perf_counter() - began > patience
            solved = result is not None and result.status in cp.settings.SOLUTION_PRESENT
            if solved:
                with self.timing("modelling"):
                    problem.unpack(result)
            yield solved
            # A solver that missed this accuracy would only retrace its steps for the next.
            if self.status != cp.OPTIMAL:
                return

    def _call(
        self, problem: cp.Problem, data: Any, chain: Any, inverse: Any, options: dict[str, Any]
    ) -> Any:
        """CVXPY's `solve` in its separate steps, which issue no warnings."""
        self.calls += 1
        turn = _SIGNAL_HANDLER if self.backend.name in _CATCH_CTRL_C else nullcontext()
        try:
            with turn, self.timing("solver"), quiet():
                # The others gain nothing from a warm start, and would keep their old options.
                warm = self.backend.method == "ADMM"
                raw = chain.solve_via_data(problem, data, warm, False, options)
        except (cp.SolverError, ValueError) as error:
            self.status = f"error ({error})"
            return None
        if self.backend.name in _CATCH_CTRL_C and _CATCH_CTRL_C[self.backend.name](raw):
            raise KeyboardInterrupt
        with self.timing("modelling"):
            result = chain.invert(raw, inverse)
        self.status = result.status
        self._verdicts.add(result.status)
        self.iterations += int(result.attr.get("num_iters") or 0)
        return result

    def only_reported(self, status: str) -> bool:
        """Whether some call ended with this status, and none found an optimum."""
        return cp.OPTIMAL not in self._verdicts and any(
            v.startswith(status) for v in self._verdicts
        )

    def method(self, C_factor: float) -> str:
        return self.backend.method + f", at {C_factor:.0e} times C" * (C_factor != 1)

    def require_cones(self, what: str) -> None:
        if not self.backend.cones:
            able = ", ".join(backend.name for backend in BACKENDS.values() if backend.cones)
            raise BackendError(
                f"{what} needs second-order cones, which {self.backend.name} does not take. "
                f"Choose one of {able}."
            )

    @property
    def reason(self) -> str:
        """Why there is no certified answer, if it comes to that."""
        if self.out_of_patience:
            return "it was stopped for taking very long (give a time_limit to let it run on)"
        calls = "one call" if self.calls == 1 else f"{self.calls} calls"
        return (
            f"after {calls} its last status was {self.status}, and no point it returned passed "
            "the certificate (try another backend, or rescale the columns)"
        )

    def outcome(self, certificate: Any, run: Any, **details: Any) -> Outcome:
        modelling, solver, proof = (self._seconds[p] for p in ("modelling", "solver", "proof"))
        details.setdefault("reason", self.reason)
        return Outcome(certificate, run, modelling, solver, proof, **details)
