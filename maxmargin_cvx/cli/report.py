"""What the commands say: the readable report, and the same facts for --json."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..display.card import Card
from ..display.phrases import counted, number
from ..display.summary import summary
from ..errors import MaxMarginError, NotSeparableError
from ..io.catalogue import Entry
from ..io.examples import Examples
from ..io.table import listed
from ..solution import Solution
from .output import csv_label

if TYPE_CHECKING:
    from ..io.prediction import Predictions

SHOWN_COEFFICIENTS = 30
SHOWN_SUPPORT = 10


def data_text(entry: Entry) -> str:
    """What was read."""
    examples = entry.examples
    n, d = examples.matrix.shape
    positive = int(examples.is_positive.sum())
    facts = [("read", f"{counted(n, 'row')}, {counted(d, 'feature')}")]
    if examples.source.label is not None and examples.features is not None:
        facts.append(("label", examples.source.label))
    facts += [
        ("class +1", f"{examples.classes[1]} ({counted(positive, 'row')})"),
        ("class −1", f"{examples.classes[0]} ({counted(n - positive, 'row')})"),
        *(("note", note) for note in examples.notes),
    ]
    return Card(entry.title, facts).text()


def data_fields(entry: Entry) -> dict[str, Any]:
    examples = entry.examples
    n, d = examples.matrix.shape
    return {
        "n_rows": n,
        "n_features": d,
        "feature_names": examples.features,
        "label": examples.source.label,
        "classes": examples.classes,
        "notes": examples.notes,
    }


def solution_text(entry: Entry, solution: Solution, in_full: bool) -> str:
    parts = [data_text(entry), summary(solution, with_coef=False).text()]
    if solution.kernel is None:
        parts.append(hyperplane(entry.examples, solution, in_full).text())
    parts += [_support(entry.examples, solution, in_full).text(), str(solution.kkt())]
    return "\n\n".join(parts)


def solution_fields(entry: Entry, solution: Solution) -> dict[str, Any]:
    examples, support = entry.examples, solution.support
    return model_fields(solution) | {
        "support": examples.rows[support],
        "support_lines": None if examples.lines is None else examples.lines[support],
        "support_alpha": solution.alpha[support],
        "at_bound": examples.rows[solution.at_bound],
        **data_fields(entry),
    }


def model_fields(solution: Solution) -> dict[str, Any]:
    kernel = solution.kernel
    return {
        "status": solution.status,
        "formulation": solution.formulation,
        "C": solution.C,
        "kernel": kernel and {n: getattr(kernel, n) for n in ("name", "gamma", "degree", "coef0")},
        "backend": solution.backend,
        "objective": solution.objective,
        "value": solution.value,
        "coef": solution.coef if kernel is None else None,
        "intercept": solution.intercept,
        "intercept_interval": solution.intercept_interval,
        "margin": solution.margin,
        "n_support": solution.counts.support,
        "n_at_bound": solution.counts.at_bound,
        "gap": solution.gap,
        "residuals": solution.residuals,
        "tol": solution.tol,
        "seconds": solution.timings.total,
    }


def prediction_csv(found: Predictions) -> str:
    unit, places = ("row", found.rows) if found.lines is None else ("line", found.lines)
    labels = [csv_label(label) for label in found.classes]
    rows = zip(places.tolist(), found.sides.tolist(), found.scores.tolist(), strict=True)
    lines = (f"{place},{labels[side]},{score!r}" for place, side, score in rows)
    return "\n".join([f"{unit},prediction,score", *lines])


def prediction_remarks(found: Predictions) -> list[str]:
    if found.accuracy is None:
        return list(found.notes)
    share = f"{found.correct:,} of {counted(found.labelled, 'row')}"
    return [*found.notes, f"Accuracy: {found.accuracy:.1%}, {share}."]


def prediction_fields(found: Predictions) -> dict[str, Any]:
    return {
        "predictions": found.classes[found.sides],
        "scores": found.scores,
        "rows": found.rows,
        "lines": found.lines,
        "accuracy": found.accuracy,
        "notes": found.notes,
    }


def overlap(error: NotSeparableError, examples: Examples) -> MaxMarginError:
    """The same verdict, with the rows as the file numbers them and the advice as options."""
    rows = error.rows if examples.index is None else examples.index[error.rows]
    where = "rows {} (counted from 0)" if examples.lines is None else "the rows on lines {}"
    return MaxMarginError(
        f"{str(error).splitlines()[0]}\n"
        f"The proof is a weighted mean of {where.format(listed(rows, 12))}.\n"
        "The soft margin allows overlap: use --formulation soft_margin, or dual, with a finite -C."
    )


def hyperplane(examples: Examples, solution: Solution, in_full: bool) -> Card:
    coef, title = solution.coef, "Hyperplane: f(x) = β·x + β₀"
    shown = np.arange(len(coef))
    if not in_full and len(coef) > SHOWN_COEFFICIENTS:
        shown = np.sort(np.argsort(-np.abs(coef), kind="stable")[:SHOWN_COEFFICIENTS])
        title += f", the {len(shown)} largest of {len(coef):,} coefficients (--all lists all)"
    names, first = examples.features, examples.source.first_index or 0
    rows = [(names[j] if names else str(j + first), number(coef[j])) for j in shown]
    rows.append(("intercept β₀", number(solution.intercept)))
    return Card(title, header=("feature", "β"), rows=rows, words=1)


def _support(examples: Examples, solution: Solution, in_full: bool) -> Card:
    support = solution.support
    title = f"Support vectors: {len(support):,}"
    if np.isfinite(solution.C):
        bound = "C" if (solution.upper == solution.C).all() else "C times their weight"
        title += f", of which {len(solution.at_bound):,} at {bound}"
    if not in_full and len(support) > SHOWN_SUPPORT:
        support = support[:SHOWN_SUPPORT]
        title += f"; the first {SHOWN_SUPPORT} (--all lists all)"
    rows = [
        (
            str(examples.index[i]),
            str(solution.classes[int(solution.signs[i] > 0)]),
            *(number(v[i]) for v in (solution.alpha, solution.functional_margins, solution.slack)),
        )
        for i in support
    ]
    header = ("row" if examples.lines is None else "line", "label", "α", "y·f(x)", "slack ξ")
    return Card(title, header=header, rows=rows)
