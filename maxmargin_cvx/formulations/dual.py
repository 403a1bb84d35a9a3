"""The dual: one multiplier αᵢ per row. The rows appear only through the kernel."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Vector
from ..data import Dataset, row_weights
from ..errors import DataError
from ..program import NO_BETA, Point, Program
from ..proof import Certificate
from ..spaces import Kernel, Rows
from .problem import Problem, checked_C
from .statement import Statement


class Dual(Problem):
    name = "dual"
    text = "maximise Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ) subject to 0 ≤ αᵢ ≤ Cwᵢ, Σαᵢyᵢ = 0"
    latex = (
        r"\max\ \sum_i \alpha_i - \tfrac12\sum_{i,j} \alpha_i\alpha_j y_i y_j K(x_i, x_j)"
        r" \quad\text{subject to}\quad 0 \le \alpha_i \le Cw_i,\ \ \sum_i \alpha_i y_i = 0"
    )

    def state(self, program: Program, cones: bool = True) -> Statement:
        import cvxpy as cp

        space, y = program.space, program.signs
        alpha = cp.Variable(program.n, name="alpha")
        variables = {"alpha": alpha}
        if isinstance(space, Rows):
            variables["beta"] = beta = space.X.T @ cp.multiply(y, alpha)
            squared_norm = cp.sum_squares(beta)
        else:
            squared_norm = cp.quad_form(alpha, cp.psd_wrap(space.whole() * np.outer(y, y)))

        constraints = {"lower": alpha >= 0}
        if not program.is_hard:
            constraints["upper"] = alpha <= program.upper
        if program.fit_intercept:
            constraints["balance"] = y @ alpha == 0

        def recover() -> Point:
            intercept = float(constraints["balance"].dual_value) if program.fit_intercept else 0.0
            return Point(beta.value if "beta" in variables else NO_BETA, intercept, alpha.value)

        return Statement(
            cp.Maximize(cp.sum(alpha) - squared_norm / 2), constraints, variables, recover
        )

    def multipliers(self, certificate: Certificate) -> Mapping[str, Vector | float]:
        (beta, intercept, alpha), surplus = certificate.point, certificate.margins - 1
        found: dict[str, Vector | float] = {"lower": np.maximum(surplus, 0) * (alpha == 0)}
        if not self.program.is_hard:
            found["upper"] = np.maximum(-surplus, 0) * (alpha == self.program.upper)
        if self.fit_intercept:
            found["balance"] = intercept - self.program.intercept_shift(beta)
        return found


def dual(
    X: Any,
    y: Any,
    C: float = 1.0,
    *,
    kernel: Any = "linear",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
    cache_size: float = 1024,
    sample_weight: Any = None,
    class_weight: Any = None,
    fit_intercept: bool = True,
) -> Problem:
    """Maximise Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ) subject to 0 ≤ αᵢ ≤ Cwᵢ and Σαᵢyᵢ = 0.

    `C=math.inf` gives the hard margin's dual. The kernel's arguments are scikit-learn's, and
    `cache_size` bounds the kernel rows that the native engine keeps, in megabytes.
    """
    data, C = Dataset.of(X, y), checked_C(C, infinite_allowed=True)
    if math.isinf(C) and (sample_weight is not None or class_weight is not None):
        raise DataError("Weights price the slack, and C = inf allows none. Give a finite C.")
    if not isinstance(cache_size, Real) or not 0 < cache_size < math.inf:
        raise DataError(f"cache_size must be a positive number of megabytes, not {cache_size!r}.")
    weights = row_weights(data, sample_weight, class_weight)
    # Class weights leave γ alone, as in scikit-learn; sample weights count as repeated rows.
    function = Kernel.of(
        data.X, row_weights(data, sample_weight, None), kernel, gamma, degree, coef0
    )
    return Dual(data, C, weights, bool(fit_intercept), function, int(cache_size * 2**20))
