"""The space in which the hyperplane lives: the rows' own columns, or a kernel's features."""

from .gram import Gram
from .kernels import Kernel
from .rows import Rows

__all__ = ["Gram", "Kernel", "Rows"]
