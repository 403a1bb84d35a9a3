"""The scikit-learn estimator: a thin layer over `dual` and `solve`."""

from .svc import SVC

__all__ = ["SVC"]
