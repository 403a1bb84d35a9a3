PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint notebooks benchmark

demo: .venv/installed
	$(BIN)/maxmargin solve problems/breast_cancer.toml

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: .venv/installed-notebook
	$(BIN)/jupyter lab notebooks

# DATA is a folder of .npz files. Without it, only simulated data is timed.
benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed
