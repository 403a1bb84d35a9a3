"""Every Python and shell example in the documentation runs as printed.

A page's blocks run in order in an empty folder that holds a copy of `problems/`, and its Python
blocks share their variables. A block that cannot run here, such as an installation or a
benchmark, says why in a comment on the line above its fence, which readers do not see:

    <!-- not run: installs the package -->
"""

import inspect
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from matplotlib import pyplot

import maxmargin_cvx as mm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "problems" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^(<!-- not run: [^\n]+ -->\n+)?```(\w*)\n(.*?)^```")
SHELLS = ("sh", "bash", "shell")
NO_CODE = ("text", "json", "toml", "math", "mermaid")
NEEDS_THE_MARK = re.compile(r"\b(pip|git|make|pytest|jupyter|benchmarks)\b")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_of(page):
    return [(language, code) for mark, language, code in BLOCK.findall(text_of(page)) if not mark]


def run_shell(code):
    if os.name != "posix":
        pytest.skip("the examples are for a POSIX shell")
    assert not NEEDS_THE_MARK.search(code), f"Mark this block as not run:\n{code}"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", code], env=os.environ | {"PATH": path}, capture_output=True, timeout=300
    )
    assert done.returncode == 0, f"{code}\n{done.stderr.decode()}"


@each_page
def test_its_examples_run(page, tmp_path, monkeypatch):
    assert len(re.findall(r"(?m)^\s*```", text_of(page))) == 2 * len(BLOCK.findall(text_of(page)))
    shutil.copytree(ROOT / "problems", tmp_path / "problems")
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "__main__"}
    for language, code in blocks_of(page):
        if language == "python":
            exec(compile(code, f"<example in {page.name}>", "exec"), variables)
        elif language in SHELLS:
            run_shell(code)
        else:
            assert language in NO_CODE, f"Name this block's language:\n{code}"
    pyplot.close("all")


def test_the_printed_summary_is_what_the_example_prints(capsys):
    (_, code), (_, printed) = blocks_of("docs/notebook.md")[:2]
    exec(code, {})
    # Rounding errors and times vary, and so may α, since some of these rows are repeated.
    varying = re.compile(r".*(support vectors|certificate|backend).*\n")
    assert varying.sub("", capsys.readouterr().out) == varying.sub("", printed)


def test_the_example_of_a_problem_file_has_the_answer_it_states(tmp_path):
    (tmp_path / "a.toml").write_text(dict(blocks_of("problems/README.md"))["toml"], "utf-8")
    assert mm.solve(mm.read_problem(tmp_path / "a.toml")).objective == pytest.approx(0.5)


def members(kind):
    names = {*dir(kind), *(field.name for field in fields(kind)), *inspect.get_annotations(kind)}
    return {name for name in names if not name.startswith("_")}


@pytest.mark.parametrize(
    ("prefix", "names"),
    [
        ("mm", mm.__all__),
        ("mm.plots", mm.plots.__all__),
        ("problem", members(mm.Problem)),
        ("solution", members(mm.Solution)),
    ],
    ids=["mm", "plots", "Problem", "Solution"],
)
def test_the_reference_has_every_public_name_and_no_other(prefix, names):
    listed = re.findall(rf"`@?{re.escape(prefix)}\.(\w+)", text_of("docs/reference.md"))
    assert set(listed) == set(names)


def test_the_references_signatures_are_the_codes():
    owners = {"mm": mm, "mm.plots": mm.plots, "problem": mm.Problem, "solution": mm.Solution}
    calls = re.findall(r"(?m)^\| `([\w.]+)\.(\w+)\((.*?)\)`", text_of("docs/reference.md"))
    assert calls
    for owner, name, listed in calls:
        if "…" not in listed:
            parameters = inspect.signature(getattr(owners[owner], name)).parameters
            expected = [parameter for parameter in parameters if parameter != "self"]
            assert re.findall(r"(?:^|, )\**(\w+)", listed) == expected, name
