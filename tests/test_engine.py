"""Each native method, on data large enough to reach it, against hand-written CVXPY."""

import math
import subprocess
import sys

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import maxmargin_cvx as mm
from maxmargin_cvx.compiled import compiled
from maxmargin_cvx.engine import selection
from maxmargin_cvx.engine.newton import hessian
from maxmargin_cvx.spaces import rows


def labelled(X, noise, seed=0):
    rng = np.random.default_rng(seed)
    scores = X @ rng.normal(size=X.shape[1])
    return X, np.where(scores + noise * scores.std() * rng.normal(size=len(scores)) > 0, 1, -1)


def tall(noise=0.5, n=4000, d=6):
    return labelled(np.random.default_rng(1).normal(size=(n, d)) * np.logspace(-1, 2, d), noise)


def scattered(n, d, per_row, noise=0.5):
    return labelled(sparse.random_array((n, d), density=per_row / d, format="csr", rng=1), noise)


def text_with_near_copies(noise=0.5):
    X = scattered(900, 4000, 8)[0]
    copies = X[:60] + sparse.random_array((60, 4000), density=2e-4, rng=2) * 0.05
    return labelled(sparse.vstack([X, copies], format="csr"), noise)


def by_hand(X, y, C, fit_intercept=True, weights=1.0):
    beta, intercept = cp.Variable(X.shape[1]), cp.Variable() if fit_intercept else 0
    margins, half_norm = cp.multiply(y, X @ beta + intercept), cp.sum_squares(beta) / 2
    if math.isinf(C):
        problem = cp.Problem(cp.Minimize(half_norm), [margins >= 1])
    else:
        loss = cp.sum(cp.multiply(weights, cp.pos(1 - margins)))
        problem = cp.Problem(cp.Minimize(half_norm + C * loss))
    problem.solve("CLARABEL", tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    return problem.value, beta.value


def assert_matches(solution, X, y, C, **options):
    value, beta = by_hand(X, y, C, **options)
    assert solution.objective == pytest.approx(value, rel=2e-8)
    assert np.linalg.norm(solution.coef - beta) <= 1e-4 * np.linalg.norm(beta)


SHAPES = {
    "tall": (tall, "newton"),
    "sparse, few columns": (lambda noise: scattered(3000, 40, 5, noise), "newton"),
    "text": (text_with_near_copies, "coordinate descent"),
    "small": (lambda noise: tall(noise, n=200), "interior point"),
    "small and wide": (lambda noise: tall(noise, n=30, d=200), "interior point"),
}


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("C", [0.01, 100, math.inf])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_method_finds_the_optimum(shape, C, fit_intercept):
    make, method = SHAPES[shape]
    X, y = make(0.0 if math.isinf(C) else 0.5)
    if math.isinf(C) and sparse.issparse(X):
        filled = np.diff(X.indptr) > 0
        X, y = X[filled], y[filled]
    solution = mm.solve(mm.dual(X, y, C, fit_intercept=fit_intercept))
    assert solution.backend_run.method == method
    assert_matches(solution, X, y, C, fit_intercept=fit_intercept)


@pytest.mark.parametrize("shape", SHAPES)
def test_weights_and_a_warm_start_from_another_C(shape):
    X, y = SHAPES[shape][0](0.5)
    weights = np.arange(len(y)) % 4 / 2
    problem = mm.soft_margin(X, y, 1.2, sample_weight=weights)
    warm = mm.solve(problem, warm_start=mm.solve(problem.with_C(1.0)))
    assert_matches(warm, X, y, 1.2, weights=weights)
    assert not warm.alpha[weights == 0].any()


def test_a_warm_start_saves_steps_and_may_come_from_other_rows():
    X, y = tall()
    problem = mm.soft_margin(X, y)
    cold = mm.solve(problem)
    assert mm.solve(problem, warm_start=cold).backend_run.iterations <= 3
    from_part = mm.solve(problem, warm_start=mm.solve(mm.soft_margin(X[:500], y[:500])))
    assert_allclose(from_part.coef, cold.coef, rtol=1e-7)
    with pytest.raises(mm.DataError, match="fitted on 6 columns"):
        mm.solve(mm.soft_margin(X[:, :2], y), warm_start=cold)


@pytest.mark.parametrize("largest_factor", [3000, 50], ids=["by rows", "by iteration"])
def test_newton_with_more_columns_than_free_rows(largest_factor, monkeypatch):
    monkeypatch.setattr(selection, "SMALL_WORK", 0)
    monkeypatch.setattr(hessian, "LARGEST_FACTOR", largest_factor)
    X, y = labelled(np.random.default_rng(3).normal(size=(100, 300)), 0.5)
    solution = mm.solve(mm.soft_margin(X, y))
    assert solution.backend_run.method == "newton"
    assert_matches(solution, X, y, 1)


def test_sparse_rows_with_one_large_column_pass_on_to_newton():
    X, y = scattered(1500, 700, 4)
    X = sparse.hstack([X, 1e3 * np.random.default_rng(4).random((1500, 2))], format="csr")
    assert_matches(mm.solve(mm.soft_margin(X, y, 10)), X, y, 10)


def test_a_tiny_C_on_sparse_rows_moves_the_intercept_all_the_way():
    X, y = text_with_near_copies()
    y = np.where(np.arange(len(y)) % 5, -1, y)
    solution = mm.solve(mm.soft_margin(X, y, 1e-6))
    assert solution.backend_run.method == "coordinate descent"
    assert solution.intercept == pytest.approx(-1, abs=1e-4)
    assert_array_equal(solution.alpha[y > 0], 1e-6)


def test_no_signal_and_few_positives_give_beta_zero():
    X = np.random.default_rng(5).normal(size=(6000, 3))
    solution = mm.solve(mm.soft_margin(X, np.arange(6000) % 10 == 0))
    assert_array_equal(solution.coef, 0)
    assert (solution.intercept, solution.objective) == pytest.approx((-1, 1200))


@pytest.mark.parametrize("shape", ["tall", "sparse, few columns", "text"])
def test_overlap_is_proved(shape):
    X, y = SHAPES[shape][0](0.5)
    if shape == "text":
        X, y = sparse.vstack([X, (X[[0]] + X[[1]]) / 2], format="csr"), np.r_[1, 1, y[2:], -1]
    with pytest.raises(mm.NotSeparableError) as caught:
        mm.solve(mm.hard_margin(X, y))
    weights = caught.value.weights
    assert weights.min() >= 0
    assert_allclose([weights[y > 0].sum(), weights[y < 0].sum()], 1)
    assert_allclose((weights * y) @ X, 0, atol=1e-12)


def test_every_layout_gives_the_same_answer_in_blocks(tmp_path, monkeypatch):
    X, y = tall()
    X = X.astype(np.float32)
    expected = mm.solve(mm.soft_margin(X.astype(np.float64), y))
    monkeypatch.setattr(rows, "BLOCK_ENTRIES", 5000)
    monkeypatch.setattr(rows, "WIDENED_ENTRIES", 5000)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for layout in mapped, np.asfortranarray(X, np.float64), pd.DataFrame(X):
        solution = mm.solve(mm.soft_margin(layout, y))
        assert_allclose(solution.coef, expected.coef, rtol=1e-7)
        assert_array_equal(solution.support, expected.support)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_time_limit_gives_the_best_attempt_and_no_claim(shape):
    with pytest.raises(mm.SolveError, match="time limit") as caught:
        mm.solve(mm.soft_margin(*SHAPES[shape][0](0.5)), time_limit=1e-9)
    assert caught.value.best.status == "time_limit"
    assert not caught.value.best.kkt().holds


def test_progress_reports_the_gap_and_can_interrupt(capsys):
    problem, seen = mm.soft_margin(*tall()), []
    solution = mm.solve(problem, progress=lambda seconds, gap: seen.append(gap))
    assert seen[0] > 1e-3
    assert seen[-1] == solution.gap
    assert capsys.readouterr() == ("", "")
    mm.solve(problem, progress=True)
    assert "solving: gap" in capsys.readouterr().err

    def interrupt(seconds, gap):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mm.solve(problem, progress=interrupt)


def test_a_first_small_solve_loads_no_heavy_library():
    script = """
import sys, numpy as np, maxmargin_cvx as mm
X = np.random.default_rng(0).normal(size=(300, 5))
for kernel in "linear", "rbf":
    str(mm.solve(mm.dual(X, X[:, 0] > X[:, 1] ** 2, kernel=kernel)))
print(*sorted({"cvxpy", "dask", "matplotlib", "numba", "pandas", "sklearn"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("", "")


def test_the_backends_own_coef_is_no_way_to_change_a_solution():
    solution = mm.solve(mm.soft_margin(*tall(n=50)))
    with pytest.raises(ValueError, match="read-only"):
        solution.backend_run.coef[:] = 0


def test_a_function_compiles_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert compiled(namespace["double"])(21) == 42
