"""Rows with two labels, as a matrix and a sign per row."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Labels, Matrix, Vector, is_lazy
from ..errors import DataError
from .features import Features
from .labels import Targets


@dataclass(frozen=True, eq=False)
class Dataset:
    """`classes[0]` has the sign −1 and `classes[1]` the sign +1. `X` may be the user's memory."""

    X: Matrix
    signs: Vector
    classes: Labels
    feature_names: tuple[Hashable, ...] | None = None
    index: Any = None

    @classmethod
    def of(cls, X: Any, y: Any) -> Dataset:
        if is_lazy(X):
            from ..distributed.dataset import partitioned_dataset

            return partitioned_dataset(X, y)
        features = Features.of(X)
        targets = Targets.of(y, features.matrix.shape[0])
        require_two_classes(targets.classes)
        signs = np.multiply(targets.codes, 2, dtype=np.float64)
        signs -= 1
        return cls(features.matrix, signs, targets.classes, features.names, features.index)

    @property
    def n(self) -> int:
        return int(self.X.shape[0])

    @property
    def d(self) -> int:
        return int(self.X.shape[1])

    @property
    def is_partitioned(self) -> bool:
        """Whether Dask holds the rows. `X` is then a `BlockMatrix`, and `signs` a Dask array."""
        return is_lazy(self.signs)

    @property
    def positive(self) -> int:
        """The number of rows of class +1."""
        return int(self.X.positive if self.is_partitioned else np.count_nonzero(self.signs > 0))

    def require_in_memory(self, job: str) -> None:
        if self.is_partitioned:
            raise DataError(
                f"{job} needs the rows in memory, and Dask holds these. On Dask, the native "
                "backend solves the built-in linear formulations. For anything else, pass "
                "X.compute(), or a sample of the rows."
            )


def require_two_classes(classes: Labels, at_least: bool = False) -> None:
    if len(classes) == 1:
        raise DataError(f"y has only one class, {classes.tolist()[0]!r}; two classes are needed.")
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:6].tolist())) + (", …" if len(classes) > 6 else "")
        raise DataError(
            f"y has {'at least ' * at_least}{len(classes)} classes ({shown}); "
            "exactly two are needed. Set one class against the rest, or use SVC for several."
        )
