"""Complementarity in one picture: every row lies on the step from α = C down to α = 0."""

import numpy as np
from matplotlib.axes import Axes

from ..analysis.rows import OUTSIDE, free, roles
from ..solution import Solution
from .boundary import require_solution
from .marks import draw_classes, finish
from .style import GREY, axes
from .view import shown_rows

LONGEST_LINEAR_AXIS = 12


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
    points = np.column_stack([margins, alpha])
    draw_classes(ax, points, solution.signs[rows], solution.classes, area=30)

    left, right = min(margins.min(), 0) - 0.2, max(margins.max(), 2) + 0.2
    if right - left > LONGEST_LINEAR_AXIS:
        # All that happens is between −2 and 2: past that, a long tail is drawn shorter.
        ax.set_xscale("symlog", linthresh=2, linscale=1.5)
        ticks = np.r_[-1, 0, 1, np.outer([-1, 1], [2, *10 ** np.arange(1, 9)]).ravel()]
        ticks = ticks[(left <= ticks) & (ticks <= right)]
        ax.set_xticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks])
    title = "Multipliers against margins"
    if _lies_on_the_step(solution):
        title = "Only rows on or inside the margin have α > 0"
        start = [(left, top), (1, top)] if alpha.max() == top else [(1, 1.1 * alpha.max())]
        corners = np.array([*start, (1, 0), (right, 0)])
        ax.plot(*corners.T, color=GREY, zorder=1, label="complementarity")
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1, label="boundary")
    ax.set_xlabel(r"functional margin $y_i f(x_i)$")
    ax.set_ylabel(name)
    total = int(np.count_nonzero(solution.upper))
    return finish(ax, title, len(rows), total)


def _lies_on_the_step(solution: Solution) -> bool:
    """A user's formulation may tie α to the margin in some other way."""
    at_zero, at_bound = solution.alpha == 0, solution.alpha >= solution.upper
    return bool(at_zero[roles(solution) == OUTSIDE].all() and at_bound[solution.slack > 0].all())
