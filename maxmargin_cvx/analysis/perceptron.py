"""Rosenblatt's perceptron, with Novikoff's bound from the maximum-margin hyperplane.

Start at β = 0, β₀ = 0. While some row has yᵢf(xᵢ) ≤ 0, add yᵢxᵢ to β and yᵢ to β₀.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Indices, Labels, Matrix, Vector, read_only
from ..classifier import Classifier
from ..display.card import Card, Displayed
from ..display.phrases import class_signs, counted, number, vector
from ..errors import DataError, NotSeparableError, SolveError
from ..formulations import Problem, hard_margin
from ..solution import Solution
from ..solve import solve
from ..spaces import Rows
from ..watch import progress_bar

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# No number of passes shows that the rows overlap: after this many, the hard margin is asked.
PASSES_BEFORE_ASKING = 100
# Separable rows can need more updates than a lifetime allows. They get about this many
# multiplications, which take a few seconds, within these limits on the passes.
DEFAULT_WORK, DEFAULT_PASSES = 5e9, (1_000, 10_000_000)
# Between batches of this much work, Ctrl-C is noticed.
BATCH_WORK = 2e7


class Separation:
    """The hard margin on the perceptron's rows, solved when it is first asked about."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @cached_property
    def answer(self) -> Solution | NotSeparableError | SolveError:
        try:
            return solve(self.problem)
        except (NotSeparableError, SolveError) as error:
            return error


@dataclass(frozen=True, eq=False, repr=False)
class PerceptronRun(Displayed):
    """`history[k]` is the row of update k + 1. A converged run's last pass makes none."""

    classifier: Classifier
    converged: bool
    passes: int
    history: Indices
    _separation: Separation

    @property
    def problem(self) -> Problem:
        """The hard margin on the same rows."""
        return self._separation.problem

    @property
    def coef(self) -> Vector:
        return self.classifier.weights

    @property
    def intercept(self) -> float:
        return self.classifier.intercept

    @property
    def updates(self) -> int:
        return len(self.history)

    @property
    def best(self) -> Solution | None:
        """The maximum-margin solution, if there is one."""
        answer = self._separation.answer
        return answer if isinstance(answer, Solution) else None

    @property
    def overlap(self) -> NotSeparableError | None:
        """The proof that no hyperplane separates the rows, if none does."""
        answer = None if self.converged else self._separation.answer
        return answer if isinstance(answer, NotSeparableError) else None

    @property
    def status(self) -> str:
        """One of "converged", "not_separable" (proven), or "pass_limit"."""
        return "converged" if self.converged else "not_separable" if self.overlap else "pass_limit"

    @cached_property
    def bound(self) -> float:
        """The most updates that any order of the rows can take; infinite if none is proven.

        R²/γ² through the origin, and ⌊(R² + 1)(b² + 1)/δ²⌋ with an intercept, where R = max‖xᵢ‖,
        γ or δ is the best geometric margin, and b the offset of that hyperplane at ‖β‖ = 1.
        """
        if (best := self.best) is None:
            return math.inf
        R2, delta = _largest_squared_length(self.problem.data.X), best.geometric_margin
        b = best.intercept / best.norm
        bound = (R2 + self.problem.fit_intercept) * (b**2 + 1) / delta**2
        # The bound can be met exactly, so rounding must not leave it just short of a whole number.
        bound = float(f"{bound:.12g}")
        return math.floor(bound) if self.problem.fit_intercept else bound

    @cached_property
    def geometric_margin(self) -> float:
        """The least yᵢf(xᵢ)/‖β‖, to set beside `best.geometric_margin`."""
        data, norm = self.problem.data, float(np.linalg.norm(self.coef))
        least = float((data.signs * self.decision_function(data.X)).min())
        return least / norm if norm else -math.inf if least else 0.0

    def after(self, updates: int) -> tuple[Vector, float]:
        """(β, β₀) after this many updates, rebuilt from the history."""
        if not isinstance(updates, Integral) or not 0 <= updates <= self.updates:
            raise DataError(f"Give a number of updates from 0 to {self.updates}, not {updates!r}.")
        data = self.problem.data
        signed = np.bincount(self.history[:updates], minlength=data.n) * data.signs
        return Rows(data.X).combine(signed), float(signed.sum()) * self.problem.fit_intercept

    def decision_function(self, X: Any) -> Vector:
        return self.classifier.decision_function(X)

    def predict(self, X: Any) -> Labels:
        return self.classifier.predict(X)

    def to_frame(self) -> pd.DataFrame:
        """One row per update: its pass, the row by the user's index, and that row's label."""
        import pandas as pd

        data, rows = self.problem.data, self.history.astype(np.intp)
        columns = {
            # Rows after a pass's last update were right, so the next pass errs no later than it.
            "pass": np.cumsum(np.diff(rows, prepend=data.n) <= 0),
            "row": rows if data.index is None else data.index[rows],
            "label": data.classes[(data.signs[rows] > 0).astype(np.intp)],
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(1, self.updates + 1, name="update"))

    def plot(self, ax: Axes | None = None) -> Axes:
        """The picture of `plots.perceptron`."""
        from ..plots import perceptron

        return perceptron(self, ax)

    def _card(self) -> Card:
        facts = [
            ("updates", f"{self.updates:,} in {counted(self.passes, 'pass', 'passes')}"),
            ("signs", class_signs(self.classifier.classes)),
            ("β", vector(self.coef, self.classifier.feature_names)),
            ("β₀", number(self.intercept)),
        ]
        if (best := self.best) is not None:
            own, widest = number(self.geometric_margin, 4), number(best.geometric_margin, 4)
            limit = f"{math.floor(self.bound):,}" if self.bound < 1e12 else number(self.bound, 3)
            facts.insert(1, ("mistake bound", limit))
            facts.append(("geometric margin", f"{own}, where the best is {widest}"))
        if self.converged:
            return Card("Perceptron: converged", facts)
        if self.overlap:
            title = "Perceptron: stopped, since the classes are not separable"
            return Card(title, facts, note=str(self.overlap).replace("\n", " "))
        note = (
            "The classes are separable, so it would converge with a larger max_passes."
            if best is not None
            else "Whether the classes are separable could not be proven either way."
        )
        return Card("Perceptron: stopped at the limit on passes", facts, note=note)


