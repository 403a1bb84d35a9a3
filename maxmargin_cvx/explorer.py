"""A small control panel for a notebook: change the problem, and watch the solution follow."""

from __future__ import annotations

import io
import math
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

from . import plots
from .analysis.path import default_grid
from .analysis.rows import ROLES, roles
from .arrays import Matrix, Vector, to_dense
from .backends.table import installed_backends
from .display.card import Card
from .display.escape import html_text, terminal_text
from .display.phrases import column_name, number
from .errors import DataError, MaxMarginError, NotSeparableError
from .formulations import BUILDERS, Problem, dual
from .plots.view import shown_rows
from .solution import Solution
from .solve import solve
from .spaces import Rows

KERNELS = ("linear", "rbf", "poly")
SHOWN_MULTIPLIERS = 10
# A control must not leave the notebook busy for long.
TIME_LIMIT = 30.0


class Explorer:
    """The controls are attributes, so code can set them too: `explorer.C.value = 10`.

    `solution` is the one on show. It is None while `error` holds the reason why there is none.
    """

    def __init__(self, X: Any, y: Any, C: float, kernel: Any, gamma: float | str) -> None:
        import ipywidgets as ui

        if kernel == "precomputed":
            raise DataError("The explorer adds and moves rows, so it needs X, not a kernel matrix.")
        first = dual(X, y, C, kernel=kernel, gamma=gamma)
        self._data = data = first.data
        self.solution: Solution | None = None
        self.error: MaxMarginError | None = None

        def slider(name: str, value: float, low: float, high: float) -> Any:
            """On a logarithmic scale, between these powers of ten or as far as the value."""
            ends = {"min": min(low, math.log10(value)), "max": max(high, math.log10(value))}
            return ui.FloatLogSlider(value, description=name, continuous_update=False, **ends)

        is_hard, grid = math.isinf(first.C), default_grid(first)
        start = "dual" if first.kernel is not None else "hard_margin" if is_hard else "soft_margin"
        kernels = {name: name for name in KERNELS}
        kernels["your own" if callable(kernel) else kernel] = kernel
        self.formulation = ui.Dropdown(options=list(BUILDERS), value=start, description="problem")
        self.backend = ui.Dropdown(options=list(installed_backends()), description="backend")
        self.kernel = ui.Dropdown(options=list(kernels.items()), value=kernel, description="kernel")
        self.C = slider("C", grid[-1] if is_hard else first.C, *np.log10([grid[0], grid[-1]]))
        self.no_slack = ui.Checkbox(is_hard, description="C = ∞")
        rbf = dual(data.X, data.signs, kernel="rbf", gamma=gamma).kernel
        assert rbf is not None
        scale = math.log10(rbf.gamma or 1.0)
        self.gamma = slider("γ", 10**scale, scale - 2, scale + 2)

        self.outlier = ui.Checkbox(False, description="add an outlier")
        labels = [(terminal_text(label), side) for side, label in enumerate(data.classes)]
        self.outlier_class = ui.Dropdown(options=labels, value=1, description="its class")
        self._origin, self._directions, spans = _outlier_axes(data.X, data.signs)
        names = ("towards +1", "across") if data.d > 2 else data.feature_names
        self.position = [
            ui.FloatSlider(**span, readout_format=".3g", continuous_update=False) for span in spans
        ]
        # A slider's own description would typeset a column name such as "$x$".
        movers = [
            ui.HBox([mover, ui.HTML(html_text(column_name(names, axis)))])
            for axis, mover in enumerate(self.position)
        ]

        self.picture = ui.Image(
            format="png",
            layout={
                "max_width": "100%",
                "height": "430px",
                "object_fit": "contain",
                "align_self": "flex-start",
            },
        )
        self.summary, self.multipliers = ui.HTML(), ui.HTML()
        groups = [
            [self.formulation, self.backend, self.C],
            [self.kernel, self.gamma, self.no_slack],
            [self.outlier, self.outlier_class, *movers],
        ]
        wrapped = {"flex_flow": "row wrap"}
        report = ui.HBox([self.summary, self.multipliers], layout=wrapped | {"grid_gap": "0 2em"})
        controls = ui.HBox([ui.VBox(group) for group in groups], layout=wrapped)
        self.widget = ui.VBox([controls, self.picture, report])
        for control in *groups[0], *groups[1], self.outlier, self.outlier_class, *self.position:
            control.observe(lambda _: self._update(), "value")
        self._update()

    def problem(self) -> Problem:
        """The problem that the controls describe. The outlier is its last row."""
        data, name = self._data, self.formulation.value
        X, sides = data.X, (data.signs > 0).astype(np.intp)
        if self.outlier.value:
            X, sides = _stacked(X, self._outlier_row()), np.append(sides, self.outlier_class.value)
        options: dict[str, Any] = {} if self.C.disabled else {"C": self.C.value}
        if name == "dual":
            options.setdefault("C", math.inf)
            options |= {"kernel": self.kernel.value, "gamma": self.gamma.value}
            # With the constant term, the polynomial kernel has the lower powers too.
            options["coef0"] = float(self.kernel.value == "poly")
        builder: Any = BUILDERS[name]
        problem: Problem = builder(X, data.classes[sides], **options)
        return replace(problem, data=replace(problem.data, feature_names=data.feature_names))

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The live controls or, where a notebook is only read, the picture."""
        still = {"text/plain": repr(self), "image/png": bytes(self.picture.value)}
        return self.widget._repr_mimebundle_(**options) | still

    def __repr__(self) -> str:
        return f"Explorer (its controls need a running notebook)\n{self.solution or self.error}"

    def _outlier_row(self) -> Vector:
        steps = [slider.value for slider in self.position]
        return np.asarray(self._origin + steps @ self._directions)

    def _update(self) -> None:
        self._enable_controls()
        figure = Figure(figsize=(9.2, 4.3), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        self.solution = self.error = None
        try:
            problem = self.problem()
            self.solution = solve(
                problem, self.backend.value, time_limit=TIME_LIMIT, progress=False
            )
        except MaxMarginError as error:
            self.error = error
        if self.solution is None:
            note = str(self.error).replace("\n", " ")
            self.summary.value, self.multipliers.value = Card("No solution", note=note).html(), ""
            right.set_axis_off()
            if isinstance(self.error, NotSeparableError):
                plots.hulls(problem, left)
            else:
                left.set_axis_off()
        else:
            marked = [self._data.n] if self.outlier.value else []
            plots.boundary(self.solution, left, marked=marked)
            plots.multipliers(self.solution, right)
            self.summary.value = self.solution._repr_html_()
            self.multipliers.value = self._largest_multipliers(self.solution).html()
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=130, bbox_inches="tight")
        self.picture.value = image.getvalue()

    def _enable_controls(self) -> None:
        name = self.formulation.value
        self.C.disabled = name != "soft_margin" and (name != "dual" or self.no_slack.value)
        self.kernel.disabled = self.no_slack.disabled = name != "dual"
        self.gamma.disabled = name != "dual" or self.kernel.value not in ("rbf", "poly", "sigmoid")
        for control in (self.outlier_class, *self.position):
            control.disabled = not self.outlier.value

    def _largest_multipliers(self, solution: Solution) -> Card:
        """The outlier first, whatever its α, so that it can be watched."""
        data, role = self._data, roles(solution)
        ranked = solution.support[np.argsort(-solution.alpha[solution.support], kind="stable")]
        shown = [data.n] * self.outlier.value + list(ranked[ranked < data.n][:SHOWN_MULTIPLIERS])
        rows = [
            (
                "outlier" if row == data.n else str(row if data.index is None else data.index[row]),
                str(data.classes[int(solution.signs[row] > 0)]),
                ROLES[role[row]],
                number(solution.alpha[row], 4),
                number(solution.slack[row], 4),
            )
            for row in shown
        ]
        header = ("row", "label", "role", "α", "ξ")
        return Card("Largest multipliers", header=header, rows=rows, words=3)


def explore(
    X: Any, y: Any, C: float = 1.0, *, kernel: Any = "linear", gamma: float | str = "scale"
) -> Explorer:
    """Controls for the formulation, backend, C, kernel and an outlier, over a live picture."""
    if find_spec("ipywidgets") is None:
        raise MaxMarginError(
            "explore needs ipywidgets. Install it with `pip install ipywidgets`, "
            "then restart Jupyter."
        )
    return Explorer(X, y, C, kernel, gamma)


def _outlier_axes(X: Matrix, signs: Vector) -> tuple[Vector, Vector, list[dict[str, float]]]:
    """Where the outlier's sliders count from, which way each moves it, and their ranges.

    They are the columns if there are one or two. Otherwise they run from the mean of the class
    −1 towards that of +1, and across that line towards the longest row.
    """
    rows = shown_rows(signs, np.zeros(0, np.intp))
    sample = Rows(X[rows])
    negative, positive = (sample.combine(m / m.sum()) for m in (signs[rows] < 0, signs[rows] > 0))
    if sample.d <= 2:
        origin, directions = np.zeros(sample.d), np.eye(sample.d)
    else:
        longest = to_dense(sample.X[[np.argmax((sample.X**2).sum(axis=1))]])[0]
        spanning = np.column_stack([positive - negative, longest - negative])
        unit, triangle = np.linalg.qr(spanning)
        origin, directions = negative, (unit * np.where(triangle.diagonal() < 0, -1, 1)).T
    spans = []
    for direction in directions:
        places = sample.dot(direction) - origin @ direction
        reach = float(np.ptp(places)) or 1.0
        low, high = places.min() - reach / 2, places.max() + reach / 2
        value = (negative - origin) @ direction
        spans.append({"min": low, "max": high, "step": reach / 100, "value": value})
    return origin, directions, spans


def _stacked(X: Matrix, row: Vector) -> Matrix:
    if isinstance(X, np.ndarray):
        return np.vstack([X, row])
    return sparse.vstack([X, sparse.csr_array(row[None])], format="csr")
