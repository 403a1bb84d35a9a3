"""The classes' convex hulls, with their nearest points or a point that they share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull, QhullError

from ..analysis.geometry import hard_margin_of
from ..analysis.training import problem_of
from ..arrays import Vector
from ..display.phrases import number
from ..errors import DataError, NotSeparableError, SolveError
from ..formulations import Problem
from ..solution import Solution
from ..solve import solve
from .marks import CLASS_COLOURS, draw_classes, draw_level, finish, frame, sampled
from .style import GREY, INK, VERMILION, axes
from .view import View, own_columns, projected, shown_rows


def hulls(problem: Problem | Solution, ax: Axes | None = None) -> Axes:
    """Draw the hulls of a problem's rows, in its kernel's feature space if it has one.

    Hulls that are apart are seen along β, so that the gap between them is the true one.
    """
    if isinstance(problem, Solution):
        problem = problem_of(problem, "The plot of the hulls")
    if not isinstance(problem, Problem):
        raise DataError(f"plots.hulls takes a problem, not a {type(problem).__name__}.")
    problem, data = hard_margin_of(problem), problem.data
    try:
        solution = solve(problem)
        weights = solution.nearest_points().weights
    except NotSeparableError as proof:
        solution, weights = None, proof.weights
    except SolveError:
        # A smooth kernel can part the hulls by less than double precision resolves.
        solution, weights = None, np.zeros(data.n)

    view, sides = _view(problem, solution), (data.signs < 0, data.signs > 0)
    ax = axes(ax)
    frame(ax, view)
    rows = shown_rows(data.signs, np.flatnonzero(weights))
    draw_classes(ax, view.points[rows], data.signs[rows], data.classes)
    outlines = [_outline(view.points[members]) for members in sides]
    patches = [
        ax.add_patch(Polygon(outline, facecolor=(colour, 0.15), edgecolor=colour, linewidth=1.5))
        for outline, colour in zip(outlines, CLASS_COLOURS, strict=True)
    ]
    # The view is a linear map, so it takes the weighted means of rows to those of their points.
    ends = np.array([weights[members] @ view.points[members] for members in sides])
    if not weights.any():
        title = "Neither a gap nor an overlap of the hulls could be proven"
    elif solution is None:
        overlap = Polygon(outlines[0], fill=False, hatch="///", edgecolor=GREY, linewidth=0)
        ax.add_patch(overlap).set_clip_path(patches[1])
        involved = view.points[weights > 0]
        ax.plot(*involved.T, "o", ms=10, mfc="none", mec=INK, label="rows of the proof", zorder=4)
        ax.plot(*ends[0], "*", ms=15, mfc=VERMILION, mec=INK, label="in both hulls", zorder=5)
        title = "The hulls overlap: no hyperplane separates the classes"
    else:
        middle, normal = ends.mean(axis=0), ends[1] - ends[0]
        bisector = sampled(ax, lambda points: (points - middle) @ normal, 2)
        draw_level(ax, bisector, [0], "boundary", linewidth=1.2)
        ax.plot(*ends.T, "D-", color=VERMILION, mec=INK, label="nearest points", zorder=5)
        title = f"The hulls are {number(solution.margin, 3)} apart: the width of the hard margin"
    return finish(ax, title, len(rows), data.n)


def _view(problem: Problem, solution: Solution | None) -> View:
    rows = np.arange(problem.data.n)
    if problem.kernel is not None or problem.data.d > 2:
        return projected(problem, rows, solution)
    view = own_columns(problem.data, rows)
    if view.is_flat:
        return View(rows, view.points * [1, 0], (view.labels[0], ""), is_flat=True)
    return view


def _outline(points: Vector) -> Vector:
    """The corners of the hull, or the two ends of points that lie on one line."""
    spread = np.ptp(points, axis=0)
    try:
        unit_square = (points - points[0]) / np.where(spread > 0, spread, 1)
        return np.asarray(points[ConvexHull(unit_square).vertices])
    except QhullError:
        longest = points[:, spread.argmax()]
        return points[[longest.argmin(), longest.argmax()]]
