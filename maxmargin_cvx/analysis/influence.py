"""Leave each row out and refit: how far the hyperplane moves, and whether the row is then wrong.

Dropping a row with αᵢ = 0 leaves the solution optimal and the row on its own side. So refits of
the support vectors alone give the exact leave-one-out error, and their share of the rows bounds it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import Indices
from ..counts import misclassified
from ..display.card import Card, Displayed
from ..display.phrases import counted, number
from ..errors import DataError, SolveError
from ..formulations import Problem
from ..solution import Solution
from ..solve import solve
from ..watch import progress_bar
from .rows import free
from .training import problem_of

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 8


class Refit(NamedTuple):
    """The fit without one row. `shift` is ‖Δβ‖, and `angle` the turn of β in degrees."""

    shift: float
    angle: float
    intercept_shift: float
    margin: float
    left_out_margin: float
    misclassified: bool


# Without the only row of its class there is no hyperplane, and everything gets the other label.
NO_FIT = Refit(math.nan, math.nan, math.nan, math.inf, math.nan, True)


@dataclass(frozen=True, eq=False, repr=False)
class Influence(Displayed):
    """`refits[k]` is the fit without row `rows[k]`. Rows of weight 0 count nowhere."""

    solution: Solution
    rows: Indices
    refits: tuple[Refit, ...]

    @property
    def errors(self) -> int:
        """How many rows are misclassified by the fit to all the others."""
        return sum(refit.misclassified for refit in self.refits)

    @property
    def leave_one_out_error(self) -> float:
        return self.errors / self._n

    @property
    def bound(self) -> float:
        """(support vectors)/n."""
        return len(self.solution.support) / self._n

    def to_frame(self) -> pd.DataFrame:
        """One row per refit, under the user's index."""
        import pandas as pd

        rows = self.solution.to_frame().iloc[self.rows][["label", "alpha"]]
        refits = pd.DataFrame(list(self.refits), columns=list(Refit._fields))
        return rows.assign(**{name: refits[name].to_numpy() for name in Refit._fields})

    @property
    def _n(self) -> int:
        return int(np.count_nonzero(self.solution.upper))

    def _card(self) -> Card:
        support = counted(len(self.solution.support), "support vector")
        facts = [
            (
                "leave-one-out error",
                f"{self.leave_one_out_error:.2%} ({self.errors:,} of {self._n:,})",
            ),
            ("its bound", f"{self.bound:.2%} ({support} of {self._n:,})"),
        ]
        largest = self.to_frame().sort_values("shift", ascending=False).head(SHOWN_ROWS)
        rows = [_table_row(name, row) for name, row in largest.iterrows()]
        header = ("without row", "label", "α", "‖Δβ‖", "turn", "Δβ₀", "width", "its y·f(x)")
        hidden = len(self.rows) - len(rows)
        note = f"to_frame() also has the {hidden:,} that move β less." if hidden else ""
        title = f"Influence, from {counted(len(self.rows), 'refit')}"
        return Card(title, facts, header, rows, words=2, note=note)


def influence(solution: Solution, progress: bool | None = None) -> Influence:
    problem = problem_of(solution, "influence")
    if not solution.is_optimal:
        raise DataError(f"influence needs an optimal solution, not one that is {solution.status}.")
    rows, refits = _rows_that_matter(problem, solution), []
    with progress_bar(progress, total=len(rows), desc="refits", unit="row") as bar:
        for row in rows.tolist():
            try:
                refits.append(_refit(problem, solution, row))
            except SolveError as error:
                raise SolveError(f"Without row {row}: {error}", error.best) from error
            bar.update()
    return Influence(solution, rows, tuple(refits))


def _rows_that_matter(problem: Problem, solution: Solution) -> Indices:
    # A user's formulation may depend on n. And if no row pins β₀, any row may limit its interval:
    # with β = 0, or constraints on β, the move of its middle can change that row's side.
    unpinned = problem.fit_intercept and not free(solution).any()
    if not problem.built_in or (unpinned and not (problem.is_plain and solution.norm)):
        return np.flatnonzero(solution.upper)
    return solution.support


def _refit(problem: Problem, solution: Solution, row: int) -> Refit:
    signs, sign = solution.signs, solution.signs[row]
    is_alone = np.count_nonzero(solution.upper[signs == sign]) == 1
    if is_alone and problem.fit_intercept:
        return NO_FIT
    if problem.built_in and math.isfinite(problem.C):
        other, start = _with_no_weight(problem, row, is_alone), solution
    else:
        other, start = _without(problem, solution, row)
    fit = solve(other, tol=solution.tol, warm_start=start, progress=False)

    alpha, margins = fit.alpha, fit.functional_margins
    if len(alpha) < len(signs):
        x = problem.data.X[[row]]
        x = x[:, np.arange(len(signs)) != row] if _is_precomputed(problem) else x
        alpha = np.insert(alpha, row, 0.0)
        margins = np.insert(margins, row, sign * fit.decision_function(x)[0])
    intercept_shift = fit.intercept - solution.intercept
    if problem.kernel is None:
        shift = float(np.linalg.norm(fit.coef - solution.coef))
    else:
        # ‖Δβ‖² = Σ Δαᵢ·yᵢ(Δβ·xᵢ), and the margins already hold those inner products.
        moved = margins - solution.functional_margins - signs * intercept_shift
        shift = math.sqrt(max(float((alpha - solution.alpha) @ moved), 0))
    angle, margin = _angle(solution.norm, fit.norm, shift), float(margins[row])
    wrong = bool(misclassified(margins, signs)[row])
    return Refit(shift, angle, intercept_shift, fit.margin, margin, wrong)


def _with_no_weight(problem: Problem, row: int, is_alone: bool) -> Problem:
    weights = np.ones(problem.data.n) if problem.weights is None else problem.weights.copy()
    weights[row] = 0
    # The builders refuse a single class, though through the origin it has a solution.
    return replace(problem, weights=weights) if is_alone else problem.with_weights(weights)


def _without(problem: Problem, solution: Solution, row: int) -> tuple[Problem, Solution]:
    """The problem with the row removed, and the solution cut down to be its warm start."""
    data, kept = problem.data, np.delete(np.arange(problem.data.n), row)
    X = data.X[kept][:, kept] if _is_precomputed(problem) else data.X[kept]
    names = None if _is_precomputed(problem) else data.feature_names
    data = replace(data, X=X, signs=data.signs[kept], feature_names=names, index=None)
    weights = None if problem.weights is None else problem.weights[kept]
    classifier = replace(solution.classifier, n_features=data.d)
    start = replace(
        solution, alpha=solution.alpha[kept], upper=solution.upper[kept], classifier=classifier
    )
    return replace(problem, data=data, weights=weights), start


def _is_precomputed(problem: Problem) -> bool:
    return problem.kernel is not None and problem.kernel.name == "precomputed"


def _angle(first: float, second: float, apart: float) -> float:
    """Between two vectors of these lengths. The half-angle form keeps small angles accurate."""
    if not first * second:
        return math.nan
    squared_sine = (apart**2 - (first - second) ** 2) / (4 * first * second)
    return math.degrees(2 * math.asin(math.sqrt(min(max(squared_sine, 0), 1))))


def _table_row(name: object, row: Any) -> tuple[str, ...]:
    after = (row["intercept_shift"], row["margin"], row["left_out_margin"])
    moves = (number(row["alpha"], 4), number(row["shift"], 4), f"{row['angle']:.1f}°")
    return (str(name), str(row["label"]), *moves, *(number(value, 4) for value in after))
