"""The pictures: what is drawn must be geometrically true, for every kind of input."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics.pairwise import rbf_kernel

import maxmargin_cvx as mm
from maxmargin_cvx import plots

pytestmark = pytest.mark.filterwarnings("error")

X, Y = make_blobs(40, centers=[[0, 0], [2, 1]], random_state=0)
WIDE, _ = make_blobs(40, n_features=6, random_state=0)
APART = X + np.outer(Y, [4, 3])


@pytest.fixture
def ax():
    return Figure(figsize=(4, 3), dpi=40).subplots()


def drawn(ax, label):
    """The points of the artist that has this label in the legend."""
    artist = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))[label]
    if hasattr(artist, "get_segments"):
        return np.array(artist.get_segments())
    points = np.array(
        artist.get_xydata() if hasattr(artist, "get_xydata") else artist.get_offsets()
    )
    return points[~np.isnan(points[:, 0])]


def rows_drawn(ax, y):
    points = np.empty((len(y), 2))
    points[y == 0], points[y == 1] = drawn(ax, "0"), drawn(ax, "1")
    return points


def test_lines_slack_and_rings_are_where_the_solution_says(ax):
    solution = mm.solve(mm.soft_margin(X, Y))
    f = solution.decision_function
    assert plots.boundary(solution, ax) is ax
    np.testing.assert_allclose(f(drawn(ax, "boundary")), 0, atol=1e-9)
    np.testing.assert_allclose(f(drawn(ax, "margins")), [-1, -1, 1, 1])

    short, (starts, ends) = solution.slack > 0, drawn(ax, "slack ξ").transpose(1, 0, 2)
    np.testing.assert_allclose(starts, X[short])
    np.testing.assert_allclose(f(ends), solution.signs[short])
    lengths = np.linalg.norm(ends - starts, axis=1)
    np.testing.assert_allclose(lengths, solution.slack[short] / solution.norm)

    np.testing.assert_allclose(drawn(ax, "support vector, by α"), X[solution.support])
    areas = ax.collections[-1].get_sizes()
    assert np.corrcoef(areas, solution.alpha[solution.support])[0, 1] == pytest.approx(1)


def test_a_kernels_boundary_is_its_level_line(ax):
    solution = mm.solve(mm.dual(*make_moons(60, noise=0.1, random_state=0), kernel="rbf"))
    solution.plot(ax)
    np.testing.assert_allclose(solution.decision_function(drawn(ax, "boundary")), 0, atol=1e-3)


def test_one_column_has_its_threshold(ax):
    mm.solve(mm.hard_margin([[1], [2], [6]], [0, 0, 1])).plot(ax)
    np.testing.assert_allclose(drawn(ax, "boundary")[:, 0], 4)
    np.testing.assert_allclose(drawn(ax, "margins")[:, 0], [2, 2, 6, 6])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, lambda X: X + 1e6])
def test_many_columns_are_seen_along_beta_and_the_main_direction_across(ax, container):
    solution = mm.solve(mm.soft_margin(container(WIDE), Y))
    solution.plot(ax)
    along, across = rows_drawn(ax, Y).T
    np.testing.assert_allclose(along, solution.distance(container(WIDE), signed=True), atol=1e-6)
    np.testing.assert_allclose(np.abs(drawn(ax, "margins")[:, 0]), solution.margin / 2)
    centred, unit = WIDE - WIDE.mean(axis=0), solution.coef / solution.norm
    rest = centred - np.outer(centred @ unit, unit)
    expected = rest @ np.linalg.svd(rest)[2][0]
    np.testing.assert_allclose(across * np.sign(across @ expected), expected, atol=1e-5)


def test_a_view_of_feature_space_stretches_no_distance(ax):
    gram = rbf_kernel(WIDE, gamma=0.05)
    mm.solve(mm.dual(gram, Y, kernel="precomputed")).plot(ax)
    true = np.sqrt(2 - 2 * gram[np.triu_indices(40, 1)])
    ratios = pdist(rows_drawn(ax, Y)) / true
    assert 0.5 < ratios.max() <= 1 + 1e-9


@pytest.mark.parametrize(
    ("rows", "kernel"), [(APART, "linear"), (WIDE + 30 * Y[:, None], "linear"), (X, "rbf")]
)
def test_the_gap_between_the_hulls_is_the_margin(ax, rows, kernel):
    problem = mm.dual(rows, Y, math.inf, kernel=kernel, gamma=5)
    plots.hulls(problem, ax)
    assert pdist(drawn(ax, "nearest points"))[0] == pytest.approx(mm.solve(problem).margin)


def test_overlapping_hulls_show_a_shared_point(ax):
    plots.hulls(mm.soft_margin([[0, 0], [2, 2], [0, 2], [2, 0]], [0, 0, 1, 1]), ax)
    np.testing.assert_allclose(drawn(ax, "in both hulls"), [[1, 1]])


def test_multipliers_are_drawn_against_functional_margins(ax):
    solution = mm.solve(mm.soft_margin(X, Y, 2))
    plots.multipliers(solution, ax)
    np.testing.assert_array_equal(
        rows_drawn(ax, Y).T, [solution.functional_margins, solution.alpha]
    )


def test_paths_are_drawn_by_rising_C(ax):
    path = mm.path(mm.dual([[-1], [1]], [0, 1]), [2, 0.1, math.inf])
    np.testing.assert_allclose(drawn(path.plot(ax), "column 0"), [[0.1, 0.2], [2, 1]])
    ax.figure.clear()
    ax = plots.multiplier_path(path, ax.figure.subplots())
    np.testing.assert_allclose(drawn(ax, "1"), [[[0.1, 1], [2, 0.25]]])


@pytest.mark.parametrize("rows", [APART, WIDE + 6 * Y[:, None]])
def test_the_perceptrons_line_keeps_its_true_distance_from_each_row(ax, rows):
    run = mm.perceptron(rows, Y)
    points = rows_drawn(run.plot(ax), Y)
    for label, rule in ("perceptron", run), ("maximum margin", run.best):
        start, end = drawn(ax, label)
        normal = (end - start)[::-1] * [1, -1] / np.linalg.norm(end - start)
        expected = rule.decision_function(rows) / np.linalg.norm(rule.coef)
        np.testing.assert_allclose(np.abs((points - start) @ normal), np.abs(expected), atol=1e-7)


AWKWARD = {
    "no β": ([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]),
    "no β, wide": ([[0, 0, 0], [1, 1, 1], [2, 2, 2]], [0, 1, 0]),
    "one point": (np.ones((4, 3)), [0, 1, 0, 1]),
    "two rows": ([[1, 2, 3], [-3, 2, 1]], [0, 1]),
    "one column": (X[:, :1], Y),
    "constant column": (X * [1, 0], Y),
    "sparse": (sparse.csr_array(X), Y),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"kernel": "rbf"}], ids=str)
def test_awkward_input_is_drawn_with_every_row_in_view(name, options):
    rows, y = AWKWARD[name]
    solution, figure = mm.solve(mm.dual(rows, y, **options)), Figure()
    pictures = [(plots.boundary, solution), (plots.hulls, solution), (plots.multipliers, solution)]
    if "kernel" not in options:
        pictures.append((plots.perceptron, mm.perceptron(rows, y, **options)))
    for position, (plot, subject) in enumerate(pictures):
        ax = plot(subject, figure.add_subplot(2, 2, position + 1))
        (low, high), points = ax.viewLim.get_points(), rows_drawn(ax, np.array(y))
        assert ((low < points) & (points < high)).all()


def test_many_rows_are_sampled_but_a_rare_class_and_the_margin_are_kept(ax):
    rows, y = make_blobs([20_000, 30], centers=[[0, 0], [4, 4]], random_state=0)
    solution = mm.solve(mm.soft_margin(rows, y))
    solution.plot(ax)
    assert len(drawn(ax, "0")) < 3100
    assert len(drawn(ax, "1")) == 30
    assert "of the 20,030 rows" in ax.get_title("left")
    shown = set(map(tuple, drawn(ax, "support vector, by α")))
    assert shown >= set(map(tuple, rows[np.setdiff1d(solution.support, solution.at_bound)]))


def test_the_users_text_is_not_read_as_mathtext():
    frame = pd.DataFrame(X, columns=[r"$\broken{$", "_x"])
    problem = mm.soft_margin(frame, np.where(Y, "_a", r"$\frac$"))
    for ax in mm.solve(problem).plot(), mm.path(problem, [1, 2]).plot():
        ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
        assert any(text.get_text().startswith(" _") for text in ax.get_legend().get_texts())
        pyplot.close(ax.figure)


@pytest.mark.parametrize("plot", plots.__all__)
def test_the_wrong_kind_of_argument_is_named(plot):
    with pytest.raises(mm.DataError, match="not a str"):
        getattr(plots, plot)("solution")
