"""The dual's active-set method in rational arithmetic, where nothing is lost to rounding.

With sᵢ = αᵢyᵢ between its two bounds and errors eᵢ = yᵢ − f(xᵢ), the optimum has sᵢ at its upper
bound where eᵢ > 0 and at its lower bound where eᵢ < 0. The `basis` is a set of independent rows
kept at eᵢ = 0. A pivot brings in one row that breaks the rule.
"""

import numpy as np
from flint import fmpq_mat

from ..arrays import EPSILON, Indices, Vector
from ..program import Program
from .rational import Fraction, Fractions, column, combine, fraction, fractions, rounded


class Pivoting:
    """`side` is +1 where sᵢ is at its upper bound, −1 at its lower, and 0 between.

    sᵢ is C·startᵢ until the row has `moved`.
    """

    def __init__(self, program: Program, X: Vector, alpha: Vector) -> None:
        signs, upper, fit_intercept = program.signs, program.upper, program.fit_intercept
        self.X, self.signs, self.upper, self.fit_intercept = X, signs, upper, fit_intercept
        self.magnitudes = np.abs(X)
        C, self.weights = program.factors or (1.0, upper)
        self.C = fraction(C)
        self.start = signs * np.where(alpha >= upper, self.weights, alpha / C)
        self.side = signs * ((np.abs(self.start) >= self.weights) * 1.0 - (self.start == 0))
        self.moved: dict[int, Fraction] = {}
        self.beta, self.intercept = combine(self.start, X) * self.C, fraction(0)
        self.ray: dict[int, Fraction] | None = None
        self._converted: dict[int, list[Fraction]] = {}
        self._stalls = 0
        free = np.flatnonzero((self.side == 0) & (upper > 0))
        free = free[np.argsort(-np.minimum(alpha, upper - alpha)[free], kind="stable")]
        if fit_intercept:
            self._balance(free)
        self.basis = self._independent(free[: 2 * X.shape[1] + 2].tolist())
        if fit_intercept and not self.basis:
            self.basis = [int(upper.argmax())]
        self._solve_basis()

    def signed(self, row: int) -> Fraction:
        return self.moved[row] if row in self.moved else self.C * fraction(self.start[row])

    def alpha(self) -> Vector:
        signed = self.start * float(self.C)
        signed[list(self.moved)] = rounded(list(self.moved.values()))
        return np.abs(signed)

    def rows(self, positions: list[int]) -> Fractions:
        if new := [row for row in positions if row not in self._converted]:
            self._converted.update(zip(new, fractions(self.X[new]).tolist(), strict=True))
        entries = [entry for row in positions for entry in self._converted[row]]
        return fmpq_mat(len(positions), self.X.shape[1], entries)

    def errors(self) -> Vector:
        """Every eᵢ, with its exact sign. Floats settle all but the rows very near the margin."""
        beta = rounded(self.beta.entries())
        targets = np.where(self.signs > 0, float(1 - self.intercept), float(-1 - self.intercept))
        errors: Vector = targets - self.X @ beta
        rounding = (len(beta) + 4) * EPSILON * (self.magnitudes @ np.abs(beta) + np.abs(targets))
        near = np.abs(errors) < 1e3 * rounding
        errors[self.basis], near[self.basis] = 0.0, False
        if rows := np.flatnonzero(near).tolist():
            errors[rows] = rounded([e - self.intercept for e in self._unexplained(rows)])
        return errors

    def offender(self, errors: Vector) -> int | None:
        """The row that breaks the rule most. When steps stall, the first: Bland's rule."""
        breach = np.abs(errors) * (np.sign(errors) != self.side) * (self.upper > 0)
        if not breach.any():
            return None
        return int((breach > 0).argmax() if self._stalls > 20 else breach.argmax())

    def pivot(self, row: int, error: float) -> None:
        """Let sᵢ follow its error. If nothing stops it, `ray` is set: the classes overlap."""
        sign, basis = 1 if error > 0 else -1, self.basis
        pull = self.rows([row]).transpose() * -sign
        changes = [*self._solve((self.rows(basis) * pull).entries(), -sign)[0], sign]
        self.basis = basis = [*basis, row]
        if not any((self.rows(basis).transpose() * column(changes)).entries()):
            # The row depends on the basis, so β stays, and the dual rises until a bound is met.
            blocked = self._advance(changes, None)
            if blocked is None:
                self.ray = dict(zip(basis, changes, strict=True))
            if blocked in (None, row):
                return
        self._solve_basis()

    def _solve_basis(self) -> None:
        """Put the basis on the margin, dropping each row that meets a bound on the way."""
        while self.basis:
            changes, self.intercept = self._solve(self._unexplained(self.basis), 0)
            if self._advance(changes, 1) is None:
                return

    def _unexplained(self, rows: list[int]) -> list[Fraction]:
        """yᵢ − β·xᵢ."""
        targets = column([int(sign) for sign in self.signs[rows]])
        return list((targets - self.rows(rows) * self.beta).entries())

    def _solve(self, scores: list[Fraction], total: int) -> tuple[list[Fraction], Fraction]:
        """The Δs on the basis, and the β₀, with KΔs + β₀ = scores and ΣΔs = total."""
        rows = self.rows(self.basis)
        K = rows * rows.transpose()
        if not self.fit_intercept:
            return K.solve(column(scores)).entries() if scores else [], fraction(0)
        bordered = fmpq_mat([*([*line, 1] for line in K.tolist()), [1] * len(scores) + [0]])
        *changes, intercept = bordered.solve(column([*scores, total])).entries()
        return changes, intercept

    def _advance(self, changes: list[Fraction], length: Fraction | None) -> int | None:
        """Move the basis's s by `length` times `changes`, or to the bound of the row returned."""
        rows, blocked = self.basis, None
        for row, change in sorted(zip(rows, changes, strict=True)):
            if change and (room := self._room(row, change)) is not None:
                reach = room / abs(change)
                if length is None or reach < length:
                    length, blocked = reach, row
        if length is not None:
            self._stalls = 0 if length and any(changes) else self._stalls + 1
            self._shift(rows, [length * change for change in changes])
            self.basis = [row for row in rows if row != blocked]
        return blocked

    def _room(self, row: int, direction: Fraction) -> Fraction | None:
        """How far sᵢ can move this way, or None if without end."""
        if (direction > 0) != (self.signs[row] > 0):
            return abs(self.signed(row))
        weight = self.weights[row]
        return None if weight == np.inf else self.C * fraction(weight) - abs(self.signed(row))

    def _shift(self, rows: list[int], changes: list[Fraction]) -> None:
        self.beta += self.rows(rows).transpose() * column(changes)
        for row, change in zip(rows, changes, strict=True):
            self.moved[row] = self.signed(row) + change
            self.side[row] = (self._room(row, 1) == 0) - (self._room(row, -1) == 0)

    def _balance(self, free: Indices) -> None:
        """Make Σsᵢ exactly 0, at the expense of free rows if possible."""
        excess = combine(self.start, np.ones((len(self.start), 1)))[0, 0] * self.C
        for row in map(int, np.r_[free, np.flatnonzero(self.start)]):
            if not excess:
                return
            room = self._room(row, -excess)
            change = -excess if room is None else -excess * min(room / abs(excess), 1)
            self._shift([row], [change])
            excess += change

    def _independent(self, rows: list[int]) -> list[int]:
        if not rows:
            return []
        lines = self.rows(rows).transpose().tolist() + [[1] * len(rows)] * self.fit_intercept
        echelon, rank = fmpq_mat(lines).rref()
        return [rows[[bool(e) for e in line].index(True)] for line in echelon.tolist()[:rank]]
