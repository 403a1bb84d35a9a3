"""Built-in formulations on every backend."""

import json
import math
import sys
import threading
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import datasets, svm

import maxmargin_cvx as mm
from maxmargin_cvx.backends import table
from maxmargin_cvx.backends.quiet import quiet
from maxmargin_cvx.backends.session import Session

BACKENDS = table.installed_backends()
CVXPY_BACKENDS = [name for name in BACKENDS if name != "native"]
CASES = json.loads((Path(__file__).parent / "cases.json").read_text())
HARD_FORMS = {
    "hard_margin": mm.hard_margin,
    "max_margin": mm.max_margin,
    "dual": lambda X, y, **options: mm.dual(X, y, math.inf, **options),
}

pytestmark = pytest.mark.filterwarnings("error")
every_backend = pytest.mark.parametrize("backend", BACKENDS)
every_cvxpy_backend = pytest.mark.parametrize("backend", CVXPY_BACKENDS)
every_hard_form = pytest.mark.parametrize("form", HARD_FORMS)
either_intercept = pytest.mark.parametrize("fit_intercept", [True, False])


def blobs(distance, n=60, d=3, seed=0):
    y = np.arange(n) % 2 * 2 - 1
    return np.random.default_rng(seed).normal(size=(n, d)) + distance * y[:, None] + 0.3, y


@cache
def real_data(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    if name == "breast_cancer":
        return (X - X.mean(axis=0)) / X.std(axis=0), y
    kept = np.isin(y, {"iris": (1, 2), "wine": (0, 1), "digits": (3, 8)}[name])
    return X[kept], y[kept]


def assert_same(found, expected):
    assert found.status == "optimal"
    np.testing.assert_allclose(found.coef, expected.coef, atol=1e-7 * expected.norm)
    np.testing.assert_allclose(found.intercept, expected.intercept, rtol=1e-7, atol=1e-7)
    np.testing.assert_allclose(found.alpha, expected.alpha, atol=1e-6 * expected.alpha.max())
    np.testing.assert_array_equal(found.support, expected.support)
    np.testing.assert_array_equal(found.at_bound, expected.at_bound)


@every_backend
@every_hard_form
@either_intercept
def test_hard_margins_agree(backend, form, fit_intercept):
    X, y = blobs(2.0)
    expected = mm.solve(mm.hard_margin(X, y, fit_intercept=fit_intercept))
    found = mm.solve(HARD_FORMS[form](X, y, fit_intercept=fit_intercept), backend)
    assert_same(found, expected)
    assert found.backend == backend
    assert found.value == pytest.approx(found.margin if form == "max_margin" else found.objective)


@every_backend
@pytest.mark.parametrize("builder", [mm.soft_margin, mm.dual])
@either_intercept
@pytest.mark.parametrize("weighted", [False, True])
def test_soft_margins_agree(backend, builder, fit_intercept, weighted):
    X, y = blobs(0.5)
    options = {"fit_intercept": fit_intercept}
    if weighted:
        options |= {"sample_weight": np.arange(60) % 5 * 0.7, "class_weight": {1: 2.0}}
    expected = mm.solve(mm.soft_margin(X, y, 2.0, **options))
    assert_same(mm.solve(builder(X, y, 2.0, **options), backend), expected)


@every_cvxpy_backend
@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer"])
def test_real_data(backend, name):
    problem = mm.soft_margin(*real_data(name))
    expected = mm.solve(problem)
    assert_same(mm.solve(problem, backend), expected)
    assert_same(mm.solve(problem.restate("dual"), backend), expected)


@pytest.mark.parametrize("backend", ["auto", *CVXPY_BACKENDS])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_cases(backend, case):
    X, y, expected = case["X"], case["y"], dict(case["expect"])
    if case["name"] == "sparse_int64":
        X = sparse.csr_array(np.array(X, dtype=float))
        X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    options = {key: case[key] for key in ("C", "fit_intercept", "sample_weight") if key in case}
    builders = HARD_FORMS.values() if case["formulation"] == "hard" else (mm.soft_margin, mm.dual)
    errors = {"not_separable": mm.NotSeparableError, "bad_input": mm.DataError}
    for builder in builders:
        if "error" in expected:
            with pytest.raises(errors[expected["error"]]):
                mm.solve(builder(X, y, **options), backend)
            continue
        solution = mm.solve(builder(X, y, **options), backend)
        for field, value in expected.items():
            noise = 1e-9 * np.abs(value).max() if field == "coef" else 0
            np.testing.assert_allclose(getattr(solution, field), value, rtol=1e-5, atol=noise)


@every_cvxpy_backend
@pytest.mark.parametrize(("scale", "offset"), [(1e6, 0), (1e-6, 0), (1, 1e9)])
def test_units_do_not_matter(backend, scale, offset):
    X, y = blobs(2.0)
    X = np.round(X * 1024) / 1024  # so that adding the offset rounds nothing
    expected = mm.solve(mm.hard_margin(X, y))
    for builder in HARD_FORMS.values():
        found = mm.solve(builder(X * scale + offset, y), backend)
        np.testing.assert_allclose(found.coef * scale, expected.coef, rtol=1e-7)
        np.testing.assert_array_equal(found.support, expected.support)


@every_cvxpy_backend
@pytest.mark.parametrize("C", [1e-9, 1e9])
def test_extreme_C(backend, C):
    X, y = blobs(0.5, n=41)
    problem = mm.soft_margin(X, y, C)
    found, expected = mm.solve(problem, backend), mm.solve(problem)
    np.testing.assert_allclose(found.coef, expected.coef, atol=1e-5 * expected.norm)


@every_backend
@every_hard_form
@either_intercept
def test_overlap_is_proven(backend, form, fit_intercept):
    X, y = blobs(4.0, n=600)
    # One stray row, which a sample of the rows need not include.
    X[302] = X[y > 0].mean(axis=0)
    with pytest.raises(mm.NotSeparableError) as caught:
        mm.solve(HARD_FORMS[form](X, y, fit_intercept=fit_intercept), backend)
    weights = caught.value.weights
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1 + fit_intercept)
    np.testing.assert_allclose((weights * y) @ X, 0, atol=1e-12)


