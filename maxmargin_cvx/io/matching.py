"""A new table's columns, matched to those that a model was fitted on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..arrays import Indices, Matrix
from ..classifier import Classifier, Feature, Source
from ..errors import DataError
from . import cells
from .encoding import Values, assemble, complete_rows, feature_numbers, slots_of, take
from .formats.columnar import from_frame
from .labels import label_values, position_of
from .spelling import MISSING
from .table import Table, listed


def aligned(
    table: Table, model: Classifier, has_label: bool | None = None, has_ignored: bool | None = None
) -> Table:
    """The table under the model's column names: by position, where either side has no names.

    The table may lack the training file's label, the columns that training ignored, or both.
    `has_label` and `has_ignored` are False where it is known to.
    """
    source = model.source or Source(has_header=has_names(model))
    inputs = list(slots_of(model_features(model)))
    if table.has_header and (source.has_header or set(inputs) <= set(table.columns)):
        return table
    given = [name for name in table.columns if name not in table.row_names]
    needed = {*inputs, source.label}
    unlabelled = [name for name in source.columns if name != source.label]
    labelled = [name for name in source.columns if name in needed]
    layouts = [inputs, list(source.columns), unlabelled, labelled]
    fitting = [names for names in layouts if len(names) == len(given)]
    if not fitting:
        widths = " or ".join(map(str, sorted({len(names) for names in layouts} - {0})))
        unnamed = "the model's training data" if table.has_header else "it"
        raise DataError(
            f"{table.origin} has {len(given)} columns, but the model takes {widths}. They are "
            f"matched by position, since {unnamed} has no column names.\n"
            "Set others aside with --label and --ignore."
        )
    names = fitting[0]
    if fitting == [unlabelled, labelled] and unlabelled != labelled and has_label is None:
        position = labelled.index(str(source.label))
        if has_ignored is False:
            names = labelled
        elif source.positive or holds_classes(table, given[position], model):
            spare = next(k for k, name in enumerate(unlabelled) if name not in needed)
            raise DataError(
                f"{table.origin} has one column fewer than the training file. If column "
                f"{position + 1} is the label, give --label {position + 1}; if there is no label, "
                f"give --ignore {spare + 1}."
            )
    pairs = zip(names, given, strict=True)
    return replace(table, columns={new: table.columns[old] for new, old in pairs})


def holds_classes(table: Table, name: str, model: Classifier) -> bool:
    try:
        values = label_values(table, name).values
    except DataError:
        return False
    classes = model.classes.tolist()
    return all(position_of(value, classes) is not None for value in values)


def encode(table: Table, model: Classifier, drop_missing: bool = False) -> tuple[Matrix, Indices]:
    """The features that a model takes, from a table that `aligned` returned; and their rows."""
    features = model_features(model)
    columns: dict[str, Values] = {}
    absent = []
    for name, slots in slots_of(features).items():
        if (found := table.match(name)) is None:
            absent.append(name)
        elif None in slots:
            values = feature_numbers(table, found, or_text=False)
            assert values is not None
            columns[name] = values
        else:
            # A category of the model, such as "NA" from an ARFF file, is no missing value.
            spelled = any(str(category).lower() in MISSING for category in slots)
            declared = replace(table, nominal=frozenset([found] * spelled))
            columns[name] = cells.spellings(declared, found)
    if absent:
        raise DataError(
            f"{table.origin} lacks the columns {listed(map(repr, absent))}, which the model was "
            f"fitted on. It has {listed(map(repr, table.columns))}."
        )
    rows = complete_rows(table, columns, drop_missing)
    return assemble(features, take(columns, rows, table.n), len(rows)), rows


def encode_frame(frame: Any, model: Classifier) -> Matrix:
    """The features that a model takes, from a frame with the columns of its training file."""
    return encode(aligned(from_frame(frame), model), model)[0]


def has_names(model: Classifier) -> bool:
    """Whether the model's columns have names, and not merely pandas' numbering."""
    return model.feature_names not in (None, tuple(range(model.n_features)))


def model_features(model: Classifier) -> list[Feature]:
    names: Iterable[Any] = model.feature_names or ()
    if not has_names(model):
        names = (f"column {position + 1}" for position in range(model.n_features))
    features = [name if isinstance(name, Feature) else Feature(str(name)) for name in names]
    if len(set(features)) < len(features):
        raise DataError("The model has two columns of one name, so a file cannot be matched to it.")
    return features
