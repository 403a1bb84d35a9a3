"""Users' text stays text, files run no code, and threads and interruptions do no harm."""

import csv
import io
import os
import random
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import maxmargin_cvx as mm
from maxmargin_cvx.backends.table import installed_backends
from maxmargin_cvx.cli import main

ODD = "=1+1<b>$x$[red]\x1b[2J"
SHOWN = r"=1+1<b>$x$[red]\x1b[2J"
X = pd.DataFrame({ODD: [0, 1, 3, 4], "other": [0, 1, 0, 2]}, index=[ODD + k for k in "abcd"])
Y = [ODD, ODD, "plain", "plain"]


@pytest.fixture(scope="module")
def results():
    problem = mm.soft_margin(X, Y, C=10)
    solution = mm.solve(problem)
    return {
        "problem": problem,
        "solution": solution,
        "nearest points": solution.nearest_points(),
        "influence": solution.influence(),
        "perceptron": mm.perceptron(X, Y),
        "path": mm.path(problem, [1, 10]),
        "comparison": mm.compare({ODD: problem, "other": problem}, ["native"]),
    }


def check_html(markup):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.handle_data = texts.append
    parser.feed(markup)
    parser.close()
    assert "b" not in tags
    assert SHOWN in "".join(texts)
    # Jupyter typesets what lies between two dollar signs of one piece of text.
    assert all(text.count("$") < 2 for text in texts)


@pytest.mark.parametrize(
    "name", ["solution", "nearest points", "influence", "perceptron", "comparison"]
)
def test_text_in_html_and_in_a_terminal(results, name):
    check_html(results[name]._repr_html_())
    assert SHOWN in str(results[name])
    assert "\x1b" not in str(results[name])


def test_text_in_the_explorer():
    explorer = mm.explore(X, Y)
    check_html(explorer.summary.value)
    check_html(explorer.multipliers.value)


