"""Dual coordinate descent, for sparse rows with many columns."""

from .method import coordinate_descent

__all__ = ["coordinate_descent"]
