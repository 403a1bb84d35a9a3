"""Our own solvers. They see arrays, and know no formulation."""

from .selection import Engine

__all__ = ["Engine"]
