"""The path over C."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

import maxmargin_cvx as mm

X, Y = make_blobs(50, centers=[[0, 0], [2, 1]], random_state=0)


@given(st.lists(st.floats(1e-4, 1e4), min_size=1, max_size=6))
def test_two_rows_follow_the_closed_form_in_the_order_given(Cs):
    path = mm.path(mm.soft_margin([[-1], [1]], [0, 1]), Cs)
    assert [solution.C for solution in path.solutions] == list(path.Cs) == Cs
    np.testing.assert_allclose(path.coefs[:, 0], np.minimum(2 * np.array(Cs), 1), rtol=1e-6)
    np.testing.assert_allclose(path.alphas[:, 1], np.minimum(Cs, 0.5), rtol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "backend"), [("linear", "auto"), ("rbf", "auto"), ("linear", "clarabel")]
)
def test_each_solution_is_certified_and_matches_libsvm(kernel, backend):
    options = {"kernel": kernel, "class_weight": {0: 2, 1: 1}}
    path = mm.path(mm.dual(X, Y, **options), np.array([10, 0.1, 1, 10]), backend=backend)
    for C, solution in zip(path.Cs, path, strict=True):
        assert solution.status == "optimal"
        expected = SVC(C=C, tol=1e-10, **options).fit(X, Y).decision_function(X)
        np.testing.assert_allclose(solution.decision_function(X), expected, atol=1e-4)


def test_the_dual_can_end_at_the_hard_margin():
    path = mm.path(mm.dual([[-1], [1]], [0, 1]), [math.inf, 0.1])
    np.testing.assert_allclose(path.coefs[:, 0], [1, 0.2])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_default_grid_runs_from_no_fit_to_a_close_one(kernel):
    frame = mm.path(mm.dual(X, Y, kernel=kernel)).to_frame()
    assert frame.C.is_monotonic_increasing
    assert frame.margin.round(6).is_monotonic_decreasing
    assert frame.at_bound.iloc[0] == 50
    assert frame.at_bound.iloc[-1] < 20


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_default_grid_follows_the_units(fit_intercept):
    plain, scaled = (
        mm.path(mm.soft_margin(s * X, Y, fit_intercept=fit_intercept)) for s in (1, 1e3)
    )
    np.testing.assert_allclose(scaled.Cs, plain.Cs / 1e6)
    np.testing.assert_allclose(scaled.coefs, plain.coefs / 1e3, rtol=1e-5)


def test_rows_far_from_the_origin_are_centred_once():
    first, second = mm.path(mm.soft_margin(X + 1e6, Y), [1, 2])
    assert np.shares_memory(first.problem.program.space.X, second.problem.program.space.X)


def test_the_table_has_a_line_per_C():
    path = mm.path(mm.soft_margin(X, Y), [0.5, 2])
    assert len(repr(path).splitlines()) == path._repr_html_().count("<tr>") + 1 == 4


@pytest.mark.parametrize(
    ("Cs", "message"),
    [([], "empty"), (1.0, "sequence"), ([1, 0], r"Cs\[1\] is 0"), ([math.nan], "positive")],
)
def test_a_bad_grid_is_refused(Cs, message):
    with pytest.raises(mm.DataError, match=message):
        mm.path(mm.soft_margin(X, Y), Cs)


def test_a_problem_without_C_is_refused():
    with pytest.raises(mm.DataError, match="has no C"):
        mm.path(mm.hard_margin(X, Y))


def test_a_failure_names_its_C():
    with pytest.raises(mm.SolveError, match="C = 7"):
        mm.path(mm.soft_margin(X, Y), [7], tol=1e-300)
