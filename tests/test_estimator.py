"""mm.SVC against scikit-learn's, and inside scikit-learn's tools."""

import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context, datasets, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_param_validation,
    parametrize_with_checks,
)

import maxmargin_cvx as mm
from maxmargin_cvx.estimator import model, pairs
from maxmargin_cvx.estimator.probability import _splits

# LIBSVM keeps its kernel in single precision, so even a tight solve is only this close.
CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def blobs(classes, n=90, d=4, seed=0):
    """Overlapping classes in shuffled order, and new rows from the same place."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(classes, d))
    y = rng.permutation(np.arange(n) % classes)
    return centres[y] + rng.normal(size=(n, d)), y, 1.5 * rng.normal(size=(50, d))


def tight(**options):
    return svm.SVC(tol=1e-10, **options)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@parametrize_with_checks([mm.SVC(), mm.SVC(kernel="linear")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check", [check_dataframe_column_names_consistency, check_param_validation]
)
def test_checks_that_scikit_learn_applies_to_its_own_estimators(check):
    check("SVC", mm.SVC())


def test_every_parameter_of_svc_is_taken_and_the_model_has_its_defaults():
    theirs, ours = svm.SVC().get_params(), mm.SVC().get_params()
    differing = {name for name in theirs if ours[name] != theirs[name]}
    assert differing <= {"tol", "cache_size", "probability"}
    X, y, new = blobs(3)
    copied = mm.SVC(**{**theirs, "max_iter": 1, "shrinking": False}).fit(X, y)
    assert_array_equal(copied.decision_function(new), mm.SVC().fit(X, y).decision_function(new))
    assert not hasattr(copied, "predict_proba")


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("container", "options"),
    [
        (np.asarray, {}),
        (np.asarray, {"kernel": "linear", "class_weight": {1: 2.5}}),
        (np.asarray, {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": "auto"}),
        (np.asarray, {"C": 7, "gamma": 0.3, "class_weight": "balanced"}),
        (np.asarray, {"kernel": laplacian_kernel}),
        (np.asarray, {"kernel": "precomputed"}),
        (np.ndarray.tolist, {"kernel": laplacian_kernel}),
        (sparse.csr_matrix, {}),
        (sparse.coo_array, {"kernel": "linear"}),
        (sparse.csr_array, {"kernel": rbf_kernel}),
    ],
)
def test_attributes_and_scores_are_those_of_svc(classes, container, options):
    X, y, new = blobs(classes, n=91)
    if options.get("kernel") == "precomputed":
        X, new = rbf_kernel(X), rbf_kernel(new, X)
    X, new = container(X), container(new)
    ours, theirs = mm.SVC(**options).fit(X, y), tight(**options).fit(X, y)
    names = "classes_ class_weight_ support_ n_support_ support_vectors_ dual_coef_ intercept_"
    for name in names.split() + ["coef_"] * (options.get("kernel") == "linear"):
        mine, wanted = getattr(ours, name), getattr(theirs, name)
        assert (type(mine), mine.shape, mine.dtype) == (type(wanted), wanted.shape, wanted.dtype)
        assert_allclose(dense(mine), dense(wanted), **CLOSE, err_msg=name)
    assert (ours.shape_fit_, ours.fit_status_) == (theirs.shape_fit_, 0)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    assert_array_equal(ours.predict(new), theirs.predict(new))
    for shape in ("ovr", "ovo"):
        ours.decision_function_shape = theirs.decision_function_shape = shape
        assert_allclose(ours.decision_function(new), theirs.decision_function(new), **CLOSE)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_digits])
def test_predictions_match_a_tightly_solved_svc(load, kernel):
    X, y = load(return_X_y=True)
    ours, theirs = (
        est.fit(X[::2], y[::2]) for est in (mm.SVC(kernel=kernel), tight(kernel=kernel))
    )
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
def test_many_classes_and_many_blocks_of_rows(kernel, monkeypatch):
    monkeypatch.setattr(model, "BLOCK_ENTRIES", 1)
    X, y, _ = blobs(13, n=130)
    new = np.random.default_rng(1).normal(size=(2500, 4))
    if kernel == "precomputed":
        X, new = rbf_kernel(X), rbf_kernel(new, X)
    options = {"kernel": kernel, "decision_function_shape": "ovo"}
    ours, theirs = mm.SVC(**options).fit(X, y), tight(**options).fit(X, y)
    assert len(ours.intercept_) > model.MOST_PAIRS_AT_ONCE
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), **CLOSE)


@pytest.mark.parametrize("order", "CF")
def test_support_vectors_are_copied_whole_in_blocks(order, monkeypatch):
    monkeypatch.setattr(pairs, "COPIED_ENTRIES", 10)
    X, y, _ = blobs(3, n=200)
    fitted = mm.SVC().fit(np.array(X, order=order), y)
    assert_array_equal(fitted.support_vectors_, X[tight().fit(X, y).support_])


def test_tied_votes_go_as_in_svc():
    X, y, _ = blobs(5, d=2)
    grid = np.random.default_rng(0).uniform(-4, 4, size=(3000, 2))
    answers = []
    for break_ties in (False, True):
        options = {"kernel": "linear", "break_ties": break_ties}
        answers.append(mm.SVC(**options).fit(X, y).predict(grid))
        assert_array_equal(answers[-1], tight(**options).fit(X, y).predict(grid))
    assert (answers[0] != answers[1]).any()
    with pytest.raises(mm.DataError, match="break_ties must be False"):
        mm.SVC(break_ties=True, decision_function_shape="ovo").fit(X, y).predict(X)


def test_a_point_on_the_hyperplane_goes_as_in_svc():
    X, y = [[-1.0], [1.0]], ["a", "b"]
    ours = mm.SVC(kernel="linear", fit_intercept=False).fit(X, y)
    assert ours.decision_function([[0.0]]) == 0
    assert ours.predict([[0.0]]) == tight(kernel="linear").fit(X, y).predict([[0.0]])


@given(
    st.integers(0, 10**6),
    st.integers(2, 4),
    st.sampled_from(["rbf", "linear"]),
    st.sampled_from([None, "balanced", {0: 3}]),
)
def test_weights_equal_repeated_rows(seed, classes, kernel, class_weight):
    X, y, new = blobs(classes, n=24, seed=seed)
    repeats = np.random.default_rng(seed).integers(0, 4, len(y))
    repeats[np.unique(y, return_index=True)[1]] += 1
    options = {"kernel": kernel, "class_weight": class_weight, "decision_function_shape": "ovo"}
    weighted = mm.SVC(**options).fit(X, y, sample_weight=repeats)
    repeated = mm.SVC(**options).fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    assert_allclose(weighted.decision_function(new), repeated.decision_function(new), atol=1e-7)
    assert repeats[weighted.support_].all()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("absent", [[0], [2], [0, 1], [1, 3]])
def test_a_class_without_weight_is_never_predicted(kernel, absent):
    X, y, new = blobs(4)
    kept = ~np.isin(y, absent)
    options = {"kernel": kernel, "gamma": 0.2}
    wanted = tight(**options).fit(X[kept], y[kept]).predict(new)
    for fitted in (
        mm.SVC(**options).fit(X, y, sample_weight=kept),
        mm.SVC(**options, class_weight=dict.fromkeys(absent, 0)).fit(X, y),
    ):
        assert_array_equal(fitted.classes_, [0, 1, 2, 3])
        assert_array_equal(fitted.predict(new), wanted)
        assert not fitted.n_support_[absent].any()
        assert not np.isin(fitted.decision_function(new).argmax(axis=1), absent).any()
        assert sum(s is not None for s in fitted.solutions_) == math.comb(4 - len(absent), 2)


def test_hard_margin_has_its_closed_form_and_ignores_rows_without_weight():
    X, y = [[0, 0], [4, 0], [10, 0], [9, 0]], ["a", "b", "c", "a"]
    hard = mm.SVC(C=math.inf, kernel="linear", class_weight="balanced")
    hard.fit(X, y, sample_weight=[1, 5, 2, 0])
    assert_allclose(hard.coef_, [[-2 / 4, 0], [-2 / 10, 0], [-2 / 6, 0]], atol=1e-12)
    assert_allclose(hard.intercept_, [1, 1, 7 / 3])
    assert_allclose([s.margin for s in hard.solutions_], [4, 10, 6])


def test_overlap_is_proven_in_the_rows_of_the_whole_data():
    X, y = datasets.load_iris(return_X_y=True)
    with pytest.raises(mm.NotSeparableError, match="classes are 1 and 2") as caught:
        mm.SVC(C=math.inf, kernel="linear").fit(X, y)
    weights = caught.value.weights
    assert_allclose(np.bincount(y, weights), [0, 1, 1])
    assert_allclose((weights * (y == 1)) @ X, (weights * (y == 2)) @ X)


def test_without_an_intercept():
    X, y, _ = blobs(2)
    ours = mm.SVC(kernel="linear", fit_intercept=False).fit(X, y)
    theirs = svm.LinearSVC(loss="hinge", fit_intercept=False, tol=1e-10, max_iter=10**6).fit(X, y)
    assert ours.intercept_.tolist() == [0]
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)


def test_the_named_backend_solves():
    X, y, new = blobs(3)
    fitted = mm.SVC(backend="clarabel").fit(X, y)
    assert [s.backend for s in fitted.solutions_] == ["clarabel"] * 3
    assert_allclose(
        fitted.decision_function(new), tight().fit(X, y).decision_function(new), **CLOSE
    )
    with pytest.raises(mm.BackendError, match="clarabel"):
        mm.SVC(backend="libsvm").fit(X, y)


def test_tol_can_only_tighten():
    X, y, _ = blobs(2)
    assert mm.SVC(tol=0.1).fit(X, y).solutions_[0].tol == 1e-8
    assert mm.SVC(tol=1e-10).fit(X, y).solutions_[0].tol == 1e-10
    with pytest.warns(ConvergenceWarning, match="could not be certified"):
        assert mm.SVC(tol=1e-30).fit(X, y).solutions_[0].gap <= 1e-8


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_solutions_predict_and_name_their_rows_after_pickling(kernel):
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    X.index = [f"flower {row}" for row in X.index]
    y = np.array(["setosa", "versicolor", "virginica"])[y]
    fitted = mm.SVC(kernel=kernel, decision_function_shape="ovo").fit(X, y)
    fitted = pickle.loads(pickle.dumps(fitted))
    scores = [-solution.decision_function(X) for solution in fitted.solutions_]
    assert_allclose(np.column_stack(scores), fitted.decision_function(X), atol=1e-10)
    solution = fitted.solutions_[1]
    assert solution.status == "optimal"
    assert solution.classes.tolist() == ["setosa", "virginica"]
    assert solution.feature_names == tuple(X.columns)
    assert solution.to_frame().index.equals(X.index[y != "versicolor"])


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_fitted_estimator_keeps_one_copy_of_the_support_vectors_and_no_more(kernel, classes):
    X, y, new = blobs(classes, n=300, d=1000)
    fitted = mm.SVC(kernel=kernel).fit(X, y)
    before = fitted.decision_function(new)
    assert len(pickle.dumps(fitted)) < fitted.support_vectors_.nbytes + 0.15 * X.nbytes
    X[:] = 0
    assert_array_equal(fitted.decision_function(new), before)


def test_a_kernel_on_strings():
    def shared_letters(words, others):
        return [[len(set(word) & set(other)) for other in others] for word in words]

    words, y = ["aab", "ab", "abc", "xy", "xyz", "zy", "mn", "nmo"], [0, 0, 0, 1, 1, 1, 2, 2]
    new = ["ba", "zx", "on"]
    ours = mm.SVC(kernel=shared_letters, decision_function_shape="ovo").fit(words, y)
    assert ours.predict(new).tolist() == [0, 1, 2]
    theirs = tight(kernel=shared_letters, decision_function_shape="ovo").fit(words, y)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), **CLOSE)


def test_dense_and_sparse_rows_can_be_mixed():
    X, y, new = blobs(3)
    wanted = mm.SVC().fit(X, y).decision_function(new)
    assert_allclose(mm.SVC().fit(X, y).decision_function(sparse.csr_array(new)), wanted)
    assert_allclose(mm.SVC().fit(sparse.csr_array(X), y).decision_function(new), wanted)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_probabilities_are_those_that_scikit_learn_recommends(classes, weighted):
    X, y, new = blobs(classes)
    weights = np.arange(len(y)) % 3 + 1.0 if weighted else None
    ours = mm.SVC(gamma=0.2, probability=True, random_state=0, decision_function_shape="ovo")
    with config_context(enable_metadata_routing=True):
        ours.fit(X, y, sample_weight=weights)
    folds = _splits(y, np.ones(len(y)), 0)
    theirs = CalibratedClassifierCV(tight(gamma=0.2), ensemble=False, cv=folds)
    theirs.fit(X, y, sample_weight=weights)
    assert len(folds) == 5
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), **CLOSE)
    assert_allclose(np.exp(ours.predict_log_proba(new)), ours.predict_proba(new))


@pytest.mark.parametrize("y", [list("aabb"), list("abbb"), list("abcc")])
def test_probabilities_from_very_few_rows(y):
    X = [[-2, -1], [-1, -1], [1, 1], [2, 1]]
    probabilities = mm.SVC(probability=True).fit(X, y).predict_proba(X)
    assert probabilities.shape == (4, len(set(y)))
    assert_allclose(probabilities.sum(axis=1), 1)


def test_probabilities_need_a_fit_that_asked_for_them():
    X, y, _ = blobs(2)
    with pytest.raises(NotFittedError, match="probability=False"):
        mm.SVC().fit(X, y).set_params(probability=True).predict_proba(X)


def test_in_a_pipeline_and_a_parallel_grid_search():
    X, y = datasets.load_wine(return_X_y=True)
    grid = {"svc__C": [0.1, 10], "svc__kernel": ["linear", "rbf"]}
    ours = GridSearchCV(make_pipeline(StandardScaler(), mm.SVC()), grid, n_jobs=2).fit(X, y)
    theirs = GridSearchCV(make_pipeline(StandardScaler(), tight()), grid).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_in_calibration_and_in_cross_validation_of_a_precomputed_kernel():
    X, y, new = blobs(3)
    ours, theirs = (CalibratedClassifierCV(est).fit(X, y) for est in (mm.SVC(), tight()))
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), **CLOSE)
    assert_array_equal(
        cross_val_score(mm.SVC(kernel="precomputed"), rbf_kernel(X), y),
        cross_val_score(tight(kernel="precomputed"), rbf_kernel(X), y),
    )


ROWS, LABELS = np.arange(8.0).reshape(4, 2), [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("options", "X", "y", "words"),
    [
        ({"C": 0}, ROWS, LABELS, "'C' parameter"),
        ({"kernel": "cubic"}, ROWS, LABELS, "'kernel' parameter"),
        ({"decision_function_shape": "x"}, ROWS, LABELS, "'decision_function_shape'"),
        ({"class_weight": {7: 2}}, ROWS, LABELS, "class_weight"),
        ({"kernel": "precomputed"}, ROWS, LABELS, "must be a square matrix"),
        ({"kernel": "precomputed"}, sparse.eye(4), LABELS, "Sparse precomputed"),
        ({}, np.where(ROWS == 5, np.nan, ROWS), LABELS, "Input X contains NaN"),
        ({}, ROWS[:, 0], LABELS, "Reshape your data"),
        ({}, ROWS[:0], [], "0 sample"),
        ({}, ROWS, [1, 1, 1, 1], "number of classes has to be greater than one"),
        ({}, ROWS, [0.5, 0.5, 1.5, 1.5], "Unknown label type"),
        ({}, ROWS, [0, 1, 1], "inconsistent numbers of samples"),
        ({}, ROWS, ROWS, "1d array"),
        ({}, ROWS, None, "requires y to be passed"),
        ({}, pd.DataFrame(ROWS, columns=["a", 1]), LABELS, "string names"),
    ],
)
def test_bad_input_fails_as_in_svc_and_as_a_data_error(options, X, y, words):
    with pytest.raises((ValueError, TypeError), match=words) as theirs:
        svm.SVC(**options).fit(X, y)
    with pytest.raises(theirs.type, match=words) as ours:
        mm.SVC(**options).fit(X, y)
    assert isinstance(pickle.loads(pickle.dumps(ours.value)), mm.DataError)


def test_bad_input_is_placed_in_the_whole_data():
    X, y, _ = blobs(3)
    fitted = mm.SVC().fit(X, y)
    with pytest.raises(mm.DataError, match="3 features, but SVC is expecting 4"):
        fitted.predict(X[:, :3])
    with pytest.raises(mm.DataError, match="-1 in row 80"):
        mm.SVC().fit(X, y, sample_weight=np.where(np.arange(90) == 80, -1, 1))
    with pytest.raises(mm.DataError, match="outside class 2 has zero weight"):
        mm.SVC().fit(X, y, sample_weight=y == 2)
    X[80, 2] = np.inf
    with pytest.raises(mm.DataError, match="infinity in row 80, column 2"):
        fitted.fit(X, y)
    with pytest.raises(NotFittedError):
        fitted.predict(X[:5])


def test_only_what_svc_warns_of_is_warned_of_and_nothing_prints(capfd):
    X, y, _ = blobs(3)
    with warnings.catch_warnings(action="error"):
        mm.SVC(probability=True).fit(pd.DataFrame(X), pd.Series(y)).predict_proba(X)
    assert capfd.readouterr() == ("", "")
    with pytest.warns(DataConversionWarning):
        mm.SVC().fit(X, y[:, None])
    with pytest.warns(UserWarning, match="could represent a regression problem"):
        mm.SVC().fit(X[:22], np.arange(22) % 12)
    mm.SVC(verbose=True).fit(X, y)
    assert "gap" in capfd.readouterr().err
