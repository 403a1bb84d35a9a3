"""What all formulations share: data and parameters, held until a backend needs the statement."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from ..arrays import Vector
from ..data import Dataset, row_weights
from ..errors import DataError
from ..program import Program
from ..spaces import Gram, Kernel, Rows
from ..spaces.gram import DEFAULT_CACHE_BYTES
from ..spaces.semidefinite import require_semidefinite
from .constraints import ConstraintMaker, Variables, constrained
from .statement import Statement

if TYPE_CHECKING:
    import cvxpy as cp

    from ..proof import Certificate

Other = TypeVar("Other", bound="Problem")


@dataclass(frozen=True, eq=False, repr=False)
class Problem(ABC):
    """An immutable problem. `C` is infinite where the formulation allows no slack."""

    built_in: ClassVar[bool] = True
    # The form in which a solver without cones meets this formulation.
    quadratic_form: ClassVar[str] = "as stated"

    data: Dataset
    C: float = math.inf
    weights: Vector | None = None
    fit_intercept: bool = True
    kernel: Kernel | None = None
    cache_bytes: int = DEFAULT_CACHE_BYTES
    extra_constraints: tuple[ConstraintMaker, ...] = ()

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the builder."""

    @property
    @abstractmethod
    def text(self) -> str:
        """The mathematics, as plain text."""

    @property
    def latex(self) -> str | None:
        return None

    @abstractmethod
    def state(self, program: Program, cones: bool = True) -> Statement:
        """The formulation on this program's data. Without `cones`, as a quadratic program."""

    def multipliers(self, certificate: Certificate) -> Mapping[str, Any]:
        """The multiplier of each named constraint."""
        return {"margin": certificate.point.alpha}

    def value(self, certificate: Certificate) -> float:
        """The optimum of the formulation as stated."""
        return certificate.objective

    @property
    def is_plain(self) -> bool:
        """Whether this is a built-in formulation with no constraints added."""
        return self.built_in and not self.extra_constraints

    def statement(self, program: Program | None = None) -> Statement:
        """The formulation and the user's constraints, by name. By default in the user's units."""
        self.data.require_in_memory("CVXPY")
        if program is None:
            space = self.program.space if self.kernel else Rows(self.data.X)
            program = Program(space, self.data.signs, self.upper, self.fit_intercept)
        # The user's constraints speak of β itself, which a cone form rescales.
        statement = self.state(program, cones=not self.extra_constraints)
        variables = dict(statement.variables)
        centre = program.space.centre if isinstance(program.space, Rows) else None
        if centre is not None and "intercept" in variables:
            variables["intercept"] = variables["intercept"] - centre @ variables["beta"]
        return constrained(statement, self.extra_constraints, Variables(self.name, variables))

    def to_cvxpy(self) -> cp.Problem:
        """An ordinary CVXPY problem, in the user's units.

        Its variables are in its `var_dict`, and each constraint's name is its `label`.
        """
        return self.statement().to_cvxpy()

    def subject_to(self, constraints: ConstraintMaker) -> Self:
        """A new problem, with the constraints that the function makes of the named variables.

        The function returns a list, as in `lambda v: [v.beta >= 0]`, or a dict that names them.
        """
        if not callable(constraints):
            raise DataError(
                "subject_to takes a function of the variables, such as lambda v: [v.beta >= 0], "
                f"not a {type(constraints).__name__}."
            )
        return replace(self, extra_constraints=(*self.extra_constraints, constraints))

    def with_C(self, C: float) -> Self:
        """The same problem with another C."""
        return self._on_same_rows(replace(self, C=self._checked_C(C)))

    def with_weights(self, weights: Any) -> Self:
        """The same problem with these row weights wᵢ in place of its own. None means all 1."""
        if weights is not None and (math.isinf(self.C) or not self.built_in):
            raise DataError(f"Weights price the slack, and this {self.name} problem takes none.")
        return self._on_same_rows(replace(self, weights=row_weights(self.data, weights, None)))

    def restate(
        self, formulation: str | Callable[..., Problem], C: float | None = None, **parameters: Any
    ) -> Problem:
        """The same data in another formulation, given by name or builder.

        The kernel, weights, intercept choice and added constraints carry over. So does C where
        the formulation has one; from a hard margin, the soft margin starts at C = 1.
        """
        from .restating import restated

        return self._on_same_rows(restated(self, formulation, C, parameters))

    @cached_property
    def upper(self) -> Vector:
        """The upper bound Cwᵢ of each multiplier."""
        if self.weights is None:
            if self.data.is_partitioned:
                return np.full_like(self.data.signs, self.C)
            # One number seen n times: a path keeps a problem for every C.
            return np.broadcast_to(self.C, self.data.n)
        return self.C * self.weights

    def intercept_shift(self, beta: Vector) -> float:
        """What centring adds to the intercept of `program`. Dask's route undoes its own."""
        return 0.0 if self.data.is_partitioned else self.program.intercept_shift(beta)

    @cached_property
    def program(self) -> Program:
        factors = None if self.weights is None else (self.C, self.weights)
        signs = self.data.signs
        return Program(self._space, signs, self.upper, self.fit_intercept, factors=factors)

    @cached_property
    def _space(self) -> Rows | Gram:
        self.data.require_in_memory("This")
        if self.kernel is None:
            # A user's formulation may penalise the intercept, which centring would change.
            return Rows.conditioned(self.data.X, self.fit_intercept and self.built_in)
        space = replace(Gram.of(self.kernel, self.data.X), cache_bytes=self.cache_bytes)
        require_semidefinite(space)
        return space

    def _on_same_rows(self, other: Other) -> Other:
        """Spare the other problem the work of conditioning the rows or checking the kernel."""
        if "_space" in vars(self) and self.built_in and other.built_in:
            vars(other)["_space"] = self._space
        return other

    def _checked_C(self, C: Any) -> float:
        raise DataError(
            f'{self.name} has no C. For one that has, use problem.restate("soft_margin", C={C!r}).'
        )

    def _settings(self) -> list[str]:
        settings = [f"C = {self.C:g}"] if math.isfinite(self.C) else []
        settings += ["weighted rows"] * (self.weights is not None)
        settings += [f"{self.kernel} kernel"] * (self.kernel is not None)
        return [*settings, "with an intercept" if self.fit_intercept else "no intercept"]

    def _facts(self) -> list[str]:
        positive = self.data.positive
        sizes = (
            f"{self.data.n:,} rows ({positive:,} positive, {self.data.n - positive:,} negative)"
            f" × {self.data.d:,} column{'s' * (self.data.d > 1)}"
        )
        added = ["your own constraints added"] * bool(self.extra_constraints)
        return [sizes, ", ".join(self._settings() + added)]

    def __repr__(self) -> str:
        return "\n  ".join([f"{self.name}: {self.text}", *self._facts()])

    def _repr_markdown_(self) -> str:
        mathematics = f"$${self.latex}$$" if self.latex else self.text
        return f"**`{self.name}`**\n\n{mathematics}\n\n{'; '.join(self._facts())}"


def checked_C(C: Any, infinite_allowed: bool) -> float:
    if not isinstance(C, Real) or not float(C) > 0:
        raise DataError(f"C must be a positive number (C > 0), not {C!r}.")
    if math.isinf(C) and not infinite_allowed:
        raise DataError("C must be finite for the soft margin. For C = inf, use hard_margin.")
    return float(C)
