"""The certificate accepts the optimum, and each kind of wrong answer fails it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maxmargin_cvx as mm
from maxmargin_cvx.program import Point
from maxmargin_cvx.proof import certify, find_overlap

# The nearest pair is rows 0 and 2, five apart: β = (0.24, 0.32), β₀ = −1, α = 0.08 on both.
X, Y = np.array([[0.0, 0], [-1, -2], [3, 4], [6, 5]]), np.array([-1, -1, 1, 1])
BETA, ALPHA = np.array([0.24, 0.32]), np.array([0.08, 0, 0.08, 0])


@pytest.mark.parametrize("C", [1, 1e10, np.inf])
def test_the_closed_form_holds(C):
    certificate = certify(mm.dual(X, Y, C).program, Point(BETA, -1, ALPHA), 1e-8)
    assert certificate.holds
    assert certificate.objective == pytest.approx(0.08, rel=1e-12)


@pytest.mark.parametrize(
    ("point", "residual"),
    [
        (Point(np.array([1 / 3, 0.25]), -1, ALPHA), "stationarity"),
        (Point(BETA, -1.001, ALPHA), "complementarity"),
        (Point(BETA, -1, ALPHA + np.array([0.01, 0, 0, 0])), "dual_feasibility"),
        (Point(2 * BETA, -2, 2 * ALPHA), "complementarity"),
    ],
)
def test_each_broken_condition_is_named(point, residual):
    certificate = certify(mm.soft_margin(X, Y).program, point, 1e-8)
    assert not certificate.holds
    assert certificate.residuals[residual] > 1e-4


def test_the_objective_survives_being_computed_again_at_a_large_C():
    rows = np.random.default_rng(0).lognormal(6, 1, (40, 1500))
    labels = np.arange(40) % 2 * 2 - 1
    solution = mm.solve(mm.soft_margin(rows, labels, 1e4))
    assert (labels * solution.decision_function(rows)).min() >= 1


def test_nan_never_holds():
    assert not certify(mm.soft_margin(X, Y).program, Point(BETA * np.nan, -1, ALPHA), 1e-8).holds


def test_a_tiny_gap_is_not_enough_at_a_huge_C():
    rows, labels = np.array([[0.0], [0], [-1], [1]]), [-1, 1, -1, 1]
    program = mm.soft_margin(rows, labels, 1e10).program
    wrong = Point(np.array([1.5]), 0, np.array([1e10, 1e10, 0.75, 0.75]))
    certificate = certify(program, wrong, 1e-8)
    assert certificate.gap < 1e-8
    assert not certificate.holds


def test_a_tiny_gap_is_not_enough_at_a_tiny_C():
    rows, labels, C = np.array([[0.0], [1], [5]]), [-1, -1, 1], 1e-10
    wrong = Point(np.array([5 * C]), -1, np.array([C, 0, C]))
    certificate = certify(mm.soft_margin(rows, labels, C).program, wrong, 1e-8)
    assert certificate.gap < 1e-8
    assert not certificate.holds
    assert mm.solve(mm.soft_margin(rows, labels, C)).coef == pytest.approx([4 * C], rel=1e-9)


@given(st.integers(0, 10**6))
def test_the_gap_is_the_primal_less_the_dual(seed):
    rng = np.random.default_rng(seed)
    beta, intercept, alpha = rng.normal(size=2), rng.normal(), np.tile(rng.random(2), 2)
    certificate = certify(mm.soft_margin(X, Y).program, Point(beta, intercept, alpha), 1e-8)
    beta, intercept, _ = certificate.point
    primal = beta @ beta / 2 + np.maximum(1 - Y * (X @ beta + intercept), 0).sum()
    dual = alpha.sum() - np.sum(((alpha * Y) @ X) ** 2) / 2
    assert certificate.gap == pytest.approx((primal - dual) / primal, rel=1e-9)


@pytest.mark.parametrize("width", [1e-6, 1e-10, 1e-13])
def test_a_thin_margin_is_no_overlap(width):
    rows = np.array([[0, 0], [0, 2], [-1, 1], [width, 1], [1, 0], [1, 2]])
    program = mm.hard_margin(rows, [0, 0, 0, 1, 1, 1]).program
    assert find_overlap(program, np.ones(6)) is None
