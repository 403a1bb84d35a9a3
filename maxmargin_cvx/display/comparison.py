"""A comparison of backends, as a table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .card import Card

if TYPE_CHECKING:
    from ..analysis.compare import Row

WORDS = ("formulation", "backend", "status")
FIGURES = ("model ms", "solver ms", "iters", "gap", "KKT", "β error", "support")
CAPTION = (
    "gap, KKT (the worst residual), β error and support (agreement with the certified set) "
    "are of each backend's own answer, before refinement."
)


def comparison_card(rows: Sequence[Row]) -> Card:
    reasons = list(dict.fromkeys(row.reason for row in rows if row.reason))
    cells = [
        [
            row.formulation,
            row.backend,
            row.status + (f" [{reasons.index(row.reason) + 1}]" if row.reason else ""),
            *(_number(1e3 * time, ",.1f") for time in (row.modelling_time, row.solver_time)),
            _number(row.iterations, ",.0f"),
            *(_number(v, ".0e") for v in (row.gap, row.worst_residual, row.coef_distance)),
            _agreement(row.support_agreement),
        ]
        for row in rows
    ]
    # The first line gives the cause. The data frame has the rest.
    notes = (f"[{number}] {reason.splitlines()[0]}" for number, reason in enumerate(reasons, 1))
    certified = sum(row.status == "optimal" for row in rows)
    return Card(
        f"Backends compared: {certified} of {len(rows)} runs certified",
        header=WORDS + FIGURES,
        rows=cells,
        words=len(WORDS),
        note=" ".join([CAPTION, *notes]),
    )


def _number(value: float, spec: str) -> str:
    return "–" if math.isnan(value) else format(value, spec) if value else "0"


def _agreement(share: float) -> str:
    # Rounding down keeps a near miss from showing as 100%.
    return "same" if share == 1 else "–" if math.isnan(share) else f"{math.floor(100 * share)}%"
