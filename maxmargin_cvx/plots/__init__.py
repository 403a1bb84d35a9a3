"""Pictures. Each takes an optional `ax`, returns it, and never calls `show`."""

from .boundary import boundary
from .hulls import hulls
from .multipliers import multipliers
from .paths import coefficient_path, multiplier_path
from .perceptron import perceptron

__all__ = ["boundary", "coefficient_path", "hulls", "multiplier_path", "multipliers", "perceptron"]
