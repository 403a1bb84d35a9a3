"""A data file as labelled rows to learn from."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Source
from ..errors import DataError
from .encoding import assemble, complete_rows, features_of, take, training_values
from .examples import Examples
from .formats import read_table
from .formats.libsvm import LABEL, SparseRows
from .labels import label_values, two_classes
from .table import Layout, Table, listed

Columns = str | int | Iterable[str | int]


def read_data(
    path: str | PathLike[str],
    *,
    label: str | int | None = None,
    positive: Any = (),
    ignore: Columns = (),
    drop_missing: bool = False,
    categorical: Columns = (),
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Examples:
    """Read a CSV-like, LIBSVM, ARFF, Parquet or Excel file, as `maxmargin solve` does.

    The arguments are that command's options. A column is given by name or by position, counted
    from 1. The result has `X` and `y`, and `problem(...)` states a formulation on them.
    """
    layout = Layout(header, separator, decimal, encoding, sheet, bool(several(categorical)))
    content = read_table(Path(path), layout)
    names: list[str]
    if isinstance(content, SparseRows):
        if label is not None or several(categorical):
            raise DataError(
                f"{path} is in LIBSVM format, where the label comes first and every feature is a "
                "number. Leave out --label and --categorical."
            )
        table, label_name, names, as_text = content.labels, LABEL, [], []
    else:
        table = content
        label_name, names = column_roles(table, label, find_all(table, ignore))
        as_text = find_all(table, categorical)

    labels = label_values(table, label_name, label_name in as_text)
    parsed = training_values(table, names, as_text)
    rows = complete_rows(table, {**parsed, label_name: labels}, drop_missing)
    labels = labels.take(rows)
    classes, is_positive, against_rest = two_classes(
        labels,
        several(positive),
        f"The label column {label_name!r} of {table.origin}",
        lambda row: table.place(int(rows[row])),
    )
    if against_rest:
        rest = [value for value in sorted(labels.values) if str(value) not in against_rest]
        table.notes.append(f"Class −1 is every other value: {listed(map(repr, rest))}.")
    if isinstance(content, SparseRows):
        features, first = None, content.first_index
        matrix = content.without(several(ignore)).matrix(first)[rows]
        source = Source(label=LABEL, positive=against_rest, first_index=first)
    else:
        columns = take(parsed, rows, table.n)
        features = features_of(columns)
        matrix = assemble(features, columns, len(rows))
        in_file = tuple(name for name in table.columns if name not in table.row_names)
        source = Source(in_file, label_name, table.has_header, against_rest)
        if text := [name for name in names if not isinstance(columns[name], np.ndarray)]:
            table.notes.append(f"One-hot encoded: {listed(map(repr, text))}.")
    lines = None if table.lines is None else table.lines[rows]
    return Examples(matrix, is_positive, classes, features, rows, lines, source, tuple(table.notes))


def several(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def find_all(table: Table, given: Columns) -> list[str]:
    """The columns named, where "a,b" stands for both unless it is itself a column's name."""
    names = []
    for item in several(given):
        is_list = isinstance(item, str) and table.match(item) is None
        names += [table.find(part) for part in (item.split(",") if is_list else [item])]
    return names


def column_roles(
    table: Table, label: str | int | None, ignored: list[str]
) -> tuple[str, list[str]]:
    """The label column and the feature columns."""
    label_name = None if label is None else table.find(label)
    if label_name in ignored:
        raise DataError(f"Column {label_name!r} cannot be both the label and ignored.")
    row_names = table.row_names - {label_name}
    names = [name for name in table.columns if name not in ignored and name not in row_names]
    if len(names) < 2:
        advice = " If it has more, name the separator with --separator." * (len(table.columns) == 1)
        raise DataError(
            f"{table.origin} needs a label column and at least one feature, but the columns to "
            f"use are: {listed(map(repr, names)) or 'none'}.{advice}"
        )
    if row_names:
        table.notes.append(f"Row names, and so no feature: {listed(map(repr, sorted(row_names)))}.")
    label_name = names[-1] if label_name is None else label_name
    return label_name, [name for name in names if name != label_name]
