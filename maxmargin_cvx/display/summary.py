"""The compact summary that a solution shows of itself."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.rows import misclassified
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


def summary(solution: Solution) -> Card:
    rows = len(solution.alpha)
    size = f"{counted(rows, 'row')} × {counted(solution.classifier.n_features, 'column')}"
    facts = [("data", f"{size}; {class_signs(solution.classes)}")]
    if solution.kernel is None:
        facts.append(("β", vector(solution.coef, solution.feature_names)))
    width = f"{number(solution.margin)} wide" if solution.norm else "infinite, since β = 0"
    errors = int(np.count_nonzero(misclassified(solution.functional_margins, solution.signs)))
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
    total, bounded = len(solution.support), len(solution.at_bound)
    if not bounded:
        return f"{total:,}"
    return f"{total:,}, of which {bounded:,} at the upper bound"
