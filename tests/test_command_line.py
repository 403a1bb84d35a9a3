"""The maxmargin command, run as a user runs it."""

import csv
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.svm import SVC

import maxmargin_cvx as mm
from maxmargin_cvx.cli import main

ROOT = Path(__file__).parents[1]
# The classes are 2 apart along x, so the hard margin is f = x − 2. Line 4 is incomplete.
LINE = "id,x,kind\n11,0,no\n12,1,no\n13,?,no\n14,3,yes\n15,5,yes\n"
TEXT = "size,colour,ill\n1,red,no\n2,blue,no\n2,red,yes\n4,blue,yes\n"
LIBSVM = "-1 1:1\n-1 2:1\n+1 1:3 3:1\n+1 1:2 2:2 3:2\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {"line.csv": LINE, "text.csv": TEXT, "rows.svm": LIBSVM}.items():
        Path(name).write_text(text)

    def run(command, code=0, **files):
        for name, text in files.items():
            Path(name).write_text(text, encoding="utf-8")
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(command.replace("PROBLEMS", (ROOT / "problems").as_posix())))
        out, err = capsys.readouterr()
        assert ending.value.code == code, err
        if code == 0 and "--json" in command:
            return json.loads(out, parse_constant=pytest.fail)
        return out, err

    return run


def test_json_refers_to_the_files_own_rows(run):
    found = run("solve line.csv --ignore id --drop-missing --formulation hard-margin --json")
    assert (found["status"], found["backend"], found["C"]) == ("optimal", "native", None)
    assert [*found["coef"], found["intercept"], found["objective"]] == pytest.approx([1, -2, 0.5])
    assert (found["support"], found["support_lines"]) == ([1, 3], [3, 5])
    assert found["gap"] <= 1e-8


def test_the_report(run):
    out, err = run("solve line.csv --ignore 1 --drop-missing")
    words = " ".join(out.split())
    for part in ("4 rows, 1 feature", "label kind", "class +1 yes", "values: line 4", "2 wide"):
        assert part in words
    assert "x 1 intercept β₀ -2" in words
    assert "3 no 0.5 1 0 5 yes 0.5 1 0" in words
    assert "all hold" in words
    assert not err


def test_an_infinite_margin_is_null(run):
    assert run("solve same --json", same="1,a\n1,b\n")["margin"] is None


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ("-C 0.3", {"kernel": "linear", "C": 0.3}),
        ("--class-weight=-1=0.2", {"kernel": "linear", "class_weight": {-1: 0.2}}),
        ("--kernel rbf --gamma 0.7", {"gamma": 0.7}),
        ("--kernel poly --degree 2 --coef0 1", {"kernel": "poly", "degree": 2, "coef0": 1}),
    ],
)
def test_options_and_predictions_match_scikit_learn(run, options, reference):
    X, y = [[1, 0, 0], [0, 1, 0], [3, 0, 1], [2, 2, 2]], [-1, -1, 1, 1]
    expected = SVC(tol=1e-10, **reference).fit(X, y).decision_function([[2, 0, 0], [0, 1, 0]])
    run(f"solve rows.svm {options} --save model")
    narrower = run("predict model new --json", new="0 1:2\n0 2:1\n")
    assert narrower["scores"] == pytest.approx(expected, abs=1e-5)
    assert narrower["accuracy"] is None


def test_a_wider_libsvm_file_counts_its_extra_features(run):
    X, y = [[1, 0, 0, 0], [0, 1, 0, 0], [3, 0, 1, 0], [2, 2, 2, 0]], [-1, -1, 1, 1]
    expected = SVC(gamma=0.5, tol=1e-10).fit(X, y).decision_function([[2, 0, 0, 1]])
    run("solve rows.svm --kernel rbf --gamma 0.5 --save model")
    found = run("predict model new --json", new="1 1:2 4:1\n")
    assert found["scores"] == pytest.approx(expected, abs=1e-5)


def test_options_override_a_problem_file(run):
    assert run("solve PROBLEMS/outlier.toml --json")["objective"] == pytest.approx(0.425)
    for options in ("-f hard", "-C inf", "-f max", "-f dual -C inf --backend clarabel"):
        assert run(f"solve PROBLEMS/outlier.toml {options} --json")["margin"] == pytest.approx(1)
    assert run("solve PROBLEMS/separable.toml -C 0.1 --json")["formulation"] == "soft_margin"
    assert run("solve PROBLEMS/outlier.toml --no-intercept --json")["intercept"] == 0


@pytest.mark.parametrize("options", ["", "--standardise", "--positive no"])
def test_predict_matches_columns_by_name(run, options):
    run(f"solve text.csv -C 100 {options} --save model")
    out, err = run("predict model new", new="ILL;Colour;extra;size\nyes;red;a;2\n\nyes;blue;b;2\n")
    rows = list(csv.DictReader(out.splitlines()))
    assert [(row["line"], row["prediction"]) for row in rows] == [("2", "yes"), ("4", "no")]
    assert [abs(float(row["score"])) for row in rows] == pytest.approx([1, 1])
    assert "50.0%, 1 of 2 rows" in err
    assert (
        "Warning: Column 'colour' holds 'pink'" in run("predict model new", new="1,pink\n2,red")[1]
    )
    assert "lacks the columns 'colour'" in run("predict model new", 2, new="size,ill\n1,no\n")[1]


