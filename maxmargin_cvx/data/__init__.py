"""The user's rows, labels and weights, checked once and never changed."""

from .containers import column_names
from .dataset import Dataset
from .features import Features, as_matrix, match_columns
from .labels import Targets
from .weights import row_weights

__all__ = [
    "Dataset",
    "Features",
    "Targets",
    "as_matrix",
    "column_names",
    "match_columns",
    "row_weights",
]
