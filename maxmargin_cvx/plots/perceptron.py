"""The perceptron's hyperplanes, update by update, beside the best one."""

import numpy as np
from matplotlib.axes import Axes

from ..analysis.perceptron import PerceptronRun
from ..arrays import Indices, Vector
from ..display.phrases import counted
from ..errors import DataError
from ..spaces import Rows
from .marks import bulk, draw_classes, draw_level, finish, frame, sampled
from .style import GREY, PURPLE, VERMILION, axes
from .view import View, main_directions, own_columns, shown_rows

MOST_STEPS = 12


def perceptron(run: PerceptronRun, ax: Axes | None = None) -> Axes:
    """Draw earlier hyperplanes faintly, the last in colour, and the maximum-margin one in black.

    With more than two columns the picture is the plane of the best β and the last β, in which
    both are seen edge on. Earlier hyperplanes are drawn where they cut that plane.
    """
    if not isinstance(run, PerceptronRun):
        raise DataError(
            f"plots.perceptron takes the result of perceptron(), not a {type(run).__name__}."
        )
    data, best = run.problem.data, run.best
    support = np.zeros(0, np.intp) if best is None else best.support
    rows = shown_rows(data.signs, support)
    view, origin, basis = _plane(run, rows)
    ax = axes(ax)
    frame(ax, view, bulk(view, data.signs, support))
    draw_classes(ax, view.points, data.signs[rows], data.classes)

    def draw(
        beta: Vector, intercept: float, levels: list[float], label: str, **style: object
    ) -> None:
        grid = sampled(ax, lambda points: points @ (basis @ beta) + origin @ beta + intercept, 2)
        is_new = label not in ax.get_legend_handles_labels()[1]
        draw_level(ax, grid, levels, label if is_new else None, **style)

    steps = np.unique(np.linspace(1, run.updates, MOST_STEPS + 1).astype(int))[:-1]
    for step, opacity in zip(steps, np.linspace(0.25, 0.8, len(steps)), strict=True):
        draw(*run.after(step), [0], "earlier steps", color=PURPLE, alpha=opacity, linewidth=0.9)
    draw(run.coef, run.intercept, [0], "perceptron", color=VERMILION, linewidth=2)
    if best is not None:
        draw(best.coef, best.intercept, [0], "maximum margin", linewidth=2)
        draw(best.coef, best.intercept, [-1, 1], "its margins", color=GREY, linestyle="--")
    outcome = {"not_separable": "not separable, stopped", "pass_limit": "stopped"}
    title = f"Perceptron: {outcome.get(run.status, 'converged')} after "
    return finish(ax, title + counted(run.updates, "update"), len(rows), data.n)


def _plane(run: PerceptronRun, rows: Indices) -> tuple[View, Vector, Vector]:
    """The view, the point at its origin, and its two axes as directions among the columns."""
    data = run.problem.data
    if data.d <= 2:
        return own_columns(data, rows), np.zeros(data.d), np.eye(2, data.d)
    landmarks, weights = main_directions(run.problem)
    candidates = [run.coef, *map(Rows(data.X[landmarks]).combine, weights)]
    basis, found = np.zeros((2, data.d)), 0
    for direction in candidates if run.best is None else [run.best.coef, *candidates]:
        rest = direction - (basis @ direction) @ basis
        if found < 2 and np.linalg.norm(rest) > 1e-6 * np.linalg.norm(direction):
            basis[found], found = rest / np.linalg.norm(rest), found + 1
    shown = Rows(data.X[rows])
    origin = shown.combine(np.full(len(rows), 1 / len(rows)))
    points = np.column_stack([shown.dot(axis) - origin @ axis for axis in basis])
    whose = "the perceptron's" if run.best is None else "the best"
    return View(rows, points, (f"along {whose} β", "across it")), origin, basis
