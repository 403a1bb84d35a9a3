"""What a backend hands to the solve layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..arrays import Vector
from ..counts import Counts
from ..proof import Certificate
from ..solution import BackendRun


@dataclass(frozen=True, eq=False)
class Outcome:
    """The best attempt, certified or not. `reason` says why the backend stopped short.

    `value`, `multipliers` and `upper` are set only where the formulation cannot derive them,
    and `counts` only where the rows are not in memory.
    """

    certificate: Certificate | None
    run: BackendRun
    modelling_seconds: float
    solver_seconds: float
    proof_seconds: float
    form: str = "as stated"
    reason: str = ""
    value: float | None = None
    multipliers: Mapping[str, Any] | None = None
    upper: Vector | None = None
    counts: Counts | None = None
