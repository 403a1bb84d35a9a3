"""A fitted model's predictions for the rows of a data file."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Indices, Labels, Matrix, Vector
from ..classifier import Classifier, Source
from ..errors import DataError
from .formats import read_table
from .formats.libsvm import LABEL, SparseRows
from .labels import label_values, position_of
from .matching import aligned, encode, has_names, holds_classes, model_features
from .reader import Columns, find_all, several
from .spelling import is_number
from .table import Layout, Table, listed


@dataclass(frozen=True, eq=False)
class Predictions:
    """Row i gets the label `classes[sides[i]]`. `labelled` counts the rows that came with one."""

    classes: Labels
    sides: Indices
    scores: Vector
    rows: Indices
    lines: Indices | None
    labelled: int
    correct: int
    notes: tuple[str, ...]

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.labelled if self.labelled else None


def predict_file(
    model: Classifier,
    path: Path,
    layout: Layout,
    label: str | None = None,
    ignore: Columns = (),
    drop_missing: bool = False,
) -> Predictions:
    categories = (getattr(name, "category", None) or "" for name in model.feature_names or ())
    content = read_table(path, replace(layout, keep_text=any(map(is_number, categories))))
    source = model.source or Source()
    label_name: str | None
    if isinstance(content, SparseRows):
        labels, label_name = content.labels, LABEL
        model, matrix = _sparse_features(model, content.without(several(ignore)))
        rows = np.arange(labels.n)
    else:
        labels, label_name = content, _label_column(content, model, label)
        aside = {label_name, *find_all(content, ignore)}
        kept = {name: column for name, column in content.columns.items() if name not in aside}
        # What the user sets aside is gone from the file, as far as positions go.
        has_label, has_ignored = (False if label else None), (False if several(ignore) else None)
        table = aligned(replace(content, columns=kept), model, has_label, has_ignored)
        matrix, rows = encode(table, model, drop_missing)
        if label_name is None and source.label is not None:
            labels, label_name = table, table.match(source.label)
    scores = model.decision_function(matrix)
    sides = (scores > 0).astype(np.intp)
    truth = np.full(len(rows), -1)
    if label_name is not None:
        truth = _true_sides(labels, label_name, model)[rows]
    lines = None if labels.lines is None else labels.lines[rows]
    counts = int((truth >= 0).sum()), int((truth == sides).sum())
    return Predictions(model.classes, sides, scores, rows, lines, *counts, tuple(labels.notes))


def _label_column(table: Table, model: Classifier, label: str | None) -> str | None:
    """The column named; or, if the model knows no layout, a spare last one that holds classes."""
    if label is not None:
        return table.find(label)
    names = [name for name in table.columns if name not in table.row_names]
    inputs = {feature.column for feature in model_features(model)}
    if (model.source and model.source.label) or len(names) != len(inputs) + 1:
        return None
    if has_names(model) and any(table.match(name) == names[-1] for name in inputs):
        return None
    return names[-1] if holds_classes(table, names[-1], model) else None


def _true_sides(table: Table, name: str, model: Classifier) -> Indices:
    """0 or 1 for each row's own label, and −1 where it has none that the model knows."""
    try:
        column = label_values(table, name)
    except DataError as error:
        warnings.warn(f"No accuracy is given. {error}", stacklevel=2)
        return np.full(table.n, -1)
    classes = model.classes.tolist()
    if model.source and (positive := model.source.positive):
        sides = [int(position_of(value, positive) is not None) for value in column.values]
        return np.array([*sides, -1])[column.codes]
    found = [position_of(value, classes) for value in column.values]
    if unknown := [v for v, side in zip(column.values, found, strict=True) if side is None]:
        # A single unknown label is a placeholder, as LIBSVM files of new rows must have.
        if len(column.values) > 1:
            warnings.warn(
                f"No accuracy is given: column {name!r} holds {listed(map(repr, unknown), 5)}, "
                f"but the model's classes are {classes}.",
                stacklevel=2,
            )
        return np.full(table.n, -1)
    return np.array([*found, -1])[column.codes]


def _sparse_features(model: Classifier, content: SparseRows) -> tuple[Classifier, Matrix]:
    """A feature that either side never mentions is 0 there."""
    from scipy.sparse import csr_array

    features = model_features(model) if model.feature_names else []
    if any(feature != feature.column for feature in features):
        raise DataError("The model makes its features from a table, and cannot take LIBSVM rows.")
    first = model.source.first_index if model.source else None
    if first is None:
        first = content.first_index
    elif content.first_index < first:
        raise DataError(
            f"{content.labels.origin} numbers its features from 0, "
            "but the model's training file numbered them from 1."
        )
    matrix = content.matrix(first, at_least=model.n_features)
    if (width := matrix.shape[1]) == model.n_features:
        return model, matrix
    warnings.warn(
        f"The file has {width:,} features and the model {model.n_features:,}. "
        "The others count as having been 0 in training.",
        stacklevel=2,
    )
    if model.support_vectors is None:
        return model, matrix[:, : model.n_features]
    # The extra features still add to a row's distance from each support vector.
    vectors = csr_array(model.support_vectors, copy=True)
    vectors.resize(vectors.shape[0], width)
    wider = replace(model, feature_names=None, n_features=width, support_vectors=vectors)
    return wider, csr_array(matrix)
