"""Complementarity in one picture: every row lies on the step from α = C down to α = 0."""

import numpy as np
from matplotlib.axes import Axes

from ..analysis.rows import free
from ..solution import Solution
from .boundary import require_solution
from .marks import draw_classes, finish
from .style import GREY, axes
from .view import shown_rows


def multipliers(solution: Solution, ax: Axes | None = None) -> Axes:
    """Draw α against the functional margin. Under row weights, α is shown as a share of Cwᵢ."""
    require_solution(solution, "multipliers")
    rows = shown_rows(solution.signs, np.flatnonzero(free(solution)))
    rows = rows[solution.upper[rows] > 0]
    margins, alpha = solution.functional_margins[rows], solution.alpha[rows]
    upper, ax = solution.upper[rows], axes(ax, (6.4, 4.0))
    top, name = float(upper[0]), r"multiplier $\alpha_i$"
    if (upper != top).any():
        alpha, top, name = alpha / upper, 1.0, r"share of the bound, $\alpha_i / Cw_i$"
    draw_classes(ax, np.column_stack([margins, alpha]), solution.signs[rows], solution.classes)

    left, right = min(margins.min(), 0) - 0.2, max(margins.max(), 2) + 0.2
    if alpha.max() == top:
        corners = [(left, top), (1, top), (1, 0), (right, 0)]
    else:
        corners = [(1, 1.1 * alpha.max()), (1, 0), (right, 0)]
    ax.plot(*np.transpose(corners), color=GREY, zorder=1, label="complementarity")
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1, label="boundary")
    ax.set_xlabel(r"functional margin $y_i f(x_i)$")
    ax.set_ylabel(name)
    total = int(np.count_nonzero(solution.upper))
    return finish(ax, "Only rows on or inside the margin have α > 0", len(rows), total)
