"""`subject_to`: the user's own constraints on the built-in formulations."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maxmargin_cvx as mm
from maxmargin_cvx.backends.polish import measure
from maxmargin_cvx.backends.standard_form import Pair, StandardForm
from maxmargin_cvx.backends.table import BACKENDS, installed_backends

CVXPY_BACKENDS = [name for name in installed_backends() if name != "native"]
Y = np.arange(50) % 2 * 2 - 1
X = np.random.default_rng(2).normal(size=(50, 3)) + np.outer(Y, [0.8, -0.6, 0.4])
# Two rows, whose free optimum is β = (½, ½).
PAIR = [[-1.0, -1.0], [1.0, 1.0]], [-1, 1]
# At C = 0.01 every α is at its bound, β = 0.1, and β₀ is anywhere from −1 to 0.2.
INTERVAL = [[0], [1], [3], [8]], [-1, -1, 1, 1]

pytestmark = pytest.mark.filterwarnings("error")
every_backend = pytest.mark.parametrize("backend", CVXPY_BACKENDS)


def assert_matches_cvxpy(problem, backend):
    solution, model = mm.solve(problem, backend), problem.to_cvxpy()
    model.solve("CLARABEL", tol_gap_abs=1e-9, tol_gap_rel=1e-9)
    assert solution.value == pytest.approx(model.value, rel=1e-7)
    for constraint in model.constraints:
        found, expected = solution.multipliers[constraint.label], constraint.dual_value
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)
    return solution


@every_backend
@pytest.mark.parametrize("builder", [mm.hard_margin, mm.max_margin, mm.soft_margin])
def test_a_closed_form(backend, builder):
    """With β₁ ≤ 0.2, β = (0.2, 0.8), each α is 0.4, and the multiplier is 0.8 − 0.2."""
    solution = mm.solve(builder(*PAIR).subject_to(lambda v: {"cap": v.beta[0] <= 0.2}), backend)
    np.testing.assert_allclose([*solution.coef, *solution.alpha], [0.2, 0.8, 0.4, 0.4])
    assert solution.multipliers["cap"] == pytest.approx(0.6)
    assert solution.objective == pytest.approx(0.34)
    assert solution.value == pytest.approx(2 / 0.68**0.5 if builder is mm.max_margin else 0.34)


@every_backend
@pytest.mark.parametrize(
    "constraints",
    [
        lambda v: [v.beta >= 0],
        lambda v: [cp.sum(v.beta) == 1, v.intercept >= 0.5],
        lambda v: cp.norm1(v.beta) <= 1,
        lambda v: {"capped": v.xi <= 1.5},
    ],
    ids=["signs", "equality", "one_norm", "slack"],
)
def test_linear_constraints(backend, constraints):
    solution = assert_matches_cvxpy(mm.soft_margin(X, Y).subject_to(constraints), backend)
    margins = solution.functional_margins
    assert np.all(solution.alpha[margins > 1 + 1e-9] == 0)
    assert np.all(solution.alpha[margins < 1 - 1e-9] >= 1)
    assert solution.objective == pytest.approx(solution.norm**2 / 2 + solution.slack.sum())


@every_backend
def test_a_cone_constraint(backend):
    problem = mm.soft_margin(X, Y).subject_to(lambda v: [cp.norm(v.beta) <= 0.5])
    if BACKENDS[backend].cones:
        assert assert_matches_cvxpy(problem, backend).norm == pytest.approx(0.5, rel=1e-12)
    else:
        with pytest.raises(mm.BackendError, match=r"second-order cones.*clarabel"):
            mm.solve(problem, backend)


@every_backend
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_row_kept_out_of_the_dual_is_a_dropped_row(backend, kernel):
    problem = mm.dual(X, Y, kernel=kernel, gamma=0.5)
    row = mm.solve(problem).support[0]
    solution = mm.solve(problem.subject_to(lambda v: [v.alpha[row] == 0]), backend)
    expected = mm.solve(problem.with_weights(np.arange(50) != row))
    np.testing.assert_allclose(solution.functional_margins, expected.functional_margins, atol=1e-8)
    np.testing.assert_array_equal(solution.support, expected.support)
    assert solution.value == pytest.approx(expected.value)


def test_constraints_are_in_the_users_units():
    far = mm.soft_margin(X * 1e3 + 1e7, Y, C=1e-6)
    solution = mm.solve(far.subject_to(lambda v: [v.beta[1] >= 0]))
    near = mm.solve(mm.soft_margin(X, Y).subject_to(lambda v: [v.beta[1] >= 0]))
    np.testing.assert_allclose(solution.coef * 1e3, near.coef, atol=1e-8)
    assert solution.coef[1] == 0
    pinned = mm.solve(mm.soft_margin(X + 1e4, Y).subject_to(lambda v: [v.intercept == -5]))
    assert pinned.intercept == pytest.approx(-5, abs=1e-6)


@every_backend
@pytest.mark.parametrize(
    ("constraints", "interval"),
    [
        (lambda v: [v.beta >= 0], (-1, 0.2)),
        (lambda v: [v.intercept >= -0.5], (-0.5, 0.2)),
        (lambda v: [v.xi[0] <= 0.9], (-1, -0.1)),
        (lambda v: [v.intercept == 0], (0, 0)),
    ],
)
def test_the_interval_of_intercepts(backend, constraints, interval):
    solution = mm.solve(mm.soft_margin(*INTERVAL, C=0.01).subject_to(constraints), backend)
    assert solution.intercept_interval == pytest.approx(interval, abs=1e-9)
    assert solution.intercept == pytest.approx(sum(interval) / 2, abs=1e-9)
    assert list(solution.alpha) == [0.01] * 4


@every_backend
def test_infeasible_constraints(backend):
    problem = mm.soft_margin(X, Y).subject_to(lambda v: {"up": v.beta >= 1, "down": v.beta <= 0})
    with pytest.raises(mm.SolveError, match=r"infeasible.*up, down"):
        mm.solve(problem, backend)
    with pytest.raises(mm.SolveError, match="infeasible"):
        mm.solve(mm.hard_margin(*PAIR).subject_to(lambda v: [v.beta <= 0]), backend)
    with pytest.raises(mm.NotSeparableError):
        mm.solve(mm.hard_margin(X, Y).subject_to(lambda v: [v.beta <= 9]), backend)


def test_native_refuses_and_auto_moves_on():
    plain = mm.soft_margin(X, Y)
    problem = plain.subject_to(lambda v: {"signs": v.beta >= 0}).subject_to(lambda v: v.xi <= 9)
    with pytest.raises(mm.BackendError, match=r"native.*signs, constraint_1"):
        mm.solve(problem, "native")
    assert (mm.solve(problem).backend, mm.solve(plain).backend) == ("clarabel", "native")


@pytest.mark.parametrize(
    ("builder", "constraints", "message"),
    [
        (mm.dual, lambda v: [v.beta >= 0], "would not give the constrained SVM"),
        (mm.hard_margin, lambda v: [v.xi <= 1], "no variable 'xi'. It has beta, intercept"),
        (mm.soft_margin, lambda v: [cp.norm(v.beta) >= 1], "not convex"),
        (mm.soft_margin, lambda v: None, "must be a CVXPY constraint"),
        (mm.soft_margin, lambda v: v.beta, "must be a CVXPY constraint"),
        (mm.soft_margin, lambda v: {"margin": v.beta >= 0}, "already a constraint named"),
        (mm.soft_margin, lambda v: [cp.exp(v.intercept) <= 2], "exponential cone"),
        (mm.soft_margin, lambda v: [v.beta == cp.Variable(2, integer=True)], "Integer"),
        (mm.soft_margin, lambda v: [v.beta >= np.nan], "NaN"),
        (mm.soft_margin, [], "takes a function"),
    ],
)
def test_bad_constraints(builder, constraints, message):
    with pytest.raises(mm.DataError, match=message):
        mm.solve(builder(*PAIR).subject_to(constraints))


def test_an_infinite_bound_is_no_bound():
    solution = mm.solve(mm.hard_margin(*PAIR).subject_to(lambda v: v.beta <= np.r_[0.2, np.inf]))
    np.testing.assert_allclose(solution.multipliers["constraint_0"], [0.6, 0])


@pytest.mark.parametrize(
    ("x", "z", "broken"),
    [
        (1.0, 1.0, None),
        (1.0, 1.001, "stationarity"),
        (0.999, 0.999, "primal_feasibility"),
        (1.001, 1.001, "complementarity"),
        (1.0, -1.0, "dual_feasibility"),
    ],
)
def test_the_certificate_sees_each_condition(x, z, broken):
    variable = cp.Variable()
    form, _ = StandardForm.of(cp.Problem(cp.Minimize(variable**2 / 2), [variable >= 1]))
    found = measure(form, Pair(np.array([x]), np.array([z])))
    assert (found.excess(1e-8) <= 1) == (broken is None)
    assert broken is None or found.residuals[broken] > 1e-4


@given(
    st.integers(0, 10_000),
    st.sampled_from(CVXPY_BACKENDS),
    st.sampled_from([mm.soft_margin, mm.dual]),
    st.integers(-2, 2),
)
def test_a_constraint_that_does_not_bind_changes_nothing(seed, backend, builder, power):
    rows = np.random.default_rng(seed).integers(-2, 3, size=(12, 2))
    problem = builder(rows, np.arange(12) % 2, 10.0**power)
    loose = problem.subject_to(lambda v: [(v.alpha if builder is mm.dual else v.beta) <= 200])
    found, expected = mm.solve(loose, backend), mm.solve(problem)
    np.testing.assert_allclose(found.coef, expected.coef, atol=1e-8)
    np.testing.assert_allclose(found.intercept_interval, expected.intercept_interval, atol=1e-7)
    assert found.value == pytest.approx(expected.value, rel=1e-8)


def test_long_sums_of_repeated_values_are_certified():
    """Summed in order in double precision, such a column is off by many roundings."""
    y = np.repeat([-1, 1], 2000)
    rare = np.random.default_rng(0).random((4000, 6)) < 0.02 + 0.01 * y[:, None] * [
        1,
        -1,
        1,
        -1,
        1,
        -1,
    ]
    rows = (rare - rare.mean(axis=0)) / rare.std(axis=0)
    solution = mm.solve(mm.soft_margin(rows, y).subject_to(lambda v: [v.beta >= 0]), "piqp")
    expected = mm.solve(mm.soft_margin(rows[:, ::2], y))
    assert solution.objective == pytest.approx(expected.objective, rel=1e-9)


def test_alpha_is_exactly_at_its_bound_when_beta_is_held_at_zero():
    y = np.arange(20) % 2 * 2 - 1
    rows = 100 + np.random.default_rng(5).normal(size=(20, 1)) - y[:, None]
    for backend in CVXPY_BACKENDS:
        solution = mm.solve(mm.soft_margin(rows, y, 10).subject_to(lambda v: v.beta >= 0), backend)
        assert list(solution.alpha) == [10] * 20
        assert solution.intercept_interval == pytest.approx((-1, 1))