@pytest.mark.parametrize(
    ("draw", "name"),
    [
        (mm.plots.boundary, "solution"),
        (mm.plots.multipliers, "solution"),
        (mm.plots.hulls, "problem"),
        (mm.plots.perceptron, "perceptron"),
        (mm.plots.coefficient_path, "path"),
        (mm.plots.multiplier_path, "path"),
        (lambda comparison, ax: comparison.plot(ax), "comparison"),
    ],
)
def test_text_in_plots(results, draw, name):
    figure, picture = Figure(), io.StringIO()
    draw(results[name], figure.subplots())
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, format="svg")
    # Mathtext would lose the dollar signs, and a raw escape code is not even XML.
    assert SHOWN in "".join(ElementTree.fromstring(picture.getvalue()).itertext())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X.assign(label=Y).to_csv("rows.csv", index=False)

    def run(*arguments):
        with pytest.raises(SystemExit):
            main(arguments)
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    "command",
    [
        ["solve", "rows.csv"],
        ["path", "rows.csv", "-C", "1"],
        ["compare", "rows.csv", "--backend", "native"],
        ["solve", "rows.csv", "--positive", "absent"],
        ["solve", "rows.csv", "--label", "absent"],
        ["solve", "rows.csv", "--backend", ODD],
        ["solve", ODD],
        ["solve", "rows.csv", ODD],
    ],
)
def test_text_on_the_command_line(run, command):
    printed = run(*command)
    assert SHOWN in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        (ODD, "'" + SHOWN),
        ("+A1", "'+A1"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1+1", r"\t=1+1"),
        ('a,"b"\n=1+1', r'a,"b"\n=1+1'),
        ("-1", "-1"),
    ],
)
def test_text_in_exported_csv(run, label, cell):
    mm.solve(mm.hard_margin(X, [label, label, "plain", "plain"])).save("model")
    run("predict", "model", "rows.csv", "--output", "out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:
        assert [row["prediction"] for row in csv.DictReader(file)] == [cell, cell, "plain", "plain"]


CODE = "__import__('pathlib').Path('ran').touch()"
ROWS = "[data]\nX = [[0], [1]]\ny = [0, 1]\n"


@pytest.mark.parametrize(
    "text",
    [
        f'formulation = "{CODE}"\n{ROWS}',
        f'formulation = "mine.py"\n{ROWS}',
        f'formulation = "dual"\n[parameters]\nkernel = "{CODE}"\n{ROWS}',
        f'formulation = "dual"\n[parameters]\nkernel = "mine.kernel"\n{ROWS}',
        f'[parameters]\nC = "{CODE}"\n{ROWS}',
        f'[data]\nX = [["{CODE}"], [1]]\ny = [0, 1]\n',
        '[data]\nsklearn = "files"\n',
        '[data]\nfile = "mine.py"\n',
        '[data]\nfile = "rows.pkl"\n',
        CODE,
    ],
)
def test_a_problem_file_runs_no_code(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "rows.pkl").write_text(f"cbuiltins\neval\n(V{CODE}\ntR.")
    (tmp_path / "problem.toml").write_text(text)
    with pytest.raises(mm.DataError):
        mm.solve(mm.read_problem("problem.toml"))
    assert not (tmp_path / "ran").exists()


def jobs():
    """Problems for each of the engine's methods and for each backend."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 40))
    y = X[:, 0] + rng.normal(size=len(X)) > 0
    wide = sparse.random_array((3000, 5000), density=0.004, format="csr", rng=rng)
    small = mm.soft_margin(X[:60, :3], y[:60])
    return [
        (mm.soft_margin(X, y), "native"),
        (mm.soft_margin(wide, y[:3000]), "native"),
        (mm.dual(X[:2000, :4], y[:2000], kernel="rbf"), "native"),
        (mm.dual(X[:60, :3], y[:60], kernel="rbf"), "clarabel"),
        (small.subject_to(lambda v: [v.beta >= 0]), "auto"),
        *((small, backend) for backend in installed_backends()),
    ]


def global_state():
    return {
        "threads": {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()},
        "warnings": (list(warnings.filters), warnings.showwarning),
        "floating point": np.geterr(),
        "NumPy's seed": repr(np.random.get_state()),  # noqa: NPY002
        "Python's seed": random.getstate(),
        "streams": (sys.stdout, sys.stderr),
        "Ctrl-C": signal.getsignal(signal.SIGINT),
        "environment": dict(os.environ),
    }


def test_solves_in_several_threads_disturb_neither_each_other_nor_global_state(capfd):
    alone = [mm.solve(problem, backend) for problem, backend in jobs()]
    # Each new problem is solved by two threads at once, which share whatever it prepares.
    twice = [job for job in jobs() for _ in range(2)]
    start = threading.Barrier(len(twice))

    def solve(job):
        errors = np.geterr()
        start.wait()
        solution = mm.solve(*job, progress=False)
        assert np.geterr() == errors
        return solution

    capfd.readouterr()
    # A count that is neither 1 nor the default shows whether it is put back.
    with threadpool_limits(3, user_api="blas"), ThreadPoolExecutor(len(twice)) as pool:
        before = global_state()
        together = list(pool.map(solve, twice))
        assert global_state() == before
    assert capfd.readouterr() == ("", "")
    for position, solution in enumerate(together):
        expected = alone[position // 2]
        assert solution.support.tolist() == expected.support.tolist()
        assert solution.functional_margins == pytest.approx(expected.functional_margins, abs=1e-6)


def test_a_failed_solve_leaves_global_state_too():
    problem, backend = jobs()[0]
    overlapping = mm.hard_margin([[0], [1], [2]], [0, 1, 0])
    mm.solve(overlapping.restate("soft_margin"), "osqp")
    mm.solve(problem, backend)
    with threadpool_limits(3, user_api="blas"):
        before = global_state()
        with pytest.raises(mm.SolveError):
            mm.solve(problem, backend, time_limit=1e-6)
        for name in "native", "osqp":
            with pytest.raises(mm.NotSeparableError):
                mm.solve(overlapping, name)
        assert global_state() == before


def test_the_first_solves_of_a_process_may_be_in_threads():
    """That is when the solvers' libraries are imported, by several threads at once."""
    code = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import maxmargin_cvx as mm

X = np.random.default_rng(0).normal(size=(20_000, 3))
y = X[:, 0] + X[:, 1] ** 2 > 1
jobs = [
    lambda: mm.solve(mm.soft_margin(X, y)),
    lambda: mm.solve(mm.dual(X[:2000], y[:2000], kernel="rbf")),
    lambda: mm.SVC().fit(X[:50], y[:50]),
    lambda: mm.solve(mm.soft_margin(X[:50], y[:50])),
    lambda: mm.solve(mm.dual(X[:50], y[:50]), "osqp"),
    lambda: mm.solve(mm.soft_margin(X[:50], y[:50]), "clarabel"),
]
with ThreadPoolExecutor(len(jobs)) as pool:
    list(pool.map(lambda job: job(), jobs))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("step", ["np.save", "os.fsync", "os.replace"])
def test_a_process_that_dies_while_saving_leaves_the_old_file(tmp_path, results, step):
    path = tmp_path / "model"
    results["solution"].save(path)
    before = path.read_bytes()
    code = f"""
import os, numpy as np, maxmargin_cvx as mm
solution = mm.solve(mm.soft_margin([[0], [1]], [0, 1]))
{step} = lambda *arguments, **options: os._exit(9)
solution.save("model")
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        ["solve", "rows.csv", "--save"],
        ["solve", "rows.csv", "--plot"],
        ["predict", "model", "rows.csv", "--output"],
    ],
)
def test_a_full_disk_leaves_the_old_file(run, tmp_path, monkeypatch, command):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    run("solve", "rows.csv", "--save", "model")
    (tmp_path / "old.png").write_text("whole")
    monkeypatch.setattr(os, "fsync", fail)
    assert "Cannot write old.png: No space left" in run(*command, "old.png")
    assert (tmp_path / "old.png").read_text() == "whole"
    assert sorted(os.listdir()) == ["model", "old.png", "rows.csv"]
