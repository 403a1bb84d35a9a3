"""Working sets over a bounded row cache, for kernels."""

from .method import decomposition

__all__ = ["decomposition"]
