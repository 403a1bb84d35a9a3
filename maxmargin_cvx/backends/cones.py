"""The cone K of a standard form: zeros, then non-negative entries, then second-order cones."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from ..arrays import Indices, Matrix, Vector


@dataclass(frozen=True)
class Cones:
    """A second-order cone holds the (t, w) with ‖w‖ ≤ t. `second_order` lists their sizes."""

    zero: int
    nonnegative: int
    second_order: tuple[int, ...]

    @property
    def linear(self) -> int:
        return self.zero + self.nonnegative

    @cached_property
    def blocks(self) -> list[slice]:
        ends = (self.linear + np.cumsum((0, *self.second_order))).tolist()
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def groups(self) -> Indices:
        """For each row, the number of its cone, where a linear row is a cone by itself."""
        sizes = np.r_[np.ones(self.linear), self.second_order].astype(np.intp)
        return np.repeat(np.arange(len(sizes)), sizes)

    def pooled(self, values: Vector) -> Vector:
        """Each row gets the sum over its cone."""
        return np.asarray(np.bincount(self.groups, values)[self.groups], np.float64)

    def project_dual(self, v: Vector) -> Vector:
        """The nearest point of the dual cone, which is K but for leaving the zero rows free."""
        nearest = v.copy()
        np.maximum(v[self.zero : self.linear], 0, out=nearest[self.zero : self.linear])
        for block in self.blocks:
            t, w = v[block][0], v[block][1:]
            length = np.linalg.norm(w)
            if length <= -t:
                nearest[block] = 0
            elif length > t:
                nearest[block] = (t + length) / 2 * np.r_[1, w / length]
        return nearest

    def violation(self, s: Vector) -> Vector:
        """How far each entry is from the nearest point of K, by Moreau's decomposition."""
        return np.abs(self.project_dual(-s))

    def derivative(self, v: Vector) -> tuple[Matrix, Vector]:
        """The derivative of `project_dual`, as Q diag(θ) Qᵀ with Q orthogonal and 0 ≤ θ ≤ 1."""
        theta = (v > 0).astype(np.float64)
        theta[: self.zero] = 1
        bases = [sparse.eye_array(self.linear)]
        for block in self.blocks:
            t, w = v[block][0], v[block][1:]
            length = np.linalg.norm(w)
            if length <= abs(t):
                theta[block] = t > 0
                bases.append(sparse.eye_array(len(w) + 1))
                continue
            # The first two directions: along the nearest ray of the cone, and normal to it.
            unit = w / length
            basis = np.zeros((len(w) + 1,) * 2)
            basis[:, :2] = np.column_stack([np.r_[1, unit], np.r_[1, -unit]]) / np.sqrt(2)
            basis[1:, 2:] = np.linalg.qr(unit[:, None], mode="complete")[0][:, 1:]
            theta[block] = np.r_[1, 0, np.full(len(w) - 1, (1 + t / length) / 2)]
            bases.append(sparse.coo_array(basis))
        return sparse.block_diag(bases, format="csr"), theta
