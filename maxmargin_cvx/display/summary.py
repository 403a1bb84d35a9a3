"""The compact summary that a solution shows of itself."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from .card import Card
from .phrases import class_signs, counted, duration, number, small, vector

if TYPE_CHECKING:
    from ..solution import Solution


def heading(solution: Solution) -> str:
    """The formulation with its parameters, as in "soft_margin, C = 1"."""
    parts = [solution.formulation]
    if math.isfinite(solution.C):
        parts.append(f"C = {number(solution.C)}")
    if solution.kernel is not None:
        parts.append(f"kernel {solution.kernel}")
    return ", ".join(parts)


def summary(solution: Solution, with_coef: bool = True) -> Card:
    rows, _, _, errors = solution.counts
    size = f"{counted(rows, 'row')} × {counted(solution.classifier.n_features, 'column')}"
    facts = [("data", f"{size}; {class_signs(solution.classes)}")]
    if solution.kernel is None and with_coef:
        facts.append(("β", vector(solution.coef, solution.feature_names)))
    width = f"{number(solution.margin)} wide" if solution.norm else "infinite, since β = 0"
    residual = max(solution.residuals.values(), default=math.nan)
    form = "" if solution.form == "as stated" else f", as the {solution.form} form"
    facts += [
        ("β₀", _intercept(solution)),
        ("margin", width),
        ("support vectors", _support(solution)),
        ("misclassified", f"{errors:,} of {rows:,} ({errors / rows:.1%})"),
        ("optimum" if solution.is_optimal else "value", number(solution.value, 9)),
        ("certificate", f"gap {small(solution.gap)}, largest KKT residual {small(residual)}"),
        ("backend", f"{solution.backend}{form}, in {duration(solution.timings.total)}"),
    ]
    verdict = "optimal" if solution.is_optimal else f"NOT proven optimal ({solution.status})"
    return Card(f"{heading(solution)}: {verdict}", facts)


def _intercept(solution: Solution) -> str:
    low, high = map(number, solution.intercept_interval)
    choice = "" if low == high else f", the middle of the optimal interval [{low}, {high}]"
    return number(solution.intercept) + choice


def _support(solution: Solution) -> str:
    _, total, bounded, _ = solution.counts
    if not bounded:
        return f"{total:,}"
    return f"{total:,}, of which {bounded:,} at the upper bound"
