"""The Karush-Kuhn-Tucker conditions, each stated beside the residual that was certified."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..display.card import Card, Displayed
from ..display.phrases import small
from ..formulations import BUILDERS
from ..proof import residual_limit

if TYPE_CHECKING:
    import pandas as pd

    from ..solution import Solution

# The conditions of any convex problem, for formulations and constraints that the user wrote.
GENERAL = {
    "stationarity": "the Lagrangian's gradient is 0",
    "primal_feasibility": "every constraint holds",
    "dual_feasibility": "every multiplier has its allowed sign",
    "complementarity": "a constraint that is not tight has the multiplier 0",
    "duality_gap": "primal value = dual value",
}


class Condition(NamedTuple):
    name: str
    statement: str
    residual: float
    limit: float

    @property
    def holds(self) -> bool:
        return bool(self.residual <= self.limit)


@dataclass(frozen=True, repr=False)
class KKTReport(Displayed):
    conditions: tuple[Condition, ...]

    @property
    def holds(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [{**c._asdict(), "holds": c.holds} for c in self.conditions]
        return pd.DataFrame(rows).set_index("name")

    def _card(self) -> Card:
        rows = [
            (
                c.name.replace("_", " "),
                c.statement,
                small(c.residual),
                f"{c.limit:.0e}",
                "yes" if c.holds else "NO",
            )
            for c in self.conditions
        ]
        verdict = "all hold, which proves the optimum" if self.holds else "NOT all hold"
        header = ("condition", "statement", "residual", "limit", "holds")
        return Card(f"KKT conditions: {verdict}", header=header, rows=rows, words=2)


def kkt(solution: Solution) -> KKTReport:
    statements, limit = GENERAL | _statements(solution), residual_limit(solution.tol)
    measures = [(name, residual, limit) for name, residual in solution.residuals.items()]
    measures.append(("duality_gap", solution.gap, solution.tol))
    return KKTReport(
        tuple(Condition(name, statements.get(name, ""), *sizes) for name, *sizes in measures)
    )


def is_textbook(solution: Solution) -> bool:
    """Whether it solves a built-in formulation as it stands, so that β = Σαᵢyᵢxᵢ."""
    if solution.problem is not None:
        return solution.problem.is_plain
    built_in = {"margin", "slack", "lower", "upper", "balance", "unit_length"}
    return solution.formulation in BUILDERS and built_in.issuperset(solution.multipliers)


def has_intercept(solution: Solution) -> bool:
    """Whether β₀ was free. A loaded solution shows it only by a β₀ other than 0."""
    if solution.problem is not None:
        return solution.problem.fit_intercept
    return solution.intercept_interval != (0, 0)


def _statements(solution: Solution) -> dict[str, str]:
    if not is_textbook(solution):
        return {}
    balance = ", Σαᵢyᵢ = 0" if has_intercept(solution) else ""
    stationarity = "β = Σαᵢyᵢxᵢ" if solution.kernel is None else "f(x) = ΣαᵢyᵢK(xᵢ, x) + β₀"
    if math.isinf(solution.C):
        return {
            "stationarity": stationarity,
            "primal_feasibility": "yᵢf(xᵢ) ≥ 1",
            "dual_feasibility": f"αᵢ ≥ 0{balance}",
            "complementarity": "αᵢ(yᵢf(xᵢ) − 1) = 0",
        }
    return {
        "stationarity": stationarity,
        "primal_feasibility": "yᵢf(xᵢ) ≥ 1 − ξᵢ, ξᵢ ≥ 0",
        "dual_feasibility": f"0 ≤ αᵢ ≤ Cwᵢ{balance}",
        "complementarity": "αᵢ(yᵢf(xᵢ) − 1 + ξᵢ) = 0, (Cwᵢ − αᵢ)ξᵢ = 0",
    }
