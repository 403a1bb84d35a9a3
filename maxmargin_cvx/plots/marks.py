"""The marks that several pictures share: the frame, the rows, level lines and the legend."""

import math
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.transforms import offset_copy

from ..arrays import Indices, Labels, Vector
from .style import BLUE, INK, MARKERS, ORANGE, label_text
from .view import Field, View

CLASS_COLOURS = (BLUE, ORANGE)
# Past this ratio of width to height, equal scales would squeeze the rows into a line.
MOST_UNEQUAL = 4.0
# Width over height, of a picture with equal scales.
SHAPE = 1.45
# The share of a large class that may lie past each edge, lest a long tail squeeze the margin.
TAIL = 0.01


def frame(ax: Axes, view: View, around: Vector | None = None) -> None:
    """Limits around these points (by default all), and equal scales where the shape allows."""
    points = view.points if around is None else around
    low, high = points.min(axis=0), points.max(axis=0)
    centre, span = (low + high) / 2, high - low
    longest = span.max() or np.abs(centre).max() or 1.0
    span = np.where(span > 1e-9 * longest, span, longest / 2) * 1.14
    if view.is_flat:
        span[1] = 5.0
        ax.set_yticks([-1, 0, 1])
    elif view.keeps_angles and span.max() <= MOST_UNEQUAL * span.min():
        span = np.maximum(span, [span[1] * SHAPE, span[0] / SHAPE])
        ax.set_aspect("equal")
    ax.set_xlim(centre[0] - span[0] / 2, centre[0] + span[0] / 2)
    ax.set_ylim(centre[1] - span[1] / 2, centre[1] + span[1] / 2)
    ax.set_xlabel(view.labels[0])
    ax.set_ylabel(view.labels[1])


def bulk(view: View, signs: Vector, essential: Indices) -> Vector:
    """The points that a picture must hold: of a sample, not each class's farthest tails."""
    if len(view.rows) == len(signs):
        return view.points
    classes = (view.points[signs[view.rows] == sign] for sign in (-1, 1))
    ends = [np.quantile(points, [TAIL, 1 - TAIL], axis=0, method="nearest") for points in classes]
    return np.vstack([*ends, view.points[np.isin(view.rows, essential)]])


def dot_area(count: int) -> float:
    """In points squared: smaller as the rows get more."""
    return float(np.clip(400 / np.sqrt(count), 6, 36))


def draw_classes(
    ax: Axes, points: Vector, signs: Vector, classes: Labels, area: float | None = None
) -> None:
    """Each class in its own colour and shape, the smaller on top."""
    for side, members in enumerate((signs < 0, signs > 0)):
        ax.scatter(
            points[members, 0],
            points[members, 1],
            s=area or dot_area(len(points)),
            color=CLASS_COLOURS[side],
            marker=MARKERS[side],
            linewidths=0,
            alpha=0.9 if len(points) < 500 else 0.6,
            label=label_text(classes[side]),
            zorder=3 - members.mean() / 2,
        )


def sampled(ax: Axes, field: Field, steps: int) -> tuple[Vector, Vector, Vector]:
    """A field on a grid over the axes. Two steps are exact for an affine one."""
    u, v = np.meshgrid(np.linspace(*ax.get_xlim(), steps), np.linspace(*ax.get_ylim(), steps))
    return u, v, field(np.column_stack([u.ravel(), v.ravel()])).reshape(u.shape)


def draw_level(
    ax: Axes,
    grid: tuple[Vector, Vector, Vector],
    levels: list[float],
    label: str | None = None,
    **style: Any,
) -> None:
    """The lines on which a sampled field takes these values, as one line object."""
    contours = contour_generator(*grid, line_type="ChunkCombinedNan")
    pieces: list[Any] = [contours.lines(level)[0][0] for level in levels]
    gap = np.full((1, 2), np.nan)
    parts = [part for piece in pieces if piece is not None for part in (piece, gap)]
    if parts:
        ax.plot(*np.vstack(parts[:-1]).T, label=label, **{"color": INK, "zorder": 4, **style})


def finish(ax: Axes, title: str, shown: int = 0, total: int = 0) -> Axes:
    """The title, a word on any sampling, and a legend below the axes, where it hides nothing."""
    if shown < total:
        title += f"\n(a sample of {shown:,} of the {total:,} rows)"
    ax.set_title(title, loc="left", fontsize="medium")
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        below = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-32, units="points")
        legend = ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncols=_legend_columns(ax, labels),
            frameon=False,
            fontsize="small",
            columnspacing=1.2,
            handlelength=1.6,
        )
        for handle in legend.legend_handles:
            assert handle is not None
            handle.set_alpha(1)
            if isinstance(handle, PathCollection):
                handle.set_sizes([36])
    return ax


def _legend_columns(ax: Axes, labels: list[str]) -> int:
    """The most columns that fit under the axes, at some 18 characters to the inch."""
    pixels = ax.get_position(original=True).width * ax.figure.bbox.width
    room, lengths = 18 * pixels / ax.figure.dpi, np.array([len(label) + 7 for label in labels])
    for columns in range(len(labels), 1, -1):
        if sum(column.max() for column in np.array_split(lengths, columns)) <= room:
            return math.ceil(len(labels) / math.ceil(len(labels) / columns))
    return 1