@pytest.mark.parametrize("backend", sorted({"clarabel", "ecos", "highs", "piqp"} & set(BACKENDS)))
@every_hard_form
def test_a_thin_margin_is_not_called_overlap(backend, form):
    problem = HARD_FORMS[form](*datasets.load_breast_cancer(return_X_y=True))
    assert mm.solve(problem, backend).margin == pytest.approx(8.27e-5, rel=1e-3)


@every_cvxpy_backend
@pytest.mark.parametrize(("kernel", "C"), [("rbf", 1.0), ("poly", 5.0), ("rbf", math.inf)])
def test_kernels_match_libsvm(backend, kernel, C):
    X, y = blobs(0.5)
    solution = mm.solve(mm.dual(X, y, C, kernel=kernel, coef0=1.0), backend)
    peer = svm.SVC(C=min(C, 1e9), kernel=kernel, coef0=1.0, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(solution.decision_function(X), peer.decision_function(X), atol=1e-3)
    np.testing.assert_array_equal(solution.support, np.sort(peer.support_))


def test_a_large_kernel_is_refused_with_its_memory():
    problem = mm.dual(*blobs(0.5, n=50_000), kernel="rbf")
    with pytest.raises(mm.BackendError, match=r"20\.0 GB of memory"):
        mm.solve(problem, "clarabel")
    with pytest.raises(mm.BackendError, match="4,000 rows"):
        problem.to_cvxpy()


@every_backend
def test_max_margin_records_its_form(backend):
    solution = mm.solve(mm.max_margin(*blobs(2.0)), backend)
    assert solution.form == ("cone" if backend in ("clarabel", "ecos", "scs") else "squared")


@every_cvxpy_backend
def test_nothing_is_printed_and_global_state_is_kept(backend, capfd):
    stdout, filters = sys.stdout, list(warnings.filters)
    mm.solve(mm.soft_margin(*blobs(0.5)), backend)
    assert capfd.readouterr() == ("", "")
    assert (sys.stdout, warnings.filters) == (stdout, filters)


def test_silence_leaves_other_threads_alone(capsys):
    with quiet():
        print("from the solver")
        other = threading.Thread(target=print, args=["from another thread"])
        other.start()
        other.join()
    assert capsys.readouterr().out == "from another thread\n"


def test_the_backends_own_answer_is_kept():
    solution = mm.solve(mm.soft_margin(*real_data("iris")), "osqp")
    run = solution.backend_run
    assert run.iterations > 0
    assert solution.gap < 1e-12 < 1e-9 < run.gap < 1e-1
    assert 0 < np.linalg.norm(run.coef - solution.coef) < 0.1
    assert min(solution.timings.modelling, solution.timings.solver) > 0


def test_an_optimal_status_is_not_believed(monkeypatch):
    """The solver answers the problem with shuffled labels, and nothing else is asked instead."""
    problem = mm.soft_margin(*blobs(0.5, n=400, d=20))
    state, asked = type(problem).state, set()

    def misstate(self, program, cones=True):
        signs = np.random.default_rng(0).permutation(program.signs)
        return state(self, type(program)(program.space, signs, program.upper, True), cones)

    def runs(self, *arguments, original=Session.runs):
        asked.add(self.backend.name)
        return original(self, *arguments)

    monkeypatch.setattr(type(problem), "state", misstate)
    monkeypatch.setattr(Session, "runs", runs)
    with pytest.raises(mm.SolveError, match="piqp backend reached no certified") as caught:
        mm.solve(problem, "piqp")
    assert caught.value.best.backend_run.status == "optimal"
    assert caught.value.best.status == "uncertified"
    assert asked == {"piqp"}


@every_cvxpy_backend
def test_a_time_limit_that_runs_out(backend):
    with pytest.raises(mm.SolveError, match="time limit") as caught:
        mm.solve(mm.soft_margin(*blobs(0.5)), backend, time_limit=1e-9)
    assert ("no time limit of its own" in str(caught.value)) == (backend in ("ecos", "piqp"))


def test_unknown_and_missing_backends(monkeypatch):
    problem = mm.soft_margin(*blobs(0.5))
    with pytest.raises(mm.BackendError, match="auto, native, osqp, ecos, clarabel"):
        mm.solve(problem, "gurobi")
    monkeypatch.setitem(sys.modules, "piqp", None)
    with pytest.raises(mm.BackendError, match="pip install piqp"):
        mm.solve(problem, "piqp")


@given(
    st.integers(0, 10_000),
    st.sampled_from(CVXPY_BACKENDS),
    st.sampled_from([mm.soft_margin, mm.dual]),
    st.integers(-3, 3),
    st.booleans(),
)
def test_rows_with_ties_and_repeats(seed, backend, builder, power, fit_intercept):
    X = np.random.default_rng(seed).integers(-2, 3, size=(13, 2))
    problem = builder(X, np.arange(13) % 2, 10.0**power, fit_intercept=fit_intercept)
    found, expected = mm.solve(problem, backend), mm.solve(problem)
    np.testing.assert_allclose(found.coef, expected.coef, atol=1e-7)
    np.testing.assert_allclose(found.intercept_interval, expected.intercept_interval, atol=1e-6)
