"""Any statement as one kind of problem, so that one certificate covers them all.

    minimise ½xᵀPx + qᵀx + offset   subject to   s = b − Ax in the cone K

Its multipliers z lie in the dual cone, and the optimum has Px + q + Aᵀz = 0 and zᵀs = 0.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse

from ..arrays import Matrix, Vector
from ..errors import BackendError
from .cones import Cones

_OTHER_CONES = {"exp": "exponential", "psd": "semidefinite", "p3d": "power", "pnd": "power"}


class Pair(NamedTuple):
    x: Vector
    z: Vector


class Scaling(NamedTuple):
    """x = columns·x′, each row is multiplied by `rows`, and the objective by `cost`."""

    columns: Vector
    rows: Vector
    cost: float

    def restore(self, pair: Pair) -> Pair:
        return Pair(pair.x * self.columns, pair.z * self.rows / self.cost)

    def apply(self, pair: Pair) -> Pair:
        return Pair(pair.x / self.columns, pair.z / self.rows * self.cost)


@dataclass(frozen=True, eq=False)
class StandardForm:
    """`P` and `A` are CSR arrays."""

    P: Matrix
    q: Vector
    A: Matrix
    b: Vector
    cones: Cones

    @classmethod
    def of(cls, problem: cp.Problem) -> tuple[StandardForm, Callable[[Pair], None]]:
        """The form, and the way back: it sets the problem's variables and multipliers."""
        if problem.is_mixed_integer():
            raise BackendError("Integer variables have no multipliers, and so no certificate.")
        if unset := [p.name() for p in problem.parameters() if p.value is None]:
            raise BackendError(f"The CVXPY parameter {unset[0]} has no value.")
        # This asks for Clarabel's layout of the data. It does not run Clarabel.
        data, chain, inverse = problem.get_problem_data("CLARABEL", ignore_dpp=True, solver_opts={})
        dims, size = data["dims"], len(data["c"])
        for attribute, cone in _OTHER_CONES.items():
            if getattr(dims, attribute):
                raise BackendError(
                    f"This problem needs the {cone} cone. The certificate covers linear, quadratic "
                    "and second-order cone problems; solve problem.to_cvxpy() for the others."
                )
        P = sparse.csr_array(data.get("P", (size, size)), dtype=np.float64)
        A = sparse.csr_array(data["A"])
        P.eliminate_zeros()
        A.eliminate_zeros()
        A.sum_duplicates()
        # An infinite bound is no constraint at all.
        absent = data["b"] == np.inf
        absent[: dims.zero] = absent[dims.zero + dims.nonneg :] = False
        cones = Cones(dims.zero, dims.nonneg - int(absent.sum()), tuple(dims.soc))
        form = cls((P + P.T) / 2, data["c"], A[~absent], data["b"][~absent], cones)
        if not all(np.isfinite(part).all() for part in (P.data, form.q, A.data, form.b)):
            raise BackendError("The objective or a constraint holds NaN or infinity.")

        def unpack(pair: Pair) -> None:
            z = np.zeros(len(absent))
            z[~absent] = pair.z
            answer = SimpleNamespace(
                status="Solved", x=pair.x, z=z, obj_val=0.0, solve_time=0.0, iterations=0
            )
            problem.unpack(chain.invert(answer, inverse))

        return form, unpack

    def scaled(self, scaling: Scaling) -> StandardForm:
        columns, rows, cost = scaling
        P, A = _scaled(self.P, columns * cost, columns), _scaled(self.A, rows, columns)
        return StandardForm(P, self.q * columns * cost, A, self.b * rows, self.cones)

    def unscaled(self) -> Scaling:
        return Scaling(np.ones(len(self.q)), np.ones(len(self.b)), 1.0)

    def balanced(self) -> Scaling:
        """Powers of two that bring the entries of A and b near 1, in the geometric mean."""
        entries = sparse.hstack([self.A, sparse.coo_array(self.b[:, None])], format="coo")
        row, column = self.cones.groups[entries.row], entries.col
        logs = np.log2(np.abs(entries.data))
        # Entries that are only rounding, such as a centred constant column's, get no say.
        largest = np.full(entries.shape[1], -np.inf)
        np.maximum.at(largest, column, logs)
        votes = logs > largest[column] - 40
        row, column, logs = row[votes], column[votes], logs[votes]
        in_row = np.maximum(np.bincount(row, minlength=len(self.b)), 1)
        in_column = np.maximum(np.bincount(column, minlength=entries.shape[1]), 1)
        of_row = np.zeros(len(self.b))
        for _ in range(5):
            of_column = -np.bincount(column, logs + of_row[row], len(in_column)) / in_column
            of_row = -np.bincount(row, logs + of_column[column], len(in_row)) / in_row
        # One factor may pass freely from rows to columns. b settles it, or else the objective.
        shared, of_column = of_column[-1], of_column[:-1]
        curvature = self.P.diagonal()
        if not self.b.any() and self.q.any() and curvature.any():
            shared = _mean_log(curvature * 4**of_column) - _mean_log(self.q * 2**of_column)
        of_row, of_column = of_row + shared, of_column - shared
        columns, rows = 2 ** np.round(of_column), 2 ** np.round(of_row[self.cones.groups])
        size = _mean_log(np.r_[self.q * columns, curvature * columns**2])
        return Scaling(columns, rows, 2.0 ** -round(size))

    def model(self) -> tuple[cp.Problem, Callable[[], Pair]]:
        """This form for any CVXPY solver, and the way to read its answer."""
        x, cones = cp.Variable(len(self.q)), self.cones
        objective, used = self.q @ x, np.flatnonzero(self.P.diagonal())
        if self.P.nnz > len(used):
            objective += cp.quad_form(x[used], cp.psd_wrap(self.P[used][:, used].toarray())) / 2
        elif len(used):
            objective += cp.sum_squares(cp.multiply(np.sqrt(self.P.diagonal()[used] / 2), x[used]))

        def slack(rows: slice) -> cp.Expression:
            return self.b[rows] - self.A[rows] @ x

        constraints = []
        if cones.zero:
            constraints.append(-slack(slice(cones.zero)) == 0)
        if cones.nonnegative:
            constraints.append(slack(slice(cones.zero, cones.linear)) >= 0)
        constraints += [cp.SOC(s[0], s[1:]) for s in map(slack, cones.blocks)]

        def read() -> Pair:
            duals = [np.ravel(d.value) for c in constraints for d in c.dual_variables]
            return Pair(x.value, np.concatenate([np.zeros(0), *duals]))

        return cp.Problem(cp.Minimize(objective), constraints), read


def _scaled(matrix: Matrix, rows: Vector, columns: Vector) -> Matrix:
    values = matrix.data * np.repeat(rows, np.diff(matrix.indptr)) * columns[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _mean_log(values: Vector) -> float:
    return float(np.log2(np.abs(values[values != 0])).mean()) if values.any() else 0.0
