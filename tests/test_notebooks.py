"""The notebooks run, and their stored outputs are fit to show."""

import json
import re
import runpy
from itertools import groupby
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def kinds(notebook):
    """Printed text may arrive in any number of pieces, so a run of one kind counts once."""
    listed = (output.get("name") or sorted(output.data) for output in outputs(notebook))
    return [kind for kind, _ in groupby(listed)]


@each_notebook
def test_it_runs_and_gives_the_kinds_of_output_that_are_stored(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    fresh = runpy.run_path(ROOT / "notebooks" / "refresh.py")["executed"](path)
    assert kinds(fresh) == kinds(nbformat.read(path, as_version=4))


@each_notebook
def test_stored_outputs_have_a_picture_and_no_warning_or_path(path):
    stored = outputs(nbformat.read(path, as_version=4))
    pictures = [output.get("data", {}).pop("image/png", None) for output in stored]
    assert any(pictures)
    assert not re.search(r"stderr|Warning|site-packages|/tmp/|/home/", json.dumps(stored))


def test_the_manual_lists_every_notebook():
    manual = (ROOT / "docs" / "notebook.md").read_text(encoding="utf-8")
    assert re.findall(r"\(\.\./notebooks/(.*?\.ipynb)\)", manual) == [p.name for p in NOTEBOOKS]
