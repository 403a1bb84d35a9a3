"""The augmented Lagrangian method with semismooth Newton steps, for rows with few columns."""

from .method import newton

__all__ = ["newton"]
