"""The native kernel method against scikit-learn's kernels and a tightly solved SVC."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.svm import SVC

import maxmargin_cvx as mm

KERNELS = {
    "rbf": {"kernel": "rbf", "gamma": 0.3},
    "poly": {"kernel": "poly", "gamma": 0.2, "degree": 3, "coef0": 1.0},
}


def ring(n, d=4, noise=0.5):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    return X, np.where((X[:, :2] ** 2).sum(axis=1) + noise * rng.normal(size=n) > 1.4, 1, -1)


def assert_optimal(solution, K, y, C, fit_intercept=True):
    """The KKT conditions, from a matrix that the product did not compute."""
    alpha = solution.alpha
    margins = y * (K @ (alpha * y) + solution.intercept)
    assert 0 <= alpha.min() <= alpha.max() <= C
    assert margins[alpha < C].min() >= 1 - 1e-6
    assert margins[alpha > 0].max() <= 1 + 1e-6
    assert abs(alpha @ y if fit_intercept else solution.intercept) <= 1e-9 * alpha.sum()


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("n", [60, 900, 2600])
@pytest.mark.parametrize("name", KERNELS)
def test_the_conditions_hold_at_each_size(name, n, fit_intercept):
    (X, y), options = ring(n), dict(KERNELS[name])
    solution = mm.solve(mm.dual(X, y, 2.0, fit_intercept=fit_intercept, **options))
    K = pairwise_kernels(X, metric=options.pop("kernel"), **options)
    assert_optimal(solution, K, y, 2.0, fit_intercept)
    assert_allclose(y * solution.decision_function(X), solution.functional_margins, atol=1e-9)


def test_every_way_to_give_a_kernel_agrees_with_svc():
    (X, y), new = ring(300), ring(50)[0]
    expected = SVC(gamma="scale", tol=1e-10).fit(X, y)
    gamma = 1 / (4 * X.var())
    ways = [
        (X, "rbf", new),
        (sparse.csr_array(X), "rbf", sparse.csr_array(new)),
        (X, lambda A, B: rbf_kernel(A, B, gamma), new),
        (rbf_kernel(X, gamma=gamma), "precomputed", rbf_kernel(new, X, gamma)),
    ]
    for rows, kernel, new_rows in ways:
        solution = mm.solve(mm.dual(rows, y, kernel=kernel))
        assert_array_equal(solution.support, np.sort(expected.support_))
        scores = solution.decision_function(new_rows)
        assert_allclose(scores, expected.decision_function(new), atol=1e-5)


@pytest.mark.parametrize("name", KERNELS)
def test_truly_sparse_rows(name):
    X, options = sparse.random_array((800, 3000), density=0.002, rng=0), dict(KERNELS[name])
    y = np.where(np.arange(800) % 3, 1, -1)
    solution = mm.solve(mm.dual(X, y, **options))
    assert_optimal(solution, pairwise_kernels(X, metric=options.pop("kernel"), **options), y, 1)
    scores = solution.decision_function(X.toarray()[:9])
    assert_allclose(y[:9] * scores, solution.functional_margins[:9], atol=1e-9)


def test_a_small_cache_bounds_the_memory_and_changes_nothing():
    X, y = ring(5000)
    expected = mm.solve(mm.dual(X, y, kernel="rbf"))
    tracemalloc.start()
    solution = mm.solve(mm.dual(X, y, kernel="rbf", cache_size=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 5000**2 / 10
    assert_allclose(solution.functional_margins, expected.functional_margins, atol=1e-6)


def test_rbf_does_not_depend_on_the_origin_or_on_far_clusters():
    X, y = ring(200)
    near = mm.solve(mm.dual(X, y, kernel="rbf", gamma=0.5))
    both = mm.solve(mm.dual(np.r_[X + 1e5, X - 1e5], np.r_[y, y], kernel="rbf", gamma=0.5))
    assert both.objective == pytest.approx(2 * near.objective, rel=1e-9)


def test_sparse_rbf_keeps_its_digits_far_from_the_origin():
    X, y = ring(150, d=2)
    far = sparse.hstack([sparse.csr_array(X + 1e7), sparse.csr_array((150, 1000))], format="csr")
    solution = mm.solve(mm.dual(far, y, kernel="rbf", gamma=1))
    assert_optimal(solution, rbf_kernel(X + 1e7 - 1e7, gamma=1), y, 1)
    assert_allclose(y * solution.decision_function(far), solution.functional_margins, atol=1e-9)


@pytest.mark.parametrize("C", [1, math.inf])
def test_one_huge_value_leaves_the_other_rows_apart(C):
    X, y = np.array([[0], [1], [2], [3], [1e20]]), np.array([-1, -1, 1, 1, 1])
    solution = mm.solve(mm.dual(X, y, C, kernel="rbf", gamma=1))
    assert_optimal(solution, np.exp(-((X - X.T) ** 2)), y, C)


def test_a_far_row_outside_the_support_costs_no_accuracy():
    problem = mm.dual(
        [[0], [1], [2], [3], [1000]], [0, 0, 1, 1, 1], kernel="poly", gamma=1, coef0=1
    )
    assert_allclose(mm.solve(problem).alpha, [0, 2 / 79, 2 / 79, 0, 0])


def test_rows_that_a_cubic_separates_are_never_said_to_overlap():
    X, options = [[1000], [1001], [1002], [1003]], {"kernel": "poly", "gamma": 1, "coef0": 1}
    with pytest.raises(mm.SolveError):
        mm.solve(mm.dual(X, [0, 1, 0, 1], math.inf, degree=3, **options))
    with pytest.raises(mm.NotSeparableError):
        mm.solve(mm.dual(X, [0, 1, 0, 1], math.inf, degree=2, **options))


def test_the_hard_margin_of_xor_has_its_closed_form():
    X, y = np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]), [1, 1, -1, -1]
    solution = mm.solve(mm.dual(X, y, math.inf, kernel="poly", degree=2, gamma=1, coef0=1))
    assert_allclose(solution.alpha, 1 / 8)


@pytest.mark.parametrize("n", [40, 900])
@pytest.mark.parametrize("name", KERNELS)
def test_a_row_in_both_classes_is_an_overlap_under_any_kernel(name, n):
    X, y = ring(n, noise=0)
    X, y = np.r_[X, X[:1]], np.r_[y, -y[0]]
    options = dict(KERNELS[name])
    with pytest.raises(mm.NotSeparableError) as caught:
        mm.solve(mm.dual(X, y, math.inf, **options))
    K = pairwise_kernels(X, metric=options.pop("kernel"), **options)
    assert_allclose(K @ (caught.value.weights * y), 0, atol=1e-10)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[1.0, 2], [2, 1]], {"kernel": "precomputed"}, "eigenvalue -1"),
        ([[1.0, 0], [0.5, 1]], {"kernel": "precomputed"}, "not symmetric"),
        ([[1.0, 2, 3], [2, 1, 0]], {"kernel": "precomputed"}, "must be square"),
        ([[0.0], [1]], {"kernel": lambda A, B: -(A @ B.T)}, "not positive semidefinite"),
        ([[0.0], [1]], {"kernel": "poly", "degree": 1, "coef0": -1}, "not positive semidefinite"),
        ([[0.0], [1]], {"kernel": lambda A, B: A}, "one value per pair"),
        ([[0.0], [1]], {"kernel": "rbf", "gamma": -1}, "gamma"),
        ([[0.0], [1]], {"kernel": "cosine"}, "Unknown kernel"),
    ],
)
def test_a_bad_kernel_is_refused(rows, options, message):
    with pytest.raises(mm.DataError, match=message):
        mm.solve(mm.dual(rows, [0, 1], **options))