def test_predict_without_headers_never_shifts_a_column(run):
    run("solve train --ignore 1 --save model", train="71,0,4\n72,1,4\n73,3,8\n74,5,8\n")
    for text, options in [
        ("75,7,8\n76,0,4", ""),
        ("75,7,8\n76,0,4", "--ignore 1"),
        ("75,7\n76,0", ""),
        ("7\n0", ""),
        ("7,8\n0,4", "--label 2"),
    ]:
        assert run(f"predict model new {options} --json", new=text)["scores"] == pytest.approx(
            [5, -2]
        )
    assert "give --label 2" in run("predict model new", 2, new="7,8\n0,4")[1]


def test_predict_with_a_model_from_python(run):
    mm.solve(mm.hard_margin([[1], [3]], ["a", "b"])).save("model")
    found = run("predict model new --json", new="x,y\n0,a\n9,b\n")
    assert (found["predictions"], found["accuracy"]) == (["a", "b"], 1)


def test_users_text_stays_text(run):
    text = "\x1b[31mx,$y$\n0,=1+1\n4,[red]\x1b[2J\n"
    out, _ = run("solve odd --save model --plot plot.svg", odd=text)
    assert "\x1b" not in out
    assert "[red]\\x1b[2J" in out
    assert "\x1b" not in run("solve odd --label nothing", 2)[1]
    run("predict model odd --output out.csv")
    assert Path("out.csv").read_text().splitlines()[1].startswith("2,'=1+1,")


def test_compare(run):
    command = "compare PROBLEMS/overlapping.toml --backend native,clarabel --backend osqp"
    runs = run(f"{command} --json --plot plot.png")["runs"]
    assert {row["formulation"] for row in runs} == {"soft_margin", "dual"}
    assert [row["objective"] for row in runs] == pytest.approx([3.0625] * 6)
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert "3 of 6 runs certified" in run(f"{command} -f hard -f soft -C 2")[0]


def test_path(run):
    found = run("path line.csv --ignore id --drop-missing -C 10,0.01 -C inf --json")
    assert found["Cs"] == [10, 0.01, None]
    assert [each["coef"][0] for each in found["solutions"]] == pytest.approx([1, 0.07, 1])
    assert "certified solutions" in run("path PROBLEMS/separable.toml --plot plot.pdf")[0]
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")


def test_backends_and_version(run):
    assert run("backends --json")["backends"][0]["name"] == "native"
    assert "clarabel" in run("backends")[0]
    assert run("--version")[0].startswith("maxmargin 0.")


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("solve absent.csv", 2, "Cannot read absent.csv"),
        ("solve .", 2, "not a folder of Parquet files"),
        ("solve line.csv", 2, "line 4: 'x'"),
        ("solve text.csv -C 0", 2, "positive"),
        ("solve text.csv -C many", 2, "-C"),
        ("solve text.csv -f hard -C 2", 2, "has no C"),
        ("solve text.csv -f soft --kernel rbf", 2, "--formulation dual"),
        ("solve text.csv -f hard --class-weight balanced", 2, "allows none"),
        ("solve text.csv --gamma 2", 2, "--gamma needs --kernel"),
        ("solve text.csv --class-weight maybe=2", 2, "classes are"),
        ("solve text.csv --backend gurobi", 2, "The choices are"),
        ("solve PROBLEMS/xor.toml --label 1", 2, "for data files"),
        ("solve PROBLEMS/overlapping.toml -f hard", 1, "hulls overlap"),
        ("solve text.csv --ignore colour -f hard", 1, "lines 3, 4."),
        ("path text.csv -f hard", 2, "no C to vary"),
        ("predict text.csv text.csv", 2, "not a maxmargin model"),
    ],
)
def test_errors_are_a_few_plain_lines(run, command, code, message):
    out, err = run(command, code)
    assert message in err
    assert not out
    assert len(err.splitlines()) <= 5


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve text.csv --save ./text.csv", "overwrite the input"),
        ("solve text.csv --save link", "overwrite the input"),
        ("solve mine.toml --save text.csv", "overwrite the input"),
        ("predict line.csv text.csv -o text.csv", "overwrite the input"),
        ("solve text.csv --save a.png --plot a.png", "the same file"),
        ("solve text.csv --save nowhere/model", "does not exist"),
        ("solve text.csv --save .", "folder"),
        ("solve text.csv --plot plot.doc", "cannot write .doc"),
    ],
)
def test_bad_outputs_are_found_before_solving(run, monkeypatch, command, message):
    monkeypatch.setattr(mm, "solve", pytest.fail)
    os.link("text.csv", "link")
    assert message in run(command, 2, **{"mine.toml": "[data]\nfile = 'text.csv'"})[1]
    assert Path("text.csv").read_text() == TEXT


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(mm, "solve", interrupt)
    assert run("solve text.csv --save model", 130) == ("", "")
    assert not Path("model").exists()


def test_a_small_solve_starts_without_the_heavy_libraries(run):
    command = [sys.executable, "-X", "importtime", "-m", "maxmargin_cvx", "solve", "text.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"cvxpy", "matplotlib", "numba", "sklearn"}
    assert "β₀" in done.stdout
