"""Maximum-margin classification as convex optimisation, with every answer certified."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import BackendError, DataError, MaxMarginError, NotSeparableError, SolveError
from .formulations import (
    Problem,
    Statement,
    dual,
    formulation,
    hard_margin,
    max_margin,
    soft_margin,
)
from .solution import Solution
from .solve import solve

if TYPE_CHECKING:
    from . import plots
    from .analysis.compare import compare
    from .analysis.path import path
    from .analysis.perceptron import perceptron
    from .estimator import SVC
    from .explorer import explore
    from .io.catalogue import read_problem
    from .io.models import load
    from .io.reader import read_data

# Imported on first use, so that a plain solve waits for none of their libraries.
_LAZY = {
    "SVC": ".estimator",
    "compare": ".analysis.compare",
    "explore": ".explorer",
    "load": ".io.models",
    "path": ".analysis.path",
    "perceptron": ".analysis.perceptron",
    "read_data": ".io.reader",
    "read_problem": ".io.catalogue",
}

__all__ = [
    "SVC",
    "BackendError",
    "DataError",
    "MaxMarginError",
    "NotSeparableError",
    "Problem",
    "Solution",
    "SolveError",
    "Statement",
    "compare",
    "dual",
    "explore",
    "formulation",
    "hard_margin",
    "load",
    "max_margin",
    "path",
    "perceptron",
    "plots",
    "read_data",
    "read_problem",
    "soft_margin",
    "solve",
]


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module(".plots", __name__)
    if name in _LAZY:
        return getattr(import_module(_LAZY[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
