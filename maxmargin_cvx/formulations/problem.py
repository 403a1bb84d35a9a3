"""What all formulations share: data and parameters, held until a backend needs the statement."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..arrays import Vector
from ..data import Dataset
from ..errors import DataError
from ..program import Program
from ..spaces import Gram, Kernel, Rows
from ..spaces.gram import DEFAULT_CACHE_BYTES
from ..spaces.semidefinite import require_semidefinite
from .statement import Statement

if TYPE_CHECKING:
    import cvxpy as cp

    from ..proof import Certificate


@dataclass(frozen=True, eq=False, repr=False)
class Problem(ABC):
    """An immutable problem. `C` is infinite where the formulation allows no slack."""

    name: ClassVar[str]
    text: ClassVar[str]
    latex: ClassVar[str]

    data: Dataset
    C: float = math.inf
    weights: Vector | None = None
    fit_intercept: bool = True
    kernel: Kernel | None = None
    cache_bytes: int = DEFAULT_CACHE_BYTES
    extra_constraints: tuple[Callable[[Any], Any], ...] = ()

    @abstractmethod
    def state(self, program: Program, cones: bool = True) -> Statement:
        """The formulation on this program's data. Without `cones`, as a quadratic program."""

    @abstractmethod
    def multipliers(self, certificate: Certificate) -> Mapping[str, Vector | float]:
        """The multiplier of each named constraint."""

    def value(self, certificate: Certificate) -> float:
        """The optimum of the formulation as stated."""
        return certificate.objective

    def to_cvxpy(self) -> cp.Problem:
        """An ordinary CVXPY problem, in the user's units."""
        import cvxpy as cp

        space = self.program.space if self.kernel else Rows(self.data.X)
        statement = self.state(replace(self.program, space=space))
        return cp.Problem(statement.objective, list(statement.constraints.values()))

    def subject_to(self, constraints: Callable[[Any], Any]) -> Self:
        """A new problem, with the constraints that the function makes of the named variables."""
        return replace(self, extra_constraints=(*self.extra_constraints, constraints))

    @property
    def upper(self) -> Vector:
        """The upper bound Cwᵢ of each multiplier."""
        return np.full(self.data.n, self.C) if self.weights is None else self.C * self.weights

    @cached_property
    def program(self) -> Program:
        space: Rows | Gram
        if self.kernel is None:
            space = Rows.conditioned(self.data.X, self.fit_intercept)
        else:
            space = replace(Gram.of(self.kernel, self.data.X), cache_bytes=self.cache_bytes)
            require_semidefinite(space)
        return Program(space, self.data.signs, self.upper, self.fit_intercept)


def checked_C(C: Any, infinite_allowed: bool) -> float:
    if not isinstance(C, Real) or not float(C) > 0:
        raise DataError(f"C must be a positive number (C > 0), not {C!r}.")
    if math.isinf(C) and not infinite_allowed:
        raise DataError("C must be finite for the soft margin. For C = inf, use hard_margin.")
    return float(C)
