"""The perceptron, against its textbook statement and Novikoff's bound."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import Perceptron

import maxmargin_cvx as mm

XOR = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]


def textbook(X, y, fit_intercept):
    beta, intercept, history, passes = np.zeros(X.shape[1]), 0, [], []
    for number in range(1, 10**6):
        for row, (x, sign) in enumerate(zip(X, y, strict=True)):
            if sign * (beta @ x + intercept) <= 0:
                beta, intercept = beta + sign * x, intercept + sign * fit_intercept
                history.append(row)
                passes.append(number)
        if passes[-1] < number:
            return beta, intercept, history, passes


@given(
    st.integers(0, 10**6),
    st.booleans(),
    st.sampled_from([np.array, np.asfortranarray, np.float32, sparse.csc_array, pd.DataFrame]),
)
def test_every_update_is_the_textbooks(seed, fit_intercept, container):
    # Whole numbers keep the arithmetic exact, so ties fall the same way.
    X = np.random.default_rng(seed).integers(-4, 5, (12, 3)) * 1.0
    X = np.vstack([X, [[3, 0, 0], [-3, 0, 0]]])
    scores = X @ [2, -1, 1] + 2 * fit_intercept
    X, y = X[scores != 0], np.sign(scores[scores != 0])
    beta, intercept, history, passes = textbook(X, y, fit_intercept)

    run = mm.perceptron(container(X), y, fit_intercept=fit_intercept)
    assert (run.converged, run.status, run.passes) == (True, "converged", passes[-1] + 1)
    assert (list(run.coef), run.intercept) == (list(beta), intercept)
    assert list(run.history) == history
    assert list(run.to_frame()["pass"]) == passes
    assert run.updates == len(history) <= run.bound
    assert list(run.after(1)[0]) == list(y[0] * X[0])
    assert (list(run.after(run.updates)[0]), run.after(run.updates)[1]) == (list(beta), intercept)
    assert 0 < run.geometric_margin <= run.best.geometric_margin * (1 + 1e-9)


def test_it_matches_scikit_learn_pass_for_pass():
    X, digit = load_digits(return_X_y=True)
    run = mm.perceptron(X, digit == 8, max_passes=7)
    peer = Perceptron(max_iter=7, tol=None, shuffle=False).fit(X, digit == 8)
    assert (list(run.coef), run.intercept) == (list(peer.coef_[0]), peer.intercept_[0])
    np.testing.assert_array_equal(run.predict(X), peer.predict(X))


@pytest.mark.parametrize("n", [2, 3, 7, 30])
def test_orthonormal_rows_meet_the_bound_exactly(n):
    run = mm.perceptron(np.eye(n), np.arange(n) % 2, fit_intercept=False)
    assert run.updates == run.bound == n


def test_the_bound_with_an_intercept():
    # R = 5, and the best boundary is x = 3.5 with δ = 1.5: ⌊26 · 13.25 / 2.25⌋.
    run = mm.perceptron([[2], [5]], ["a", "b"])
    assert run.bound == 153
    assert "153" in repr(run)


@pytest.mark.parametrize("max_passes", [None, 3])
def test_it_stops_and_says_so_when_the_rows_are_not_separable(max_passes):
    run = mm.perceptron(*XOR, max_passes=max_passes)
    assert (run.converged, run.status, run.bound) == (False, "not_separable", math.inf)
    assert run.passes == (max_passes or 100)
    np.testing.assert_allclose(run.overlap.weights, 0.5)
    assert "not separable" in repr(run)


def test_separable_rows_may_still_not_be_so_through_the_origin():
    assert mm.perceptron([[2], [5]], [0, 1], fit_intercept=False).status == "not_separable"


def test_slow_progress_is_not_taken_for_overlap():
    run = mm.perceptron([[100], [101]], [0, 1])
    assert run.converged
    assert run.passes > 10_000
    raw = mm.perceptron(*load_breast_cancer(return_X_y=True), max_passes=200)
    assert raw.status == "pass_limit"
    assert "are separable" in repr(raw)


def test_the_history_uses_the_users_index_and_labels():
    X = pd.DataFrame({"x": [1, -1]}, index=["p", "q"])
    frame = mm.perceptron(X, ["yes", "no"]).to_frame()
    assert frame.to_numpy().tolist() == [[1, "p", "yes"], [1, "q", "no"]]


def test_bad_input_is_refused():
    with pytest.raises(mm.DataError, match="max_passes"):
        mm.perceptron(*XOR, max_passes=0)
    with pytest.raises(mm.DataError, match="NaN"):
        mm.perceptron([[math.nan], [1]], [0, 1])
    with pytest.raises(mm.DataError, match="from 0 to"):
        mm.perceptron(*XOR).after(-1)
