"""The main picture: the boundary, its margins, the slack, and support vectors sized by α."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..analysis.rows import INSIDE, free, roles
from ..analysis.training import problem_of
from ..arrays import Vector, spaced
from ..display.phrases import counted, number
from ..errors import DataError
from ..solution import Solution
from .marks import CLASS_COLOURS, bulk, dot_area, draw_classes, draw_level, finish, frame, sampled
from .style import GREEN, GREY, INK, VERMILION, axes, label_text
from .view import Field, View, own_columns, projected, shown_rows

MOST_SLACK_SEGMENTS = 150
MOST_RINGS = 400
# Kernel values that one picture may spend on its grid.
GRID_WORK = 1e8


def boundary(solution: Solution, ax: Axes | None = None, *, marked: Sequence[int] = ()) -> Axes:
    """Draw the rows with the lines f(x) = −1, 0 and 1.

    With more than two columns the picture is along β and the main direction across it, so every
    row is at its true distance from the boundary. The rows at the positions `marked` get a square.
    """
    require_solution(solution, "boundary")
    problem = problem_of(solution, "The boundary plot")
    data, kernel = problem.data, problem.kernel
    if outside := [row for row in marked if row not in range(data.n)]:
        raise DataError(f"marked takes row positions from 0 to {data.n - 1}, not {outside[0]!r}.")
    on_margin, chosen = np.flatnonzero(free(solution)), np.array(marked, np.intp)
    rows, ax = np.union1d(shown_rows(data.signs, on_margin), chosen), axes(ax)
    field: Field
    if data.d <= 2 and (kernel is None or kernel.name != "precomputed"):
        view = own_columns(data, rows)
        field = lambda points: solution.decision_function(points[:, : data.d])  # noqa: E731
        # The step that takes up one unit of slack: along β, or from y to a flat view's graph of f.
        step = solution.coef / solution.norm**2 if kernel is None and solution.norm else None
        step = np.array([0.0, -1.0]) if view.is_flat else step
        steps = 2 if kernel is None else _grid_steps(solution)
    else:
        view = projected(problem, rows, solution)
        field = lambda points: points[:, 0] * solution.norm  # noqa: E731
        step, steps = np.array([solution.margin / 2, 0.0]) if solution.norm else None, 2

    frame(ax, view, bulk(view, data.signs, np.union1d(on_margin, chosen)))
    draw_classes(ax, view.points, data.signs[rows], solution.classes)
    if solution.norm:
        _draw_margin(ax, sampled(ax, field, steps), view.is_flat)
    if step is not None:
        _draw_slack(ax, solution, view, step)
    _draw_support(ax, solution, view)
    if len(marked):
        points = view.points[np.isin(rows, marked)]
        ax.plot(*points.T, "s", markersize=13, color=GREEN, fillstyle="none", mew=2, zorder=5)
    return finish(ax, _title(solution), len(rows), data.n)


def require_solution(solution: object, plot: str) -> None:
    if not isinstance(solution, Solution):
        raise DataError(
            f"plots.{plot} takes a solution, from solve(problem), not a {type(solution).__name__}."
        )


def _grid_steps(solution: Solution) -> int:
    return int(np.clip(math.sqrt(GRID_WORK / max(len(solution.support), 1)), 60, 220))


def _draw_margin(ax: Axes, grid: tuple[Vector, Vector, Vector], is_flat: bool) -> None:
    u, _, scores = grid
    beyond = np.abs(scores).max() + 2
    colours = [(CLASS_COLOURS[0], 0.09), (GREY, 0.0), (CLASS_COLOURS[1], 0.11)]
    ax.contourf(*grid, levels=[-beyond, -1, 1, beyond], colors=colours, zorder=0)
    draw_level(ax, grid, [0], "boundary", linewidth=1.8)
    draw_level(ax, grid, [-1, 1], "margins", linewidth=1, linestyle="--")
    if is_flat:
        ax.plot(u[0], scores[0], color=GREY, label="f(x)")


def _draw_slack(ax: Axes, solution: Solution, view: View, step: Vector) -> None:
    """A segment from each row that falls short to its own margin."""
    short = np.flatnonzero(roles(solution)[view.rows] >= INSIDE)
    short = short[spaced(len(short), MOST_SLACK_SEGMENTS)]
    if len(short):
        rows, starts = view.rows[short], view.points[short]
        ends = starts + np.outer(solution.slack[rows] * solution.signs[rows], step)
        few = len(short) < 40
        segments = LineCollection(
            list(np.stack([starts, ends], axis=1)),
            colors=VERMILION,
            linewidths=1.2 if few else 0.6,
            alpha=1 if few else 0.5,
            label="slack ξ",
            zorder=2,
        )
        ax.add_collection(segments, autolim=False)


def _draw_support(ax: Axes, solution: Solution, view: View) -> None:
    """Rings whose area, beyond the dot's, is proportional to α."""
    alpha = solution.alpha[view.rows]
    ringed, label = np.flatnonzero(alpha > 0), "support vector, by α"
    if len(ringed) > MOST_RINGS and (on_margin := free(solution)[view.rows]).any():
        # So many rings would hide the rows. Those with slack are plain from where they lie.
        ringed, label = np.flatnonzero(on_margin), "support vector on the margin"
    ringed = ringed[spaced(len(ringed), MOST_RINGS)]
    if len(ringed):
        largest = np.clip(700 / np.sqrt(len(ringed)) - 30, 25, 260)
        ax.scatter(
            view.points[ringed, 0],
            view.points[ringed, 1],
            s=2 * dot_area(len(alpha)) + largest * alpha[ringed] / alpha[ringed].max(),
            facecolors="none",
            edgecolors=INK,
            linewidths=1.0 if len(ringed) < 40 else 0.5,
            label=label,
            zorder=3.5,
        )


def _title(solution: Solution) -> str:
    parts = [] if solution.kernel is None else [f"{solution.kernel.name} kernel"]
    if math.isfinite(solution.C):
        parts.append(f"C = {number(solution.C, 5)}")
    else:
        parts.append(label_text(solution.formulation.replace("_", " ")))
    width = f"width {number(solution.margin, 3)}" if solution.norm else "β = 0, so no boundary"
    return f"{', '.join(parts)}: {width}, {counted(len(solution.support), 'support vector')}"
