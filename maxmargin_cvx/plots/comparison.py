"""Backends side by side: how long each took, against how close it came."""

from __future__ import annotations

import math
from itertools import cycle
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..backends.table import BACKEND_NAMES
from .style import GREY, INK, MARKERS, PALETTE, axes, label_text

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

# A logarithmic axis has no place for an exact answer, so those are drawn at this distance.
EXACT = 1e-16


def comparison(result: Comparison, ax: Axes | None = None) -> Axes:
    """Colour is the backend and shape the formulation. A hollow mark was not certified."""
    ax = axes(ax, size=(7.6, 4.8))
    colours = dict(zip((*BACKEND_NAMES, "auto"), (INK, *PALETTE[:6], GREY), strict=True))
    shapes = dict(zip(dict.fromkeys(r.formulation for r in result.rows), cycle(MARKERS)))
    drawn = [row for row in result.rows if math.isfinite(row.coef_distance)]
    for row in drawn:
        colour = colours[row.backend]
        ax.scatter(
            row.modelling_time + row.solver_time,
            max(row.coef_distance, EXACT),
            s=60,
            marker=shapes[row.formulation],
            facecolors=colour if row.status == "optimal" else "none",
            edgecolors=colour,
        )

    def key(label: str, colour: str, shape: str, fill: str | None = None) -> Line2D:
        return Line2D([], [], ls="", marker=shape, color=colour, mfc=fill, label=label_text(label))

    keys = [key(name, colours[name], "o") for name in dict.fromkeys(r.backend for r in drawn)]
    if len(shapes) > 1:
        keys += [key(label, GREY, shape) for label, shape in shapes.items()]
    if any(row.status != "optimal" for row in drawn):
        keys.append(key("not certified", GREY, "o", fill="none"))
    if drawn:
        ax.set(xscale="log", yscale="log")
        ax.legend(handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    missing = len(result.rows) - len(drawn)
    note = f" ({missing} of {len(result.rows)} runs gave no answer)" * (missing > 0)
    ax.set(
        title=f"Time against accuracy{note}",
        xlabel="modelling and solver time (s)",
        ylabel="relative distance from the certified β,\nbefore refinement",
    )
    ax.grid(alpha=0.25)
    return ax
