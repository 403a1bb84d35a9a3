"""Problem files: data, a formulation and a known answer in TOML. Reading one runs no code."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Feature, Source
from ..data import Dataset
from ..errors import DataError
from ..formulations import Problem
from .examples import Examples, formulation_name, require_parameters
from .files import read_text

BUNDLED = ("breast_cancer", "digits", "iris", "wine")

_ENTRY = {"title": str, "formulation": str, "parameters": dict, "data": dict, "answer": dict}
_ANY_DATA = {"standardise": bool, "credit": str}
_DATA: dict[str, dict[str, Any]] = {
    "X": {"X": list, "y": list, "columns": list},
    "sklearn": {"sklearn": str, "classes": list, "columns": list},
    "file": {
        "file": str,
        "label": str | int,
        "positive": str | int | float | list,
        "ignore": str | int | list,
        "categorical": str | int | list,
        "drop_missing": bool,
        "header": int,
        "separator": str,
        "decimal": str,
        "encoding": str,
        "sheet": str,
    },
}


@dataclass(frozen=True, eq=False)
class Entry:
    """A problem file's contents. `data_file` is the file that it takes its rows from, if any."""

    title: str
    examples: Examples
    formulation: str
    parameters: Mapping[str, Any]
    answer: Mapping[str, Any]
    data_file: Path | None

    def problem(self) -> Problem:
        return self.examples.problem(self.formulation, **self.parameters)


def read_problem(path: str | PathLike[str]) -> Problem:
    """The problem that a TOML file describes, such as problems/outlier.toml."""
    return read_entry(path).problem()


def read_entry(path: str | PathLike[str]) -> Entry:
    """A problem file with its title, its data and its known answer."""
    path = Path(path)
    try:
        entry = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"{path} is not valid TOML: {error}.") from error
    _check_keys(entry, _ENTRY, str(path))
    formulation = formulation_name(entry.get("formulation", "soft_margin"))
    parameters = entry.get("parameters", {})
    require_parameters(formulation, parameters)
    if not isinstance(parameters.get("fit_intercept", True), bool):
        raise DataError(f"fit_intercept in {path} must be true or false, without quotes.")
    data = dict(entry.get("data", {}))
    kinds = [kind for kind in _DATA if kind in data]
    if len(kinds) != 1:
        raise DataError(f"{path} needs a [data] table with exactly one of: X and y, sklearn, file.")
    _check_keys(data, _DATA[kinds[0]] | _ANY_DATA, f"[data] of {path}")
    data.pop("credit", None)
    standardise, data_file = data.pop("standardise", False), None
    if "file" in data:
        from .reader import read_data

        data_file = path.parent / data.pop("file")
        examples = read_data(data_file, **data)
    elif "sklearn" in data:
        examples = _bundled(data["sklearn"], data.get("classes"), data.get("columns"))
    else:
        examples = _inline(data["X"], data.get("y"), data.get("columns"))
    return Entry(
        entry.get("title", path.stem),
        examples.standardised() if standardise else examples,
        formulation,
        parameters,
        entry.get("answer", {}),
        data_file,
    )


def _check_keys(table: Mapping[str, Any], kinds: Mapping[str, Any], place: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise DataError(f"Unknown key {key!r} in {place}. The keys are: {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            expected = getattr(kinds[key], "__name__", kinds[key])
            raise DataError(f"{key} in {place} must be of type {expected}, not {value!r}.")


def _inline(X: Any, y: Any, columns: list[Any] | None) -> Examples:
    data = Dataset.of(X, y)
    names = tuple(map(str, columns or (f"x{number + 1}" for number in range(data.d))))
    if len(names) != data.d or len(set(names)) != data.d:
        raise DataError(f"columns must hold {data.d} different names, one for each column of X.")
    source = Source(names, has_header=columns is not None)
    features = tuple(map(Feature, names))
    return Examples(data.X, data.signs > 0, data.classes, features, np.arange(data.n), None, source)


def _bundled(name: str, classes: list[Any] | None, columns: list[Any] | None) -> Examples:
    """Two classes of a dataset that scikit-learn ships. The second of `classes` is +1."""
    if name not in BUNDLED:
        raise DataError(f"Unknown dataset {name!r}. The choices are: {', '.join(BUNDLED)}.")
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    labels, known = bunch.target_names[bunch.target], bunch.target_names.tolist()
    classes = sorted(known) if classes is None else classes
    if len(classes) != 2 or classes[0] == classes[1] or any(c not in known for c in classes):
        raise DataError(f"classes must name two of the classes of {name}: {known}.")
    names = list(map(str, bunch.feature_names))
    columns = columns or names
    if unknown := [column for column in columns if column not in names]:
        raise DataError(f"{name} has no column {unknown[0]!r}. Its columns are {names}.")
    rows = np.flatnonzero(np.isin(labels, classes))
    matrix = bunch.data[rows][:, [names.index(column) for column in columns]]
    features, source = tuple(map(Feature, columns)), Source(tuple(names), has_header=True)
    is_positive = labels[rows] == classes[1]
    return Examples(matrix, is_positive, np.array(classes), features, rows, None, source)
