"""The textbook statements of the problem, one file each."""

from .dual import dual
from .hard_margin import hard_margin
from .max_margin import max_margin
from .problem import Problem
from .soft_margin import soft_margin
from .statement import Statement

BUILDERS = {
    "hard_margin": hard_margin,
    "soft_margin": soft_margin,
    "dual": dual,
    "max_margin": max_margin,
}

__all__ = ["BUILDERS", "Problem", "Statement", "dual", "hard_margin", "max_margin", "soft_margin"]
