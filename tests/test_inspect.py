"""What a solution says of itself: summary, rows, KKT conditions and geometry."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.metrics.pairwise import rbf_kernel

import maxmargin_cvx as mm
from maxmargin_cvx.display.escape import html_text, terminal_text

# A segment and a point at the distance 5 from it: β = (6, 8)/25, β₀ = −1.
TRIANGLE = np.array([[-4.0, 3.0], [4.0, -3.0], [3.0, 4.0], [9.0, 12.0]])
TRIANGLE_LABELS = ["no", "no", "yes", "yes"]


@pytest.fixture
def triangle():
    return mm.solve(mm.hard_margin(TRIANGLE, TRIANGLE_LABELS))


@pytest.fixture
def line():
    """f(x) = x. The rows at ±1 hold the margin against the two that lie inside it."""
    x = pd.DataFrame({"x": [-3, -1, 1, 3, 0.5, -0.25]}, index=list("abcdef"))
    return mm.solve(mm.soft_margin(x, [0, 0, 1, 1, 1, 1], sample_weight=[1, 1, 1, 1, 0.2, 0.2]))


def test_frame_gives_each_row_under_the_users_index(line):
    frame = line.to_frame()
    assert list(frame.index) == list("abcdef")
    assert list(frame.label) == [0, 0, 1, 1, 1, 1]
    np.testing.assert_allclose(frame.alpha, [0, 0.675, 0.275, 0, 0.2, 0.2])
    np.testing.assert_allclose(frame.slack, [0, 0, 0, 0, 0.5, 1.25])
    np.testing.assert_allclose(frame.functional_margin, [3, 1, 1, 3, 0.5, -0.25])
    on, inside = "on the margin", "inside the margin"
    assert list(frame.role) == ["outside", on, on, "outside", inside, "misclassified"]


def test_changing_the_frame_leaves_the_solution_alone(line):
    frame = line.to_frame()
    frame.loc["b", "alpha"] = 7
    assert line.alpha[1] == pytest.approx(0.675)


def test_a_row_on_the_margin_is_there_even_with_alpha_zero():
    # (0, 0) alone holds the class −1, though (0, 5) touches the same margin.
    solution = mm.solve(mm.hard_margin([[0, 0], [0, 5], [2, 0], [2.0001, 5]], [0, 0, 1, 1]))
    assert list(solution.to_frame().role) == ["on the margin"] * 3 + ["outside"]


def test_rows_of_weight_zero_have_a_role_but_no_say_in_the_sets_margin():
    X, y = [[-1], [1], [-4], [0.5], [7]], [0, 1, 1, 1, 1]
    solution = mm.solve(mm.soft_margin(X, y, 10, sample_weight=[1, 1, 0, 0, 0]))
    assert list(solution.to_frame().role[2:]) == ["misclassified", "inside the margin", "outside"]
    assert solution.geometric_margin == pytest.approx(1)


@given(st.integers(0, 10**6), st.integers(-4, 4), st.sampled_from(["linear", "rbf"]))
def test_roles_agree_with_alpha_and_with_predict(seed, log_C, kernel):
    X, y = make_blobs(30, centers=[[0, 0], [2, 1]], random_state=seed)
    C = 10.0**log_C
    solution = mm.solve(mm.dual(X, y, C, kernel=kernel))
    frame = solution.to_frame()
    np.testing.assert_array_equal(frame.role == "misclassified", solution.predict(X) != y)
    assert (frame.alpha[frame.role == "outside"] == 0).all()
    assert (frame.alpha[frame.role >= "inside the margin"] == C).all()
    assert (frame.role[(frame.alpha > 0) & (frame.alpha < C)] == "on the margin").all()


def test_summary_states_the_answer(triangle):
    text = repr(triangle)
    assert text == str(triangle)
    for part in "hard_margin: optimal", "(0.24, 0.32)", "5 wide", "yes is +1", "0 of 4":
        assert part in text
    assert "(0.24, 0.32)" in triangle._repr_html_()


def test_summary_shows_an_interval_of_intercepts_and_a_missing_proof(triangle):
    solution = mm.solve(mm.soft_margin([[-1], [1]], [0, 1], C=0.1))
    assert "[-0.8, 0.8]" in repr(solution)
    assert "NOT proven optimal (time_limit)" in repr(replace(triangle, status="time_limit"))


def test_summary_stays_short_for_many_columns():
    X = sparse.random_array((20, 5000), density=0.01, rng=0)
    assert len(repr(mm.solve(mm.soft_margin(X, np.arange(20) % 2)))) < 700


def test_the_users_text_stays_text():
    X = pd.DataFrame(TRIANGLE, columns=["<b>", "$x$\x1b[31m"], index=["<i>", "b", "c", "d"])
    solution = mm.solve(mm.hard_margin(X, ["<script>", "<script>", "a\nb", "a\nb"]))
    for shown in solution, solution.nearest_points(), solution.influence():
        assert not re.search(r"<(b|i|script)>|\$x\$", shown._repr_html_())
        assert "&lt;script&gt;" in shown._repr_html_()
        assert "\x1b" not in repr(shown)
        assert r"a\nb" in repr(shown)


@given(st.text())
def test_escaped_text_holds_no_control_character_or_tag(text):
    assert not re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u202e]", terminal_text(text))
    assert "<" not in re.sub("</?span>", "", html_text(text))


def test_named_multipliers(line):
    np.testing.assert_array_equal(line.multipliers["margin"], line.alpha)
    np.testing.assert_allclose(line.multipliers["slack"], [1, 0.325, 0.725, 1, 0, 0])


def test_kkt_report_states_each_condition_with_its_residual(line, triangle):
    frame = line.kkt().to_frame()
    assert line.kkt().holds
    assert dict(frame.residual) == {**line.residuals, "duality_gap": line.gap}
    assert frame.statement["dual_feasibility"] == "0 ≤ αᵢ ≤ Cwᵢ, Σαᵢyᵢ = 0"
    assert "ξ" not in repr(triangle.kkt())
    origin = mm.solve(mm.hard_margin([[1], [-2]], [1, 0], fit_intercept=False))
    assert "Σαᵢyᵢ = 0" not in repr(origin.kkt())


@pytest.mark.parametrize("residual", [1e-3, math.nan])
def test_kkt_report_shows_a_condition_that_fails(line, residual):
    report = replace(line, residuals={**line.residuals, "stationarity": residual}).kkt()
    assert not report.holds
    assert [c.name for c in report.conditions if not c.holds] == ["stationarity"]
    assert "NOT all hold" in repr(report)


def test_added_constraints_change_the_conditions_also_after_loading(tmp_path):
    problem = mm.hard_margin(TRIANGLE, TRIANGLE_LABELS).subject_to(lambda v: [v.beta[0] <= 0.1])
    solution = mm.solve(problem)
    solution.save(tmp_path / "model")
    for report in solution.kkt(), mm.load(tmp_path / "model").kkt():
        assert report.holds
        assert "β = Σαᵢyᵢxᵢ" not in repr(report)
    assert solution.nearest_points().distance == pytest.approx(5)


def test_distances_and_the_sets_margin(triangle, line):
    points = [[0, 0], [1.5, 2], [6, 8]]
    np.testing.assert_allclose(triangle.distance(points), [2.5, 0, 7.5], atol=1e-12)
    assert triangle.distance(points, signed=True)[0] == pytest.approx(-2.5)
    np.testing.assert_allclose(triangle.to_frame().geometric_margin, [2.5, 2.5, 2.5, 12.5])
    assert triangle.geometric_margin == pytest.approx(2.5)
    assert line.geometric_margin == pytest.approx(-0.25)


def test_delta_rule_leaves_a_band_undecided(triangle):
    points = np.outer([0, 1.4, 1.6, 3.4, 3.6], [0.6, 0.8])
    assert list(triangle.delta_rule(points, 1)) == [-1, -1, 0, 0, 1]
    assert list(triangle.delta_rule(points, 0)) == [-1, -1, -1, 1, 1]
    for delta in -1, math.nan, "1":
        with pytest.raises(mm.DataError, match="delta"):
            triangle.delta_rule(points, delta)


def test_without_a_hyperplane_every_point_is_infinitely_far():
    solution = mm.solve(mm.soft_margin([[-1], [0], [1]], [1, 0, 1]))
    assert list(solution.distance([[5]])) == [math.inf]
    assert list(solution.to_frame().geometric_margin) == [math.inf, -math.inf, math.inf]
    assert "β = 0" in repr(solution)


@pytest.mark.parametrize(
    "problem",
    [
        mm.hard_margin(TRIANGLE, TRIANGLE_LABELS),
        mm.max_margin(sparse.csr_array(TRIANGLE), TRIANGLE_LABELS),
        mm.soft_margin(TRIANGLE, TRIANGLE_LABELS, C=1e-3),
        mm.soft_margin(TRIANGLE, TRIANGLE_LABELS, C=100, fit_intercept=False),
    ],
)
def test_nearest_points_are_the_hulls_whatever_was_solved(problem):
    nearest = mm.solve(problem).nearest_points()
    np.testing.assert_allclose([nearest.negative, nearest.positive], [[0, 0], [3, 4]], atol=1e-9)
    np.testing.assert_allclose(nearest.weights, [0.5, 0.5, 1, 0])
    assert nearest.distance == pytest.approx(5)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_nearest_points_match_a_direct_search_of_the_hulls(kernel):
    X, y = make_blobs(14, n_features=3, centers=[[0, 0, 0], [4, 4, 0]], random_state=1)
    signs = 2.0 * y - 1
    Q = (X @ X.T if kernel == "linear" else rbf_kernel(X, gamma=0.2)) * np.outer(signs, signs)
    search = optimize.minimize(
        lambda w: (w @ Q @ w, 2 * Q @ w),
        np.full(14, 1 / 7),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * 14,
        constraints=optimize.LinearConstraint([y, 1 - y], 1, 1),
        tol=1e-13,
    )
    nearest = mm.solve(mm.dual(X, y, math.inf, kernel=kernel, gamma=0.2)).nearest_points()
    assert nearest.distance == pytest.approx(math.sqrt(search.fun), rel=1e-8)
    np.testing.assert_allclose(nearest.weights, search.x, atol=1e-5)


def test_overlapping_hulls_have_no_nearest_points():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(mm.NotSeparableError):
        mm.solve(mm.soft_margin(X, y == 2)).nearest_points()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_loaded_solution_does_all_that_needs_no_rows(kernel, tmp_path):
    X, y = make_moons(40, noise=0.2, random_state=0)
    solution = mm.solve(mm.dual(X, y, kernel=kernel))
    solution.save(tmp_path / "model")
    loaded = mm.load(tmp_path / "model")
    assert repr(loaded) == repr(solution)
    assert repr(loaded.kkt()) == repr(solution.kkt())
    pd.testing.assert_frame_equal(loaded.to_frame(), solution.to_frame())
    np.testing.assert_array_equal(loaded.delta_rule(X, 0.1), solution.delta_rule(X, 0.1))
    for job in loaded.influence, loaded.nearest_points, loaded.plot:
        with pytest.raises(mm.DataError, match="needs the training rows"):
            job()
