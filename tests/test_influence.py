"""Influence and the leave-one-out error, against refits from scratch without every row."""

import math

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.svm import SVC

import maxmargin_cvx as mm

X, Y = make_blobs(24, centers=[[0, 0], [2, 1]], random_state=3)
APART = X + np.outer(Y, [4, 2])
WEIGHTS = np.arange(24) % 3 + 1.0
GRAM = rbf_kernel(X, gamma=2)


@mm.formulation
def mean_squared_hinge(X, y):
    """Its α has no bound, and its price of slack depends on the number of rows."""
    beta, intercept, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(y))
    return mm.Statement(
        objective=cp.Minimize(cp.sum_squares(beta) / 2 + 10 * cp.sum_squares(xi) / len(y)),
        constraints={"margin": cp.multiply(y, X @ beta + intercept) >= 1 - xi},
        variables={"beta": beta, "intercept": intercept},
    )


BUILDERS = {
    "soft": lambda r: mm.soft_margin(X[r], Y[r]),
    "tiny C": lambda r: mm.soft_margin(X[r], Y[r], 1e-3),
    "weights": lambda r: mm.soft_margin(X[r], Y[r], sample_weight=WEIGHTS[r]),
    "origin": lambda r: mm.soft_margin(sparse.csr_array(X[r]), Y[r], fit_intercept=False),
    "hard": lambda r: mm.hard_margin(APART[r], Y[r]),
    "own": lambda r: mean_squared_hinge(X[r], Y[r]),
    "constrained": lambda r: mm.soft_margin(X[r], Y[r]).subject_to(lambda v: [v.beta[1] <= 0]),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_refits_match_brute_force(name):
    build, rows = BUILDERS[name], np.arange(24)
    solution = mm.solve(build(rows))
    influence, points = solution.influence(), solution.problem.data.X
    fits = [mm.solve(build(rows[rows != row])) for row in rows]
    wrong = [fit.predict(points[[row]])[0] != Y[row] for row, fit in enumerate(fits)]
    assert influence.leave_one_out_error == np.mean(wrong)
    assert influence.leave_one_out_error <= influence.bound == len(solution.support) / 24

    frame = influence.to_frame()
    shifts = [np.linalg.norm(fit.coef - solution.coef) for fit in fits]
    np.testing.assert_allclose(frame["shift"].reindex(rows, fill_value=0), shifts, atol=1e-6)
    cosines = [fits[r].coef @ solution.coef / fits[r].norm / solution.norm for r in frame.index]
    np.testing.assert_allclose(np.cos(np.radians(frame.angle)), cosines, atol=1e-6)


@pytest.mark.parametrize("C", [3.0, math.inf])
@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_kernel_refits_match_libsvm(kernel, C):
    solution = mm.solve(mm.dual(X if kernel == "rbf" else GRAM, Y, C, kernel=kernel, gamma=2))
    influence, peer = solution.influence(), SVC(C=min(C, 1e9), kernel="precomputed", tol=1e-9)
    accuracy = cross_val_score(peer, GRAM, Y, cv=LeaveOneOut()).mean()
    assert influence.leave_one_out_error == pytest.approx(1 - accuracy)

    kept = np.delete(np.arange(24), influence.rows[0])
    peer.fit(GRAM[np.ix_(kept, kept)], Y[kept])
    change = solution.alpha * solution.signs
    change[kept[peer.support_]] -= peer.dual_coef_[0]
    assert influence.refits[0].shift == pytest.approx(math.sqrt(change @ GRAM @ change), rel=1e-4)


@pytest.mark.parametrize("C", [10.0, math.inf])
def test_the_only_row_of_a_class_counts_as_an_error(C):
    rows = pd.DataFrame({"x": [0, 2, 3]}, index=["lone", "near", "far"])
    influence = mm.solve(mm.dual(rows, [0, 1, 1], C)).influence()
    frame = influence.to_frame()
    assert dict(frame.misclassified) == {"lone": True, "near": False}
    assert math.isnan(frame["shift"]["lone"])
    # f(x) = x − 1 becomes 2x/3 − 1.
    assert list(frame.loc["near", ["shift", "margin"]]) == pytest.approx([1 / 3, 3])
    assert "33.33% (1 of 3)" in repr(influence)


@pytest.mark.parametrize("C", [10.0, math.inf])
def test_through_the_origin_one_class_still_has_a_hyperplane(C):
    influence = mm.solve(mm.dual([[-1], [4]], [0, 1], C, fit_intercept=False)).influence()
    assert influence.errors == 0
    assert influence.refits[0].shift == pytest.approx(0.75)


def test_when_beta_is_zero_rows_without_alpha_can_matter_too():
    # Leaving out a row of the class +1 ties the vote, and a tie goes to the class −1.
    influence = mm.solve(mm.soft_margin(np.zeros((3, 1)), [0, 1, 1])).influence()
    assert influence.leave_one_out_error == 1


def test_rows_of_weight_zero_count_nowhere():
    weights = (np.arange(24) < 18) * 1.0
    weighted = mm.solve(mm.soft_margin(X, Y, sample_weight=weights)).influence()
    dropped = mm.solve(mm.soft_margin(X[:18], Y[:18])).influence()
    assert weighted.leave_one_out_error == dropped.leave_one_out_error
    assert weighted.bound == dropped.bound


def test_a_formulation_without_a_bound_on_alpha_still_has_slack_and_roles():
    frame = mm.solve(mean_squared_hinge(X, Y)).to_frame()
    # Stationarity in ξ gives α = 2·(10/24)·ξ.
    np.testing.assert_allclose(frame.slack * 20 / 24, frame.alpha, atol=1e-6)
    np.testing.assert_array_equal(frame.role >= "inside the margin", frame.alpha > 0)


def test_progress_only_when_asked(capsys):
    solution = mm.solve(mm.hard_margin(APART, Y))
    solution.influence()
    assert capsys.readouterr() == ("", "")
    solution.influence(progress=True)
    assert "refits" in capsys.readouterr().err
