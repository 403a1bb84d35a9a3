"""The campaign's judge accepts what is right and rejects what is not."""

import math
from dataclasses import replace

import numpy as np
import pytest

from campaign import judge
from campaign.judge import Answer, Judge
from campaign.problems import Case, generate
from campaign.solvers import by_package

# The nearest points are (0, 0) and (3, 4), so β = 2(3, 4)/25.
X, Y = np.array([[0.0, 0], [-1, -2], [3, 4], [6, 5]]), np.array([-1, -1, 1, 1])
SEPARABLE = Case(X, Y, "hard_margin", math.inf)
RIGHT = Answer(np.array([0.24, 0.32]), -1.0, (-1.0, -1.0), np.array([0.08, 0, 0.08, 0]), 0.08)
# Row 1 is the middle of rows 0 and 2.
OVERLAPPING = Case(np.array([[0.0], [1], [2]]), np.array([-1, 1, -1]), "hard_margin", math.inf)


@pytest.fixture(params=["exact", "extended"])
def precision(request, monkeypatch):
    if request.param == "extended":
        monkeypatch.setattr(judge, "LARGEST_EXACT_SIDE", 0)


@pytest.mark.usefixtures("precision")
@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"beta": RIGHT.beta + np.array([4e-5, -3e-5])}, "alpha gives beta"),
        ({"intercept": -1.00001}, "margins"),
        ({"objective": 0.080001}, "objective"),
        ({"alpha": np.array([0.08, 1e-12, 0.08, 0])}, "support"),
        ({"alpha": np.array([0.08, -1e-12, 0.08, 0])}, "alpha bounds"),
        ({"alpha": np.array([0.09, 0, 0.08, 0])}, "alpha balance"),
        ({"beta": np.array([np.nan, 0])}, "not finite"),
        ({"overlap": True, "proof": np.array([1.0, 0, 1, 0])}, "proof"),
    ],
)
def test_a_spoilt_answer_is_rejected(change, fault):
    assert Judge(SEPARABLE).faults(RIGHT) == []
    assert fault in Judge(SEPARABLE).faults(replace(RIGHT, **change))


def test_beta_is_compared_even_where_no_margin_shows_it():
    case = replace(SEPARABLE, X=np.column_stack([X, np.zeros(4)]))
    assert Judge(case).faults(Answer(np.array([0.24, 0.32, 1e-5]), -1.0)) == ["beta"]


def test_the_whole_interval_of_intercepts_is_required():
    case = Case(np.array([[0.0], [1], [3], [8]]), Y, C=0.01)
    right = Answer(np.array([0.1]), -0.4, (-1.0, 0.2), np.full(4, 0.01), 0.035)
    assert Judge(case).faults(right) == []
    assert Judge(case).faults(replace(right, intercepts=(-0.4, -0.4))) == ["intercept interval"]


def test_verdicts_on_overlap_are_checked():
    proof = Answer(overlap=True, proof=np.array([0.5, 1, 0.5]))
    assert Judge(OVERLAPPING).faults(proof) == []
    assert Judge(OVERLAPPING).faults(replace(proof, proof=np.array([0.4, 1, 0.6]))) == ["proof"]
    assert Judge(OVERLAPPING).faults(Answer(np.ones(1))) == ["solved overlapping classes"]
    thin = Case(np.array([[0.0], [1], [1 + 1e-12]]), np.array([-1, -1, 1]), "hard_margin", math.inf)
    assert Judge(thin).faults(Answer(overlap=True)) == ["separable"]


def test_the_exact_optimum_does_not_depend_on_the_guess():
    for guess in (None, np.ones(4), np.array([0, 5, 0, 0.1])):
        assert [str(b) for b in Judge(SEPARABLE, guess).optimum.beta] == ["6/25", "8/25"]


def test_the_campaigns_first_small_problems_are_solved():
    for case in (generate(0, number) for number in range(200)):
        if len(case.y) < 100:
            answer = by_package(case)
            assert answer is not None, case.description
            assert Judge(case, answer.alpha).faults(answer) == [], case.description
