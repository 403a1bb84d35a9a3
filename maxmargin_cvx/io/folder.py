"""A folder of Parquet files as labelled rows that stay on disk, for Dask to read block by block."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Feature, Source
from ..errors import DataError
from .cells import Categories
from .examples import Examples
from .files import reason
from .formats.columnar import from_frame
from .labels import two_classes
from .reader import Columns, column_roles, find_all, several
from .table import listed

MOST_LABEL_VALUES = 1000


def read_folder(
    path: Path,
    *,
    label: str | int | None = None,
    positive: Any = (),
    ignore: Columns = (),
    standardise: bool = False,
) -> Examples:
    """`matrix` and `is_positive` are Dask collections. Rows count from 0, through the files."""
    import pandas as pd

    frame = _open(path)
    header = replace(from_frame(pd.DataFrame(0, [0], frame.columns)), origin=str(path))
    frame.columns = list(header.columns)
    label_name, names = column_roles(header, label, find_all(header, ignore))
    if other := [name for name in names if not pd.api.types.is_numeric_dtype(frame.dtypes[name])]:
        raise DataError(
            f"In a folder every feature must be a number, and {listed(map(repr, other))} of {path} "
            "is not. Leave it out with --ignore, or encode it first."
        )
    what = f"The label column {label_name!r} of {path}"
    classes, is_positive, against_rest = _two_classes(frame[label_name], several(positive), what)
    matrix, features = frame[names], tuple(map(Feature, names))
    if standardise:
        matrix, features = _standardised(matrix)
    source = Source(tuple(header.columns), label_name, header.has_header, against_rest)
    return Examples(matrix, is_positive, classes, features, None, None, source)  # type: ignore[arg-type]


def _open(path: Path) -> Any:
    try:
        import dask.dataframe as dd
    except ImportError as error:
        raise DataError(
            f'{path} is a folder, which needs Dask: pip install "maxmargin-cvx[dask]".'
        ) from error
    try:
        # Workers may have another working directory.
        frame = dd.read_parquet(path.resolve())
        if len(frame.columns):
            return frame
    except (OSError, ValueError) as error:
        raise DataError(f"{path} is not a folder of Parquet files: {reason(error)}.") from error
    raise DataError(f"{path} holds no Parquet files.")


def _two_classes(labels: Any, positive: list[Any], what: str) -> tuple[Any, Any, tuple[str, ...]]:
    census = labels.value_counts(dropna=False).nlargest(MOST_LABEL_VALUES + 1).compute()
    census = census[census > 0]
    if missing := int(census[census.index.isna()].sum()):
        raise DataError(f"{what} is missing in {missing:,} of its rows.")
    if not 0 < len(census) <= MOST_LABEL_VALUES:
        size = f"over {MOST_LABEL_VALUES:,}" if len(census) else "no"
        raise DataError(f"{what} has {size} values. Choose another column with --label.")
    values = census.index.tolist()
    column = Categories(values, np.arange(len(values)))
    classes, chosen, against_rest = two_classes(
        column, positive, what, lambda code: f"{census.iloc[code]:,} rows"
    )
    return classes, labels.isin(census.index[chosen].tolist()), against_rest


def _standardised(matrix: Any) -> tuple[Any, tuple[Feature, ...]]:
    import dask

    matrix = matrix.astype(np.float64)
    means, deviations = dask.compute(matrix.mean(), matrix.std(ddof=0))
    deviations = deviations.where(deviations > 1e-12 * means.abs(), 1.0)
    moments = zip(matrix.columns, means.tolist(), deviations.tolist(), strict=True)
    features = tuple(Feature(name, None, mean, deviation) for name, mean, deviation in moments)
    return matrix.map_partitions(lambda part: (part - means) / deviations, meta=matrix), features
