"""Numbers on which floats alone give a wrong answer, or none."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import maxmargin_cvx as mm
from campaign.judge import Judge
from campaign.problems import Case, generate
from campaign.solvers import by_package
from maxmargin_cvx.backends.table import installed_backends
from maxmargin_cvx.proof.sums import accurate_sum, exact_terms


def noisy_rows(seed, n, d):
    random = np.random.default_rng(seed)
    return random.normal(size=(n, d)), np.resize([-1, 1], n)


def with_contradictions(X, y, count):
    return np.vstack([X, X[:count]]), np.r_[y, -y[:count]]


def hard_cases():
    X, y = with_contradictions(*noisy_rows(0, 7, 9), 3)
    yield "contradictions at a huge C", Case(X * 1e3, y, C=1e10)
    yield "and in mixed units", Case(X * np.logspace(-4, 4, 9), y, "dual", 1e9)
    X, y = noisy_rows(1, 19, 2)
    yield "scores far below the intercept", Case(X * 1e-5, y, C=1e-8)
    X, y = noisy_rows(2, 6, 40)
    yield "far from the origin", Case(X + 1e9, y, "hard_margin", math.inf, fit_intercept=False)
    X, y = noisy_rows(3, 60, 6)
    yield "one-hot rows at a huge C", Case((X > 0.5) * 1e4, y, C=1e10)
    X, y = noisy_rows(4, 12, 3)
    mixtures = np.hstack([X, X @ [[0.1], [0.2], [0.7]]])
    yield "collinear but for rounding", Case(mixtures * 1e3, y, C=1e10)
    X, y = np.array([[0.3, 1], [2, -0.7], [0.3, 1]]), np.array([-1, 1, 1])
    yield "on the margin with no multiplier", Case(X, y, C=1e3, weights=np.array([1.0, 1, 3]))
    X, y = noisy_rows(9, 300, 9)[0], np.where(np.arange(300), -1, 1)
    yield "one row inside the other class", Case(X * np.logspace(-4, 4, 9), y, C=1e-7)
    yield "stationarity and rounding, each just within its limit", generate(0, 676)
    yield "rows that differ only in a column of tiny units", generate(1, 4068)
    yield "ties in the large column, broken by the small ones", generate(1, 8485)
    yield "a thin margin that two rows alone do not pin", generate(2, 1973)


@pytest.mark.parametrize("backend", installed_backends())
@pytest.mark.parametrize("case", [pytest.param(case, id=name) for name, case in hard_cases()])
def test_the_answer_is_the_exact_optimum_or_a_refusal(case, backend):
    answer = by_package(case, backend, time_limit=None if backend == "native" else 0.3)
    if answer is None:
        assert backend != "native"
    else:
        assert Judge(case).faults(answer) == []


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_contradictions_at_a_huge_C_leave_a_large_problem_right(container):
    """Each pair has a column to itself, where its two rows cancel and leave β at 0."""
    X, y = noisy_rows(5, 130, 300)
    X[:, :10], X[:10] = 0, 0
    clean = mm.solve(mm.hard_margin(X[10:], y[10:], fit_intercept=False))
    X[:10, :10] = noisy_rows(6, 10, 10)[0]
    X, y = with_contradictions(X, y, 10)
    X = np.hstack([X, np.zeros_like(X)])
    found = mm.solve(mm.soft_margin(container(X), y, 1e10, fit_intercept=False))
    assert_allclose(found.coef[:300], clean.coef, rtol=0, atol=1e-9)


@pytest.mark.parametrize("weights", [[3, 1, 1, 1], [1, 1 / 3, 1 / 3, 1 / 3]])
def test_weights_that_balance_keep_the_interval_of_intercepts_at_a_tiny_C(weights):
    problem = mm.soft_margin([[0], [1], [2], [3]], [0, 1, 1, 1], 1e-13, sample_weight=weights)
    assert_allclose(mm.solve(problem).intercept_interval, (-1, 1), atol=1e-9)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_far_origin_does_not_turn_a_gap_into_overlap(container):
    X = np.zeros((4, 4))
    X[:, 0] = 2.0**30 + np.array([-1, 0, 2.0**-20, 1])
    for backend in ("native", "clarabel"):
        try:
            found = mm.solve(mm.hard_margin(container(X), [0, 0, 1, 1]), backend)
        except mm.SolveError:
            assert backend != "native"
        else:
            assert found.margin == pytest.approx(2.0**-20, rel=1e-8)


def test_an_optimum_that_floats_cannot_hold_is_refused():
    """β ≈ 1e4·(1, −1) meets rows near 1e9·(1, 1): its last bit moves a margin by 1e-3."""
    X = 1e9 + np.array([[0, 3e-4], [1e-4, 0]])
    with pytest.raises(mm.SolveError):
        mm.solve(mm.hard_margin(X, [0, 1], fit_intercept=False))


@pytest.mark.parametrize("backend", ["osqp", "clarabel"])
def test_a_constrained_dual_at_a_huge_C_is_right_or_refused(backend):
    X, y = noisy_rows(8, 30, 3)
    X[:, 0] += y / 2
    problem = mm.dual(X * 3, y, 1e10)
    try:
        found = mm.solve(
            problem.subject_to(lambda v: [v.alpha[0] <= 2e10]), backend, time_limit=0.5
        )
    except mm.SolveError:
        return
    assert_allclose(found.coef, mm.solve(problem).coef, rtol=1e-6)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_sums_lose_nothing_to_cancellation(container):
    random = np.random.default_rng(8)
    X = random.normal(size=(2500, 2)) * 10 ** random.uniform(-8, 8, (2500, 2))
    weights = 10 ** random.uniform(-5, 10, 2500)
    X, weights = np.vstack([X, [[0.1, 3]], X]), np.r_[weights, 1 / 3, -weights]
    terms = np.array(list(exact_terms(weights, container(X))))
    assert sum(map(Fraction, terms[:, 0])) == Fraction(0.1) * Fraction(1 / 3)
    assert_allclose(accurate_sum(weights, container(X)), [0.1 / 3, 1], rtol=1e-10)


@pytest.mark.parametrize("backend", ["native", "clarabel"])
@pytest.mark.parametrize("C", [1e-14, 1e-20])
def test_beta_stays_in_proportion_to_a_tiny_C_on_a_large_problem(C, backend):
    X, y = noisy_rows(10, 150, 120)[0], np.arange(150) < 40
    moderate = mm.solve(mm.soft_margin(X, y, 1e-5))
    assert_allclose(mm.solve(mm.soft_margin(X, y, C), backend).coef / C, moderate.coef / 1e-5, 1e-6)


def test_beta_zero_at_a_huge_C_comes_with_multipliers_that_cancel():
    case = generate(2, 1961)
    answer = by_package(case)
    assert Judge(case, answer.alpha).faults(answer) == []
