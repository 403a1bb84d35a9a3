"""The textbook statements of the problem, one file each."""

from .custom import formulation
from .dual import dual
from .hard_margin import hard_margin
from .max_margin import max_margin
from .problem import Problem
from .restating import BUILDERS
from .soft_margin import soft_margin
from .statement import Statement

__all__ = [
    "BUILDERS",
    "Problem",
    "Statement",
    "dual",
    "formulation",
    "hard_margin",
    "max_margin",
    "soft_margin",
]
