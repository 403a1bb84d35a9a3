"""Labelled rows as they were read, ready to become a problem."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Indices, Labels, Mask, Matrix
from ..classifier import Feature, Source
from ..errors import DataError
from ..formulations import BUILDERS, Problem

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Examples:
    """`classes[1]` is the class +1, and `is_positive` marks its rows.

    `rows` counts the file's data rows from 0, dropped ones included. `lines` holds each row's
    number as an editor or a spreadsheet shows it, where the file has such numbers.
    """

    matrix: Matrix = field(repr=False)
    is_positive: Mask = field(repr=False)
    classes: Labels
    features: tuple[Feature, ...] | None = field(repr=False)
    rows: Indices = field(repr=False)
    lines: Indices | None = field(default=None, repr=False)
    source: Source = field(default=Source(), repr=False)
    notes: tuple[str, ...] = ()

    @property
    def index(self) -> Indices:
        return self.rows if self.lines is None else self.lines

    @property
    def X(self) -> pd.DataFrame | Matrix:
        """A data frame indexed by line, or the bare matrix if it is sparse or has no names."""
        if self.features is None or not isinstance(self.matrix, np.ndarray):
            return self.matrix
        import pandas as pd

        names = pd.Index(self.features, dtype=object)
        return pd.DataFrame(self.matrix, index=self.index, columns=names, copy=False)

    @property
    def y(self) -> Labels:
        """The labels; or True and False, if the class +1 is not the later in sorted order."""
        if self.classes[0] < self.classes[1]:
            return self.classes[self.is_positive.astype(np.intp)]
        return self.is_positive

    def problem(self, formulation: str = "soft_margin", **parameters: Any) -> Problem:
        """These rows in a built-in formulation, under the file's own labels, names and lines."""
        name = formulation_name(formulation)
        require_parameters(name, parameters)
        if isinstance(weights := parameters.get("class_weight"), dict):
            parameters["class_weight"] = {self._side(k): v for k, v in weights.items()}
        problem: Problem = BUILDERS[name](self.matrix, self.is_positive, **parameters)
        data = replace(
            problem.data, classes=self.classes, feature_names=self.features, index=self.index
        )
        return replace(problem, data=data)

    def standardised(self) -> Examples:
        """Every numeric column at mean 0 and deviation 1. A model remembers the change."""
        if self.features is None or not isinstance(self.matrix, np.ndarray):
            raise DataError("Only a dense table with columns can be standardised.")
        numeric = np.array([feature.category is None for feature in self.features])
        varies = numeric & (np.ptp(self.matrix, axis=0) > 0)
        centre = np.where(varies, self.matrix.mean(axis=0), self.matrix[0] * numeric)
        scale = np.where(varies, self.matrix.std(axis=0), 1.0)
        features = tuple(
            Feature(old.column, old.category, old.centre + old.scale * mean, old.scale * deviation)
            for old, mean, deviation in zip(
                self.features, centre.tolist(), scale.tolist(), strict=True
            )
        )
        notes = (*self.notes, "Numeric columns are standardised: z(x) = (x − mean) / deviation.")
        return replace(self, matrix=(self.matrix - centre) / scale, features=features, notes=notes)

    def _side(self, label: Any) -> bool:
        from .labels import position_of

        classes = self.classes.tolist()
        if (side := position_of(label, classes)) is None:
            raise DataError(f"The class weights name {label!r}, but the classes are {classes}.")
        return bool(side)


def formulation_name(given: str) -> str:
    """A builder's name, from spellings such as "soft" and "hard-margin"."""
    name = given.strip().lower().replace("-", "_")
    for candidate in (name, f"{name}_margin"):
        if candidate in BUILDERS:
            return candidate
    raise DataError(f"Unknown formulation {given!r}. The choices are: {', '.join(BUILDERS)}.")


def require_parameters(formulation: str, given: Iterable[str]) -> None:
    accepted = parameters_of(formulation)
    if unknown := [name for name in given if name not in accepted]:
        raise DataError(f"{formulation} takes no {unknown[0]}. It takes: {', '.join(accepted)}.")


def parameters_of(formulation: str) -> list[str]:
    """What the builder takes besides X and y."""
    return list(inspect.signature(BUILDERS[formulation]).parameters)[2:]
