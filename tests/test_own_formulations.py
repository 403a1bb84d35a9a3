"""Formulations written on the public interface: the examples in problems/, and others."""

import runpy
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn import svm

import maxmargin_cvx as mm
from maxmargin_cvx.backends.table import installed_backends

EXAMPLES = Path(__file__).parents[1] / "problems"
NAMES = ("nu_svm", "one_norm_svm", "sign_constrained")
nu_svm, one_norm_svm, sign_constrained = (
    runpy.run_path(str(EXAMPLES / f"{name}.py"))[name] for name in NAMES
)
N, D = 70, 5
Y = np.arange(N) % 2 * 2 - 1
X = np.random.default_rng(3).normal(size=(N, D)) + np.outer(Y, [1.0, -0.7, 0.3, 0, 0])

pytestmark = pytest.mark.filterwarnings("error")
every_backend = pytest.mark.parametrize("backend", sorted(set(installed_backends()) - {"native"}))


@every_backend
def test_nu_svm_matches_libsvm(backend):
    solution = mm.solve(nu_svm(X, Y, nu=0.45), backend)
    peer = svm.NuSVC(nu=0.45, kernel="linear", tol=1e-10).fit(X, Y)
    np.testing.assert_allclose(solution.coef, peer.coef_[0], atol=1e-5)
    np.testing.assert_allclose(solution.intercept, peer.intercept_[0], atol=1e-5)
    np.testing.assert_array_equal(solution.support, np.sort(peer.support_))
    assert len(solution.at_bound) <= 0.45 * N <= len(solution.support)
    assert solution.multipliers["margin"].sum() == pytest.approx(0.45)
    soft = mm.solve(mm.soft_margin(X, Y, solution.C))
    np.testing.assert_allclose(solution.alpha, soft.alpha, atol=1e-8)
    np.testing.assert_allclose(solution.slack, soft.slack, atol=1e-8)
    assert solution.objective == pytest.approx(soft.objective)


@every_backend
def test_one_norm_svm_matches_a_linear_program(backend):
    signed = X * Y[:, None]
    peer = optimize.linprog(
        np.r_[np.ones(2 * D), 0, np.full(N, 0.15)],
        A_ub=-np.column_stack([signed, -signed, Y, np.eye(N)]),
        b_ub=-np.ones(N),
        bounds=[(0, None)] * (2 * D) + [(None, None)] + [(0, None)] * N,
    )
    solution = mm.solve(one_norm_svm(X, Y, C=0.15), backend)
    expected = peer.x[:D] - peer.x[D : 2 * D]
    assert solution.value == pytest.approx(peer.fun, rel=1e-9)
    np.testing.assert_allclose(solution.coef, expected, atol=1e-9)
    np.testing.assert_allclose(solution.alpha, -peer.ineqlin.marginals, atol=1e-9)
    assert 0 < np.count_nonzero(solution.coef) == np.count_nonzero(expected) < D
    assert np.all(solution.alpha[solution.functional_margins < 1 - 1e-9] == 0.15)


@every_backend
def test_sign_constraints_drop_the_columns_they_hold(backend):
    solution = mm.solve(sign_constrained(X, Y, signs=np.ones(D)), backend)
    kept = solution.coef > 0
    expected = mm.solve(mm.soft_margin(X[:, kept], Y))
    np.testing.assert_allclose(solution.coef[kept], expected.coef, rtol=1e-8)
    # Each column left out would take a negative coefficient, so leaving it out is optimal.
    pull = (expected.alpha * Y) @ X[:, ~kept]
    assert pull.max() < 0
    np.testing.assert_allclose(solution.multipliers["sign"][~kept], -pull, rtol=1e-7)


@pytest.mark.parametrize("name", NAMES)
def test_the_examples_run(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert len(capsys.readouterr().out.splitlines()) >= 3


@mm.formulation
def squared_hinge(X, y, C=1.0):
    beta, xi = cp.Variable(X.shape[1]), cp.Variable(len(y))
    objective = cp.Minimize(cp.sum_squares(beta) / 2 + C * cp.sum_squares(xi))
    return mm.Statement(objective, {"margin": cp.multiply(y, X @ beta) >= 1 - xi}, {"beta": beta})


@every_backend
def test_squared_hinge_matches_liblinear(backend):
    solution = mm.solve(squared_hinge(sparse.csr_array(X), Y, 0.5), backend)
    peer = svm.LinearSVC(C=0.5, fit_intercept=False, dual=False, tol=1e-12).fit(X, Y)
    np.testing.assert_allclose(solution.coef, peer.coef_[0], atol=1e-6)
    np.testing.assert_allclose(solution.alpha, 2 * 0.5 * solution.slack, atol=1e-10)


def test_they_swap_like_the_built_in_ones():
    soft = mm.soft_margin(X, np.where(Y > 0, "yes", "no"), C=0.15)
    restated = soft.restate(one_norm_svm)
    assert "minimise ‖β‖₁" in repr(restated)
    assert mm.solve(restated).value == mm.solve(one_norm_svm(X, Y).with_C(0.15)).value
    assert mm.solve(restated.subject_to(lambda v: [v.beta >= 0])).coef.min() == 0
    assert set(mm.solve(soft.restate(nu_svm, nu=0.45)).predict(X)) == {"yes", "no"}
    assert restated.restate("dual").C == 0.15


def test_mistakes_are_named():
    @mm.formulation
    def unnamed(X, y):
        beta = cp.Variable(D)
        return mm.Statement(cp.Minimize(cp.sum(beta)), {"rows": X @ beta >= y}, {"beta": beta})

    with pytest.raises(mm.DataError, match='needs a constraint "margin"'):
        mm.solve(unnamed(X, Y))
    with pytest.raises(mm.DataError, match="unexpected keyword argument 'mu'"):
        nu_svm(X, Y, mu=0.5)
    with pytest.raises(mm.BackendError, match=r"native.*nu_svm"):
        mm.solve(nu_svm(X, Y), "native")
    with pytest.raises(mm.SolveError, match="unbounded"):
        mm.solve(nu_svm(X, Y, nu=1.5))
    with pytest.raises(mm.SolveError, match="defines no classifier"):
        mm.solve(nu_svm(X, Y, nu=0.01))
