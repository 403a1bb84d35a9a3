"""What makes an answer wrong. docs/reliability.md states the same rules in words."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .optimum import Exact, exact, matrix, times

TOLERANCE = 1e-6
# What writing the exact answer in floats may cost, as a share of a sum's terms.
ROUNDING = 8 * np.finfo(float).eps
# Hulls closer than this share of each column's range count as touching.
TOUCHING = 1e-14
LARGEST_EXACT_SIDE = 60


@dataclass(frozen=True)
class Answer:
    """A solver's claim: an optimum, or that the classes overlap. What it leaves out is None."""

    beta: np.ndarray | None = None
    intercept: float = 0.0
    intercepts: tuple | None = None
    alpha: np.ndarray | None = None
    objective: float | None = None
    overlap: bool = False
    proof: np.ndarray | None = None


def floats(values):
    return np.array([float(value) for value in values])


class Judge:
    """`guess` is any α, and only shortens the search for the exact optimum."""

    def __init__(self, case, guess=None, tolerance=TOLERANCE):
        self.case, self.tolerance, self.optimum = case, tolerance, None
        self.X = X = case.dense
        self.centred = X - np.median(X, axis=0) if case.fit_intercept else X
        self.radius = np.linalg.norm(self.centred, axis=1).max() or 1.0
        if min(X.shape) <= LARGEST_EXACT_SIDE:
            self.exact = Exact(case)
            guess = np.zeros(len(X)) if guess is None else np.nan_to_num(guess)
            self.optimum = self.exact.optimum(np.clip(guess, 0, case.upper))

    def faults(self, answer):
        """The names of the rules that the answer breaks."""
        if answer.overlap:
            rules = self.overlap_rules(answer.proof)
        elif self.optimum == "overlap":
            return ["solved overlapping classes"]
        elif not np.isfinite([*answer.beta, answer.intercept]).all():
            return ["not finite"]
        else:
            rules = self.exact_rules(answer) if self.optimum else self.extended_rules(answer)
        return [name for name, holds in rules if not holds]

    def negligible(self, alpha):
        """A β too short to show, both in the margins and among the terms of Σαᵢyᵢxᵢ."""
        return 1e-9 * min(1 / self.radius, self.radius * alpha.sum())

    def exact_rules(self, answer):
        best, tolerance, upper = self.optimum, self.tolerance, self.case.upper
        beta, alpha, surplus = floats(best.beta), floats(best.alpha), floats(best.surplus)
        error = np.linalg.norm(answer.beta - beta)
        yield "beta", error <= tolerance * np.linalg.norm(beta) + self.negligible(alpha)

        # A solver that reports no interval may return any optimal intercept.
        low, high = best.intercepts
        middle = (low + high) / 2
        target = middle if answer.intercepts else min(max(exact(answer.intercept), low), high)
        given = self.exact.surplus([exact(b) for b in answer.beta], exact(answer.intercept))
        wanted = self.exact.surplus(best.beta, target)
        moved = np.abs(floats(g - w for g, w in zip(given, wanted, strict=True)))
        rounding = ROUNDING * (np.abs(self.X) @ np.abs(beta) + abs(float(middle)))
        allowed = tolerance * np.maximum(np.abs(surplus + 1), 1) + rounding
        yield "margins", (moved <= allowed)[upper > 0].all()
        if answer.intercepts:
            width = float(high - low)
            error = abs(answer.intercepts[1] - answer.intercepts[0] - width)
            yield "intercept interval", error <= tolerance * max(width, 1) + rounding.max()
        if answer.objective is not None:
            yield "objective", math.isclose(answer.objective, best.objective, rel_tol=tolerance)
        if answer.alpha is None:
            return
        yield from self.multiplier_rules(answer.alpha, answer.beta)
        clear = (np.abs(surplus) > allowed) & (upper > 0)
        yield "support", (answer.alpha == np.where(surplus > 0, 0, upper))[clear].all()
        if best.unique and not ((surplus != 0) & ~clear & (upper > 0)).any():
            needed = alpha > tolerance * alpha.max()
            yield "support", answer.alpha[needed].all() and not answer.alpha[alpha == 0].any()

    def multiplier_rules(self, alpha, beta):
        """α is feasible and gives β, as nearly as its own rounding allows."""
        case, wide = self.case, alpha.astype(np.longdouble) * self.case.y
        yield "alpha bounds", ((alpha >= 0) & (alpha <= case.upper)).all()
        if case.fit_intercept:
            yield "alpha balance", abs(wide.sum()) <= self.tolerance * alpha.sum()
        mismatch = np.abs(wide @ sparse.csr_array(self.centred) - beta)
        beyond = np.maximum(mismatch - 4 * ROUNDING * (alpha @ np.abs(self.centred)), 0)
        allowed = self.tolerance * np.linalg.norm(beta) + self.negligible(alpha)
        yield "alpha gives beta", np.linalg.norm(beyond) <= allowed

    def extended_rules(self, answer):
        """The KKT conditions and the duality gap, in extended precision."""
        case, tolerance, alpha = self.case, self.tolerance, answer.alpha
        X, beta = sparse.csr_array(self.X), answer.beta.astype(np.longdouble)
        shortfall = 1 - case.y * (X @ beta + answer.intercept)
        allowed = tolerance + ROUNDING * (abs(X) @ np.abs(beta) + abs(answer.intercept))
        if alpha is None:
            yield "multipliers", False
            return
        yield from self.multiplier_rules(alpha, beta)
        yield "margins", (shortfall <= allowed)[alpha < case.upper].all()
        yield "support", (shortfall >= -allowed)[alpha > 0].all()
        # Within a class β₀ drops out, so this holds however tiny the scores are.
        heights = case.y * (sparse.csr_array(self.centred) @ beta)
        slack = tolerance * np.ptp(heights) + self.radius * self.negligible(alpha)
        for members in (case.y > 0, case.y < 0):
            highest = heights[members & (alpha > 0)].max(initial=-np.inf)
            lowest = heights[members & (alpha < case.upper)].min(initial=np.inf)
            yield "order of scores", highest <= lowest + 2 * slack or np.ptp(heights) > 1
        if answer.objective is not None:
            dual = alpha.astype(np.longdouble).sum() - beta @ beta / 2
            yield "objective", math.isclose(answer.objective, dual, rel_tol=tolerance)

    def overlap_rules(self, proof):
        case = self.case
        yield "overlap with a finite C", math.isinf(case.C)
        reach = np.abs(self.centred).max(axis=0)
        if self.optimum not in (None, "overlap"):
            yield "separable", np.abs(floats(self.optimum.beta)) @ reach * TOUCHING >= 1
        if proof is None:
            return
        groups = [case.y > 0, case.y < 0] if case.fit_intercept else [case.y != 0]
        yield "proof weights", proof.min() >= 0
        yield "proof weights", all(abs(math.fsum(proof[g]) - 1) <= 1e-12 for g in groups)
        rows = np.flatnonzero(proof)
        weights = [exact(weight) for weight in (proof * case.y)[rows]]
        apart = floats(times(matrix(self.centred[rows].T), weights))
        yield "proof", (np.abs(apart) <= 2 * TOUCHING * reach).all()