def perceptron(
    X: Any,
    y: Any,
    fit_intercept: bool = True,
    *,
    max_passes: int | None = None,
    progress: bool | None = None,
) -> PerceptronRun:
    """Cycle through the rows in their given order until a whole pass makes no mistake.

    By default it also stops once the classes are proven not separable, or after a few seconds'
    work. With `max_passes` it stops at that many passes instead.
    """
    if max_passes is not None and (not isinstance(max_passes, Integral) or max_passes < 1):
        raise DataError(f"max_passes must be a whole number, 1 or more, not {max_passes!r}.")
    separation = Separation(hard_margin(X, y, fit_intercept=fit_intercept))
    separation.problem.data.require_in_memory("The perceptron")
    from .perceptron_passes import run_passes

    data = separation.problem.data
    arrays = _flat(data.X)
    pass_work = len(arrays[0]) + 8 * data.n
    limit = max_passes or int(np.clip(DEFAULT_WORK / pass_work, *DEFAULT_PASSES))
    ask_at = limit if max_passes else PASSES_BEFORE_ASKING
    batch = min(math.ceil(BATCH_WORK / pass_work), limit)
    mistakes = np.empty(batch * data.n, np.uint32 if data.n < 2**32 else np.uint64)

    weights, history, passes, converged = np.zeros(data.d + 1), [], 0, False
    with progress_bar(progress, total=limit, desc="perceptron", unit="pass") as bar:
        while not converged and passes < limit:
            if passes == ask_at and isinstance(separation.answer, NotSeparableError):
                break
            wanted = min(batch, (ask_at if passes < ask_at else limit) - passes)
            done, updates, converged = run_passes(
                *arrays, data.signs, bool(fit_intercept), weights, int(wanted), mistakes
            )
            history.append(mistakes[:updates].copy())
            passes += done
            bar.update(done)
    beta, intercept = read_only(weights[:-1]), float(weights[-1])
    classifier = Classifier(data.classes, data.feature_names, data.d, beta, intercept)
    return PerceptronRun(
        classifier, converged, passes, read_only(np.concatenate(history)), separation
    )


def _flat(X: Matrix) -> tuple[Any, Any, Any]:
    """The values in row order and, if sparse, their columns and each row's start."""
    if isinstance(X, np.ndarray):
        # Numba would compile once more for an array that can be written to.
        return read_only(X.ravel()), None, None
    return X.data, X.indices, X.indptr


def _largest_squared_length(X: Matrix) -> float:
    if isinstance(X, np.ndarray):
        return float(np.einsum("ij,ij->i", X, X, dtype=np.float64).max())
    return float(X.astype(np.float64).power(2).sum(axis=1).max())
