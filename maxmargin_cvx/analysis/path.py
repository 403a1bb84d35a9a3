"""The regularisation path: a certified solution for each C, each started from the one before."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Vector, read_only, spaced
from ..counts import misclassified
from ..display.card import Card, Displayed
from ..display.phrases import counted, duration, number, small
from ..errors import DataError, SolveError
from ..formulations import Problem
from ..solution import Solution
from ..solve import solve
from ..watch import progress_bar
from .training import centred_gram, products

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

SAMPLED_ROWS = 256


@dataclass(frozen=True, eq=False, repr=False)
class Path(Displayed):
    """`solutions[k]` is the solution at `Cs[k]`."""

    Cs: Vector
    solutions: tuple[Solution, ...]

    def __len__(self) -> int:
        return len(self.solutions)

    def __getitem__(self, position: int) -> Solution:
        return self.solutions[position]

    @property
    def coefs(self) -> Vector:
        """β, one row per C."""
        return np.array([solution.coef for solution in self.solutions])

    @property
    def alphas(self) -> Vector:
        """α, one row per C."""
        return np.array([solution.alpha for solution in self.solutions])

    def to_frame(self) -> pd.DataFrame:
        """One row per C."""
        import pandas as pd

        return pd.DataFrame([_measures(solution) for solution in self.solutions])

    def plot(self, ax: Axes | None = None) -> Axes:
        """The coefficients against C or, with a kernel, the multipliers."""
        from ..plots import coefficient_path, multiplier_path

        return (coefficient_path if self[0].kernel is None else multiplier_path)(self, ax)

    def _card(self) -> Card:
        rows = [
            (
                *(number(row[name]) for name in ("C", "objective", "margin")),
                *(f"{row[name]:,}" for name in ("support_vectors", "at_bound", "misclassified")),
                small(row["gap"]),
            )
            for row in map(_measures, self.solutions)
        ]
        header = ("C", "objective", "margin", "support vectors", "at bound", "misclassified", "gap")
        seconds = sum(solution.timings.total for solution in self.solutions)
        solved = f"{counted(len(self), 'certified solution')} in {duration(seconds)}"
        return Card(f"Path of {self[0].formulation}: {solved}", header=header, rows=rows)


def path(
    problem: Problem,
    Cs: Iterable[float] | None = None,
    *,
    backend: str = "auto",
    tol: float = 1e-8,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Path:
    """Solve the problem at each C, by default those of `default_grid`.

    The solutions are in the order of `Cs`. `time_limit` is for each solve.
    """
    if not isinstance(problem, Problem):
        raise DataError(
            f"path takes a problem, such as soft_margin(X, y), not a {type(problem).__name__}."
        )
    grid = default_grid(problem) if Cs is None else _checked_grid(Cs)
    # A small C is the easiest to solve cold, so the path is followed upwards.
    rising = sorted(set(grid))
    # A problem that has no C, or takes no infinite one, is refused before any work.
    problem = problem.with_C(rising[-1])
    solved: dict[float, Solution] = {}
    last = None
    with progress_bar(progress, total=len(rising), desc="path", unit="C") as bar:
        for C in rising:
            # Made from the problem just solved, it shares that one's prepared rows.
            problem = problem.with_C(C)
            try:
                last = solved[C] = solve(
                    problem, backend, tol, time_limit=time_limit, warm_start=last, progress=False
                )
            except SolveError as error:
                raise SolveError(f"The path stopped at C = {C:g}. {error}", error.best) from error
            bar.update()
    return Path(read_only(np.array(grid)), tuple(solved[C] for C in grid))


def default_grid(problem: Problem) -> list[float]:
    """The values 1, 2, 5, 10, … over the decades in which the solution changes.

    With r the typical length of a row, only Cr² matters. Below Cr² = 1/n no row can reach its
    margin, and by Cr² = 1,000 the slack has all but taken over the objective.
    """
    data = problem.data
    data.require_in_memory("Choosing the values of C")
    sample = spaced(data.n, SAMPLED_ROWS)
    squared_length = float(centred_gram(problem, sample).diagonal().mean())
    if not problem.fit_intercept:
        mean = np.full(len(sample), 1 / len(sample))
        squared_length += float(products(problem, sample, sample, mean).mean())
    mean_weight = 1.0 if problem.weights is None else float(problem.weights.mean())
    unit = -math.log10(mean_weight * (squared_length if squared_length > 0 else 1.0))
    low, high = math.floor(unit - math.log10(data.n)), math.ceil(unit + 3)
    steps = [float(f"{step}e{decade}") for decade in range(low, high + 1) for step in (1, 2, 5)]
    return steps[:-2]


def _checked_grid(Cs: Any) -> list[float]:
    if isinstance(Cs, str) or not np.iterable(Cs):
        raise DataError(f"Cs must be a sequence of values of C, not {Cs!r}.")
    grid = list(Cs)
    if not grid:
        raise DataError("Cs is empty: give at least one value of C.")
    for position, C in enumerate(grid):
        if not isinstance(C, Real) or not float(C) > 0:
            raise DataError(f"C must be a positive number (C > 0), but Cs[{position}] is {C}.")
    return [float(C) for C in grid]


def _measures(solution: Solution) -> dict[str, Any]:
    return {
        "C": solution.C,
        "objective": solution.objective,
        "margin": solution.margin,
        "intercept": solution.intercept,
        "support_vectors": len(solution.support),
        "at_bound": len(solution.at_bound),
        "misclassified": int(misclassified(solution.functional_margins, solution.signs).sum()),
        "gap": solution.gap,
        "seconds": solution.timings.total,
    }
