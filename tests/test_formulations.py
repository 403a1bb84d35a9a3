"""The builders' statements, and moving a problem between them."""

import math

import numpy as np
import pandas as pd
import pytest

import maxmargin_cvx as mm

Y = np.arange(40) % 2 * 2 - 1
NOISE = np.random.default_rng(1).normal(size=(40, 3))
APART, MIXED = NOISE + 2.5 * Y[:, None], NOISE + 0.5 * Y[:, None]
WEIGHTS = 1.0 + np.arange(40) % 3

PROBLEMS = {
    "hard_margin": lambda **options: mm.hard_margin(APART, Y, **options),
    "max_margin": lambda **options: mm.max_margin(APART, Y, **options),
    "soft_margin": lambda **options: mm.soft_margin(MIXED, Y, 2, sample_weight=WEIGHTS, **options),
    "dual": lambda **options: mm.dual(MIXED + 1, Y, 2, sample_weight=WEIGHTS, **options),
    "hard dual": lambda **options: mm.dual(APART, Y, math.inf, **options),
    "kernel dual": lambda **options: mm.dual(MIXED, Y, kernel="rbf", **options),
}
every_problem = pytest.mark.parametrize("name", PROBLEMS)
either_intercept = pytest.mark.parametrize("fit_intercept", [True, False])


@every_problem
@either_intercept
def test_the_engines_answer_solves_the_statement(name, fit_intercept):
    problem = PROBLEMS[name](fit_intercept=fit_intercept)
    solution, model = mm.solve(problem, "native"), problem.to_cvxpy()
    gamma = 1 / solution.norm
    values = {"alpha": solution.alpha, "xi": solution.slack, "gamma": gamma}
    if problem.kernel is None:
        values |= {"beta": solution.coef, "intercept": solution.intercept}
        values |= {"direction": solution.coef * gamma, "offset": solution.intercept * gamma}
    for variable_name, variable in model.var_dict.items():
        variable.value = values[variable_name]
    assert max(np.max(constraint.violation()) for constraint in model.constraints) < 1e-9
    assert model.objective.value == pytest.approx(solution.value, rel=1e-8)


@every_problem
@either_intercept
def test_multipliers_are_cvxpys_dual_values(name, fit_intercept):
    problem = PROBLEMS[name](fit_intercept=fit_intercept)
    solution, model = mm.solve(problem), problem.to_cvxpy()
    model.solve("CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10)
    assert model.value == pytest.approx(solution.value, rel=1e-7)
    assert [constraint.label for constraint in model.constraints] == list(solution.multipliers)
    for constraint in model.constraints:
        expected = constraint.dual_value
        np.testing.assert_allclose(solution.multipliers[constraint.label], expected, atol=2e-4)


def test_restate_keeps_the_data_and_the_answer():
    frame = pd.DataFrame(MIXED, columns=["a", "b", "c"], index=np.arange(40) + 100)
    soft = mm.soft_margin(frame, Y, 3, sample_weight=WEIGHTS, fit_intercept=False)
    for formulation in ("dual", mm.dual):
        solution = mm.solve(soft.restate(formulation))
        assert (solution.formulation, solution.C, solution.intercept) == ("dual", 3, 0)
        assert solution.feature_names == ("a", "b", "c")
        np.testing.assert_allclose(solution.coef, mm.solve(soft).coef)


def test_restate_carries_C_where_there_is_one():
    hard = mm.hard_margin(APART, Y)
    assert math.inf == hard.restate("dual").C
    assert hard.restate("soft_margin").C == 1
    assert hard.restate("dual", C=5).restate("soft_margin").C == 5
    assert math.inf == hard.restate("soft_margin", C=5).restate("max_margin").C


def test_with_C_and_with_weights_equal_a_fresh_problem():
    first = mm.soft_margin(MIXED, Y)
    before = mm.solve(first).objective
    changed = mm.solve(first.with_C(7).with_weights(WEIGHTS))
    fresh = mm.solve(mm.soft_margin(MIXED, Y, 7, sample_weight=WEIGHTS))
    np.testing.assert_allclose(changed.alpha, fresh.alpha)
    assert mm.solve(first).objective == before


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("hard_margin", lambda p: p.with_C(1), "has no C"),
        ("hard_margin", lambda p: p.with_weights(WEIGHTS), "Weights price the slack"),
        ("soft_margin", lambda p: p.with_C(0), "positive"),
        ("soft_margin", lambda p: p.with_C(math.inf), "finite"),
        ("soft_margin", lambda p: p.with_weights(-WEIGHTS), "negative"),
        ("soft_margin", lambda p: p.restate("hard_margin"), "takes no weights"),
        ("soft_margin", lambda p: p.restate("ridge"), "choices are hard_margin"),
        ("dual", lambda p: p.with_C(math.inf), "Weights price the slack"),
        ("hard dual", lambda p: p.restate("max_margin", C=2), "has no C"),
        ("kernel dual", lambda p: p.restate("soft_margin"), "takes no kernel"),
    ],
)
def test_what_cannot_carry_over_is_refused(name, change, message):
    with pytest.raises(mm.DataError, match=message):
        change(PROBLEMS[name]())


def test_a_problem_shows_its_mathematics_and_sizes():
    problem = PROBLEMS["soft_margin"]()
    for part in ("½‖β‖² + C Σ wᵢξᵢ", "40 rows", "3 columns", "C = 2", "weighted"):
        assert part in repr(problem)
    assert r"$$\min" in problem._repr_markdown_()
    assert "Σαᵢyᵢ = 0" in repr(PROBLEMS["dual"]())
    assert "Σαᵢyᵢ = 0" not in repr(PROBLEMS["dual"](fit_intercept=False))
    assert "Cwᵢ" not in repr(PROBLEMS["hard dual"]())
