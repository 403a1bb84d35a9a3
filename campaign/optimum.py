"""The exact optimum of a small problem, in rational arithmetic. It shares no code with the package.

A search proposes multipliers, and `verified` accepts them only if every KKT condition holds
exactly. So the result depends neither on the search nor on the guess from which it starts.
"""

import math
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

MOST_STEPS = 3000


def exact(value):
    return fmpq(*float(value).as_integer_ratio())


def matrix(array):
    return fmpq_mat([[exact(value) for value in line] for line in np.atleast_2d(array).tolist()])


def times(rows, vector):
    return (rows * fmpq_mat(len(vector), 1, vector)).entries()


@dataclass(frozen=True)
class Optimum:
    """`surplus` is yᵢf(xᵢ) − 1 at the middle of the intercepts; `unique` says that α is."""

    beta: list
    intercepts: tuple
    alpha: list
    surplus: list
    objective: fmpq
    unique: bool


class Exact:
    """The problem in fractions, with rows zᵢ = yᵢxᵢ. A bound of None is infinite."""

    def __init__(self, case):
        self.y = [int(sign) for sign in case.y]
        self.Z = matrix(case.dense * case.y[:, None])
        self.Zt, self.lines = self.Z.transpose(), self.Z.tolist()
        weights = np.ones(len(self.y)) if case.weights is None else case.weights
        self.bounds = [None if math.isinf(case.C) else exact(case.C) * exact(w) for w in weights]
        self.fit_intercept = case.fit_intercept
        self.rows = [i for i, bound in enumerate(self.bounds) if bound != 0]

    def optimum(self, guess):
        """An `Optimum`; "overlap" if there is none; or None if the search gives up."""
        y, alpha = self.y, [exact(a) for a in guess]
        for i, bound in enumerate(self.bounds):
            if bound is not None and guess[i] >= float(bound):
                alpha[i] = bound
        inside = [i for i in self.rows if 0 != alpha[i] != self.bounds[i]]
        if self.fit_intercept:
            excess = sum(a * sign for a, sign in zip(alpha, y, strict=True))
            for i in inside + self.rows:
                cut = min(alpha[i], max(excess * y[i], 0))
                alpha[i], excess = alpha[i] - cut, excess - cut * y[i]
        working = inside if 0 < len(inside) <= self.Z.ncols() + 1 else (inside or self.rows)[:1]
        for step in range(MOST_STEPS):
            beta = times(self.Zt, alpha)
            direction, intercept = self.ascent(working, beta)
            stops = [
                (((self.bounds[i] if p > 0 else 0) - alpha[i]) / p, i)
                for i, p in zip(working, direction, strict=True)
                if p < 0 or (p > 0 and self.bounds[i] is not None)
            ]
            if intercept is None and not stops:
                return self.verified_overlap(dict(zip(working, direction, strict=True)))
            length, stopped = min(stops + [(fmpq(1), -1)] * (intercept is not None))
            for i, p in zip(working, direction, strict=True):
                alpha[i] += length * p
            if stopped >= 0:
                working = [i for i in working if i != stopped]
                continue
            breaches = self.breaches(alpha, self.surplus(times(self.Zt, alpha), intercept))
            if not breaches:
                return self.verified(alpha)
            # Taking the first row now and then breaks cycles.
            first = step > MOST_STEPS // 2 or step % 7 == 6
            working = [*working, min(breaches) if first else max(breaches, key=breaches.get)]
        return None

    def ascent(self, working, beta):
        """The step to the best α on these rows, and its β₀; or a rising ray, and None."""
        if not working:
            return [], fmpq(0)
        rows, signs = fmpq_mat([self.lines[i] for i in working]), [self.y[i] for i in working]
        slopes = [1 - score for score in times(rows, beta)]
        system = (rows * rows.transpose()).tolist()
        if self.fit_intercept:
            system = [[*line, sign] for line, sign in zip(system, signs, strict=True)]
            system, slopes = [*system, [*signs, 0]], [*slopes, 0]
        try:
            solution = fmpq_mat(system).solve(fmpq_mat(len(slopes), 1, slopes)).entries()
            return solution[: len(working)], solution[-1] if self.fit_intercept else fmpq(0)
        except ZeroDivisionError:
            null = fmpq_mat(system).numer_denom()[0].nullspace()[0]
            ray = [fmpq(null[k, 0]) for k in range(len(working))]
            rise = sum(p * slope for p, slope in zip(ray, slopes, strict=False))
            return ray if rise > 0 or (rise == 0 and min(ray) < 0) else [-p for p in ray], None

    def surplus(self, beta, intercept):
        return [m + y * intercept - 1 for m, y in zip(times(self.Z, beta), self.y, strict=True)]

    def breaches(self, alpha, surplus):
        """The rows that break complementarity, and by how much."""
        return {
            i: abs(surplus[i])
            for i in self.rows
            if surplus[i] and alpha[i] != (0 if surplus[i] > 0 else self.bounds[i])
        }

    def verified(self, alpha):
        y, beta, low, high = self.y, times(self.Zt, alpha), fmpq(0), fmpq(0)
        if self.fit_intercept:
            assert sum(a * sign for a, sign in zip(alpha, y, strict=True)) == 0
            ends = [-sign * s for s, sign in zip(self.surplus(beta, 0), y, strict=True)]
            low = max(ends[i] for i in self.rows if alpha[i] != (self.bounds[i] if y[i] > 0 else 0))
            high = min(
                ends[i] for i in self.rows if alpha[i] != (0 if y[i] > 0 else self.bounds[i])
            )
        surplus = self.surplus(beta, (low + high) / 2)
        assert all(
            a >= 0 and (u is None or a <= u) for a, u in zip(alpha, self.bounds, strict=True)
        )
        assert not self.breaches(alpha, surplus)
        objective = sum(alpha) - sum(b * b for b in beta) / 2
        tight = [self.lines[i] + [y[i]] * self.fit_intercept for i in self.rows if not surplus[i]]
        unique = not tight or fmpq_mat(tight).rank() == len(tight)
        return Optimum(beta, (low, high), alpha, surplus, objective, unique)

    def verified_overlap(self, ray):
        weights = [ray.get(i, 0) for i in range(len(self.y))]
        assert min(weights) >= 0 < max(weights)
        assert not any(times(self.Zt, weights))
        assert not (self.fit_intercept and sum(weight * self.y[i] for i, weight in ray.items()))
        return "overlap"
