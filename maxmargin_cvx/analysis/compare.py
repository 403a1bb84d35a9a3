"""Formulations × backends in one table: how long each took, and how close it came unaided."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backends.table import backend_named, installed_backends
from ..backends.trials import Trial, Trials
from ..display.card import Card, Displayed
from ..display.comparison import comparison_card
from ..errors import DataError
from ..formulations import Problem
from ..program import NO_BETA, Point
from ..solution import Solution
from ..solve import check_arguments
from ..watch import progress_bar

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Row:
    """One problem on one backend. Times are in seconds, and what was not reached is NaN.

    From `gap` to `support_agreement`, the figures are of the backend's own answer, before
    refinement. `coef_distance` is ‖β − β*‖/‖β*‖ for the certified β*, and `support_agreement` is
    the share of rows in either support set that are in both.
    """

    formulation: str
    backend: str
    status: str
    backend_status: str = ""
    form: str = ""
    modelling_time: float = math.nan
    solver_time: float = math.nan
    proof_time: float = math.nan
    total_time: float = math.nan
    iterations: float = math.nan
    gap: float = math.nan
    stationarity: float = math.nan
    primal_feasibility: float = math.nan
    dual_feasibility: float = math.nan
    complementarity: float = math.nan
    coef_distance: float = math.nan
    support_agreement: float = math.nan
    objective: float = math.nan
    reason: str = ""

    @property
    def worst_residual(self) -> float:
        feasibility = self.primal_feasibility, self.dual_feasibility
        return float(np.max([self.stationarity, *feasibility, self.complementarity]))


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    rows: tuple[Row, ...]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = [field.name for field in fields(Row)]
        return pd.DataFrame([vars(row) for row in self.rows], columns=columns)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Time against the distance from the certified β."""
        from ..plots.comparison import comparison

        return comparison(self, ax)

    def _card(self) -> Card:
        return comparison_card(self.rows)


def compare(
    problems: Problem | Iterable[Problem] | Mapping[str, Problem],
    backends: str | Iterable[str] | None = None,
    *,
    tol: float = 1e-8,
    time_limit: float | None = 30.0,
    condition: bool = True,
    progress: bool | None = None,
) -> Comparison:
    """Solve each problem on each backend (by default, all that are installed).

    A failure, or a run past `time_limit` seconds, is a row with its reason. `condition=False`
    shows each CVXPY backend as it is: one call, on the data in the user's units.
    """
    labelled = _labelled(problems)
    for problem in labelled.values():
        check_arguments(problem, tol, time_limit)
    names = _backend_names(backends)
    rows = []
    with (
        Trials(tol, time_limit) as trials,
        progress_bar(progress, total=len(labelled) * len(names), unit="solve") as bar,
    ):
        for label, problem in labelled.items():
            # This first solve also pays for whatever is done only once, such as compiling.
            first = trials.run(problem, "auto", condition=True)
            found = {}
            for name in names:
                bar.set_description_str(name, refresh=False)
                found[name] = trials.run(problem, name, condition)
                bar.update()
            certified = (t.solution for t in (first, *found.values()) if t.status == "optimal")
            reference = next(certified, None)
            rows += [_row(label, problem, name, found[name], reference) for name in names]
    return Comparison(tuple(rows))


def _backend_names(backends: str | Iterable[str] | None) -> list[str]:
    if backends is None:
        return installed_backends()
    given = [backends] if isinstance(backends, str) else list(backends)
    if not given:
        raise DataError("backends is empty. Name at least one, or leave it out for all of them.")
    return list(dict.fromkeys(b if b == "auto" else backend_named(b).name for b in given))


def _labelled(problems: Any) -> dict[str, Problem]:
    """Problems go by their formulation, with C and then a number added where names clash."""
    listed = list(problems.values() if isinstance(problems, Mapping) else _as_list(problems))
    if not listed or not all(isinstance(problem, Problem) for problem in listed):
        raise DataError("compare takes a problem, such as soft_margin(X, y), or several of them.")
    if isinstance(problems, Mapping):
        return {str(label): problem for label, problem in problems.items()}
    values_of_C = Counter(name for name, _ in {(p.name, p.C) for p in listed})
    labels = [p.name + f", C={p.C:g}" * (values_of_C[p.name] > 1) for p in listed]
    return {
        label + f" ({labels[: k + 1].count(label)})" * (labels.count(label) > 1): problem
        for k, (label, problem) in enumerate(zip(labels, listed, strict=True))
    }


def _as_list(problems: Any) -> Iterable[Any]:
    return problems if isinstance(problems, Iterable) else [problems]


def _row(
    label: str, problem: Problem, backend: str, trial: Trial, reference: Solution | None
) -> Row:
    row = Row(label, backend, trial.status, total_time=trial.seconds, reason=trial.reason)
    if (solution := trial.solution) is None:
        return row
    run, timings = solution.backend_run, solution.timings
    row = replace(
        row,
        backend_status=run.status,
        form=solution.form,
        modelling_time=timings.modelling,
        solver_time=timings.solver,
        proof_time=timings.proof,
        iterations=run.iterations,
        gap=run.gap,
        objective=solution.objective,
    )
    row = replace(row, **run.residuals)  # type: ignore[arg-type]
    if reference is None:
        return row
    support = solution.support if run.support is None else run.support
    either = len(np.union1d(support, reference.support))
    both = len(np.intersect1d(support, reference.support))
    return replace(
        row,
        coef_distance=_distance(problem, solution, reference) / (reference.norm or 1.0),
        support_agreement=both / either if either else 1.0,
    )


def _distance(problem: Problem, solution: Solution, reference: Solution) -> float:
    """‖β − β*‖, which with a kernel is measured in its feature space."""
    run = solution.backend_run
    if run.coef is not None:
        return float(np.linalg.norm(run.coef - reference.coef))
    change = (solution.alpha if run.alpha is None else run.alpha) - reference.alpha
    scores = problem.program.scores(Point(NO_BETA, 0.0, change))
    return math.sqrt(max(float((change * solution.signs) @ scores), 0.0))
