"""The explorer, driven through its controls."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import maxmargin_cvx as mm

X = pd.DataFrame({"x": [-2.0, -1.0, 1.0, 2.0]}, index=["a", "<b>", "c", "d"])
Y = ["no", "no", "yes", "yes"]


def test_the_solution_and_the_picture_follow_the_controls():
    explorer = mm.explore(X, Y)
    assert explorer.solution.coef == pytest.approx([1])
    assert explorer.solution.feature_names == ("x",)
    assert "&lt;b&gt;" in explorer.multipliers.value
    before = bytes(explorer.picture.value)
    assert before.startswith(b"\x89PNG")
    explorer.C.value = 0.1
    assert explorer.solution.coef == pytest.approx([0.5])
    assert bytes(explorer.picture.value) != before
    explorer.backend.value = "clarabel"
    explorer.formulation.value = "max_margin"
    assert (explorer.solution.backend, explorer.solution.formulation) == ("clarabel", "max_margin")
    assert explorer.C.disabled


def test_an_outlier_breaks_the_hard_margin_until_it_is_moved():
    explorer = mm.explore(X, Y, C=np.inf)
    explorer.outlier.value = True
    assert explorer.solution is None
    assert isinstance(explorer.error, mm.NotSeparableError)
    assert "overlap" in explorer.summary.value
    explorer.position[0].value = -0.5
    assert explorer.error is None
    assert explorer.solution.margin == pytest.approx(0.5)
    assert "outlier" in explorer.multipliers.value


def test_kernels_on_sparse_rows_with_many_columns():
    rows, species = load_iris(return_X_y=True)
    explorer = mm.explore(sparse.csr_array(rows), species == 2, kernel="rbf", gamma=0.5)
    explorer.outlier.value = True
    data = explorer.solution.problem.data
    np.testing.assert_allclose(data.X[[-1]].toarray()[0], rows[species != 2].mean(axis=0))
    peer = SVC(gamma=0.5, tol=1e-9).fit(data.X.toarray(), data.signs)
    scores = explorer.solution.decision_function(rows)
    np.testing.assert_allclose(scores, peer.decision_function(rows), atol=1e-5)


def test_the_dual_can_have_an_infinite_C():
    explorer = mm.explore(X, Y, C=np.inf, kernel="rbf")
    assert np.inf == explorer.solution.C
    explorer.no_slack.value = False
    assert explorer.C.value == explorer.solution.C


def test_without_ipywidgets_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(mm.MaxMarginError, match="pip install ipywidgets"):
        mm.explore(X, Y)
