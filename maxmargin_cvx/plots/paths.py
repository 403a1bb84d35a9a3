"""The coefficients and the multipliers as C changes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..analysis.path import Path
from ..arrays import Indices, Vector, spaced
from ..display.phrases import column_name
from ..errors import DataError
from ..solution import Solution
from .marks import CLASS_COLOURS, finish
from .style import GREY, MARKERS, PALETTE, axes, label_text

NAMED_COEFFICIENTS = 6
MOST_LINES = 200


def coefficient_path(path: Path, ax: Axes | None = None) -> Axes:
    """Draw each coefficient against C. The largest few are named."""
    Cs, solutions = _in_order(path)
    reach = np.max([np.abs(solution.coef) for solution in solutions], axis=0)
    columns = np.argsort(-reach, kind="stable")[:MOST_LINES]
    lines = np.transpose([solution.coef[columns] for solution in solutions])
    ax = _against_C(ax, r"coefficient $\beta_j$")
    for rank, (column, line) in enumerate(zip(columns[:NAMED_COEFFICIENTS], lines, strict=False)):
        name = label_text(column_name(solutions[0].feature_names, column))
        ax.plot(Cs, line, color=PALETTE[rank], marker=MARKERS[rank], ms=3, label=name, zorder=3)
    _draw_lines(ax, Cs, lines[NAMED_COEFFICIENTS:], GREY, "other columns", 0.4)
    part = f" (the {len(columns)} largest of {len(reach):,})" if len(columns) < len(reach) else ""
    return finish(ax, f"Coefficients along the path{part}")


def multiplier_path(path: Path, ax: Axes | None = None) -> Axes:
    """Draw αᵢ/Cwᵢ against C, for the rows that are ever support vectors."""
    Cs, solutions = _in_order(path)
    ever = np.zeros(len(solutions[0].alpha), bool)
    for solution in solutions:
        ever[solution.support] = True
    rows = np.flatnonzero(ever)
    rows = rows[spaced(len(rows), MOST_LINES)]
    lines = np.transpose([solution.alpha[rows] / _unit(solution, rows) for solution in solutions])
    ax = _against_C(ax, r"share of the bound, $\alpha_i / Cw_i$")
    signs, opacity = solutions[0].signs[rows], 0.9 if len(rows) < 30 else 0.45
    for side, members in enumerate((signs < 0, signs > 0)):
        name = label_text(solutions[0].classes[side])
        _draw_lines(ax, Cs, lines[members], CLASS_COLOURS[side], name, opacity, dashed=bool(side))
    share = [len(solution.support) / len(ever) for solution in solutions]
    ax.plot(Cs, share, color=PALETTE[6], linewidth=2, marker=".", label="share of rows with α > 0")
    return finish(ax, "Multipliers along the path", len(rows), int(ever.sum()))


def _unit(solution: Solution, rows: Indices) -> Vector:
    """Cwᵢ, or C where a user's formulation sets no bound on α."""
    return np.where(np.isfinite(solution.upper[rows]), solution.upper[rows], solution.C)


def _in_order(path: Path) -> tuple[Vector, list[Solution]]:
    """The solutions by rising C, but for C = ∞, which has no place on the axis."""
    if not isinstance(path, Path):
        raise DataError(f"This plot takes the result of path(), not a {type(path).__name__}.")
    order = [position for position in np.argsort(path.Cs) if np.isfinite(path.Cs[position])]
    if not order:
        raise DataError("The path has no finite C to draw.")
    return path.Cs[order], [path[position] for position in order]


def _against_C(ax: Axes | None, quantity: str) -> Axes:
    ax = axes(ax, (6.4, 4.4))
    ax.set(xscale="log", xlabel="C", ylabel=quantity)
    return ax


def _draw_lines(
    ax: Axes, Cs: Vector, lines: Vector, colour: str, label: str, alpha: float, dashed: bool = False
) -> None:
    if len(lines):
        curves = [np.column_stack([Cs, line]) for line in lines]
        style = "--" if dashed else "-"
        ax.add_collection(
            LineCollection(
                curves, colors=colour, linewidths=0.8, linestyles=style, alpha=alpha, label=label
            )
        )
        ax.autoscale_view()
