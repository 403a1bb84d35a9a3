"""Every backend, and how a tolerance and a time limit become its own options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from ..errors import BackendError


@dataclass(frozen=True)
class Backend:
    """`cones`: it takes second-order cones. `quadratic`: it takes a quadratic objective as it is.

    `tolerances`, `time_option` and `iteration_option` are the solver's own names for its options.
    """

    name: str
    method: str
    package: str
    licence: str
    cones: bool = False
    quadratic: bool = True
    tolerances: tuple[str, ...] = ()
    time_option: str | None = None
    iteration_option: str = "max_iter"
    iterations: int = 200
    fixed_options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def installed(self) -> bool:
        return find_spec(self.package) is not None

    @property
    def has_time_limit(self) -> bool:
        return self.time_option is not None

    @property
    def install_command(self) -> str:
        return f"pip install {self.package}"

    def accuracies(self, tol: float) -> list[float]:
        """The tolerances to ask for in turn, until refinement can finish the job.

        ADMM gains digits slowly, and the active set is usually plain long before `tol`.
        """
        if self.method == "ADMM":
            first = min(max(1e3 * tol, 1e-5), 1e-3)
            return [first, first * 1e-2, 1e-10]
        if self.method == "active set":
            return [min(max(tol, 1e-9), 1e-7)]
        return [min(max(tol, 1e-10), 1e-4), 1e-12]

    def options(self, accuracy: float, seconds: float, size: int) -> dict[str, Any]:
        """`size` counts variables and constraints: an active set changes one at a time."""
        options = {**self.fixed_options, **dict.fromkeys(self.tolerances, accuracy)}
        options[self.iteration_option] = self.iterations + 50 * size * (self.method == "active set")
        if self.time_option is not None:
            # OSQP and SCS read 0 as no limit.
            options[self.time_option] = min(max(seconds, 1e-3), 1e9)
        return options


_TABLE = (
    Backend("native", "chosen from the data", "maxmargin_cvx", "MIT", time_option="time_limit"),
    Backend(
        "osqp",
        "ADMM",
        "osqp",
        "Apache-2.0",
        tolerances=("eps_abs", "eps_rel"),
        time_option="time_limit",
        iterations=20_000,
        # Refinement replaces its polishing. By default it takes thin margins for infeasible.
        fixed_options={"polishing": False, "eps_prim_inf": 1e-9, "eps_dual_inf": 1e-9},
    ),
    Backend(
        "ecos",
        "interior point",
        "ecos",
        "GPL-3.0",
        cones=True,
        quadratic=False,
        tolerances=("abstol", "reltol", "feastol"),
        iteration_option="max_iters",
    ),
    Backend(
        "clarabel",
        "interior point",
        "clarabel",
        "Apache-2.0",
        cones=True,
        tolerances=("tol_gap_abs", "tol_gap_rel", "tol_feas"),
        time_option="time_limit",
    ),
    Backend(
        "scs",
        "ADMM",
        "scs",
        "MIT",
        cones=True,
        tolerances=("eps_abs", "eps_rel"),
        time_option="time_limit_secs",
        iteration_option="max_iters",
        iterations=20_000,
    ),
    Backend(
        "highs",
        "active set",
        "highspy",
        "MIT",
        tolerances=("primal_feasibility_tolerance", "dual_feasibility_tolerance"),
        time_option="time_limit",
        iteration_option="qp_iteration_limit",
        iterations=1000,
    ),
    Backend(
        "piqp",
        "interior point",
        "piqp",
        "BSD-2-Clause",
        tolerances=("eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel"),
    ),
)

BACKENDS = {backend.name: backend for backend in _TABLE}
BACKEND_NAMES = tuple(BACKENDS)


def installed_backends() -> list[str]:
    return [backend.name for backend in _TABLE if backend.installed]


def backend_named(name: Any) -> Backend:
    """The backend with this name, in either case, whether or not it is installed."""
    if not isinstance(name, str) or name.lower() not in BACKENDS:
        raise BackendError(
            f"Unknown backend {name!r}. The choices are auto, {', '.join(BACKEND_NAMES)}."
        )
    return BACKENDS[name.lower()]


def installed_backend(name: Any) -> Backend:
    backend = backend_named(name)
    if not backend.installed:
        raise BackendError(
            f"The {backend.name} backend is not installed. Run `{backend.install_command}`, "
            f"or choose one of {', '.join(installed_backends())}."
        )
    return backend
