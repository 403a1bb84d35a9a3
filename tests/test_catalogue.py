"""Every problem file gives its known answer, and a faulty one is explained."""

from pathlib import Path

import numpy as np
import pytest

import maxmargin_cvx as mm
from maxmargin_cvx.io.catalogue import read_entry

PROBLEMS = Path(__file__).parents[1] / "problems"
POINTS = "[data]\nX = [[0], [2]]\ny = [0, 1]\n"


@pytest.mark.parametrize("path", sorted(PROBLEMS.glob("*.toml")), ids=lambda path: path.stem)
def test_known_answer(path):
    answer = read_entry(path).answer
    solution = mm.solve(mm.read_problem(path))
    assert {"objective", "intercept", "support"} <= set(answer)
    for name, expected in answer.items():
        size = np.abs(expected).max() or 1
        np.testing.assert_allclose(getattr(solution, name), expected, 0, 1e-7 * size, err_msg=name)


def test_a_standardised_model_predicts_from_the_raw_columns():
    from sklearn.datasets import load_breast_cancer

    solution = mm.solve(mm.read_problem(PROBLEMS / "breast_cancer.toml"))
    scores = solution.decision_function(load_breast_cancer(as_frame=True).frame)
    np.testing.assert_allclose(scores * solution.signs, solution.functional_margins, atol=1e-10)


def test_a_data_file_is_found_beside_the_problem_file(tmp_path):
    (tmp_path / "rows.csv").write_text("kind,id,x\na,7,0\nb,3,4\n")
    path = tmp_path / "mine.toml"
    path.write_text('[data]\nfile = "rows.csv"\nlabel = "kind"\nignore = ["id"]\npositive = "a"')
    solution = mm.solve(mm.read_problem(path))
    assert solution.coef == pytest.approx([-0.5])
    assert solution.classes.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[data", "not valid TOML"),
        ("", r"needs a \[data\] table"),
        ("C = 2\n" + POINTS, "Unknown key 'C'"),
        ("formulation = 'firm'\n" + POINTS, "Unknown formulation 'firm'"),
        ("formulation = 'hard'\n[parameters]\nC = 2\n" + POINTS, "hard_margin takes no C"),
        ("[parameters]\nfit_intercept = 'false'\n" + POINTS, "true or false"),
        (POINTS + "standardise = 'no'", "must be of type bool"),
        (POINTS + "columns = ['a', 'b']", "1 different names"),
        ("[data]\nX = [[0], [2]]", "y must hold one value per row"),
        ("[data]\nsklearn = 'files'", "Unknown dataset 'files'"),
        ("[data]\nsklearn = 'iris'", "two of the classes"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(mm.DataError, match=message):
        mm.read_problem(tmp_path / "bad.toml")
