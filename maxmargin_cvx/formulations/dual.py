"""The dual: one multiplier αᵢ per row. The rows appear only through the kernel."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Vector
from ..data import Dataset, row_weights
from ..errors import BackendError, DataError
from ..program import NO_BETA, Point, Program
from ..proof import Certificate
from ..spaces import Gram, Kernel, Rows
from .problem import Problem, checked_C
from .statement import Statement

LARGEST_CVXPY_KERNEL = 4000


class Dual(Problem):
    name = "dual"

    @property
    def text(self) -> str:
        product = "K(xᵢ, xⱼ)" if self.kernel else "xᵢ·xⱼ"
        bounds = "αᵢ ≥ 0" if math.isinf(self.C) else "0 ≤ αᵢ ≤ Cwᵢ"
        balance = ", Σαᵢyᵢ = 0" * self.fit_intercept
        return f"maximise Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼ{product} subject to {bounds}{balance}"

    @property
    def latex(self) -> str:
        return (
            r"\max\ \sum_i \alpha_i - \tfrac12\sum_{i,j} \alpha_i\alpha_j y_i y_j\,"
            + ("K(x_i, x_j)" if self.kernel else r"x_i \cdot x_j")
            + r" \quad\text{subject to}\quad "
            + (r"\alpha_i \ge 0" if math.isinf(self.C) else r"0 \le \alpha_i \le Cw_i")
            + r",\ \ \sum_i \alpha_i y_i = 0" * self.fit_intercept
        )

    def state(self, program: Program, cones: bool = True) -> Statement:
        import cvxpy as cp

        space, y = program.space, program.signs
        alpha = cp.Variable(program.n, name="alpha")
        if isinstance(space, Rows):
            squared_norm = cp.sum_squares(space.X.T @ cp.multiply(y, alpha))
        else:
            # CVXPY's own test of semidefiniteness rejects many Gram matrices, over rounding.
            squared_norm = cp.quad_form(alpha, cp.psd_wrap(whole_kernel(space) * np.outer(y, y)))

        constraints = {"lower": alpha >= 0}
        if not program.is_hard:
            constraints["upper"] = alpha <= program.upper
        if program.fit_intercept:
            constraints["balance"] = y @ alpha == 0

        def multiplier(name: str) -> Any:
            return constraints[name].dual_value if name in constraints else 0.0

        def recover() -> Point:
            coef = NO_BETA
            if isinstance(space, Rows):
                # With a huge C, β is a small difference of large terms.
                coef = ((y * alpha.value).astype(np.longdouble) @ space.X).astype(np.float64)
            return Point(coef, multiplier("balance"), alpha.value)

        return Statement(
            objective=cp.Maximize(cp.sum(alpha) - squared_norm / 2),
            constraints=constraints,
            variables={"alpha": alpha},
            recover=recover,
            upper=program.upper,
            surplus=lambda: multiplier("lower") - multiplier("upper"),
        )

    def multipliers(self, certificate: Certificate) -> Mapping[str, Vector | float]:
        (beta, intercept, alpha), surplus = certificate.point, certificate.margins - 1
        found: dict[str, Vector | float] = {"lower": np.maximum(surplus, 0) * (alpha == 0)}
        if math.isfinite(self.C):
            found["upper"] = np.maximum(-surplus, 0) * (alpha == self.upper)
        if self.fit_intercept:
            found["balance"] = intercept - self.intercept_shift(beta)
        return found

    def _checked_C(self, C: Any) -> float:
        return _checked_with_weights(C, weighted=self.weights is not None)


def whole_kernel(gram: Gram) -> Vector:
    """The matrix K that CVXPY needs, or a refusal if it is too large."""
    if gram.n > LARGEST_CVXPY_KERNEL:
        raise BackendError(
            f"CVXPY needs the whole {gram.n:,} × {gram.n:,} kernel matrix, which takes "
            f"{8e-9 * gram.n**2:,.1f} GB of memory, and about {1e-7 * gram.n**2:,.0f} GB with its "
            f"copies and factors. The limit is {LARGEST_CVXPY_KERNEL:,} rows. "
            "The native backend never forms that matrix."
        )
    matrix = gram.whole()
    return (matrix + matrix.T) / 2


def _checked_with_weights(C: Any, weighted: bool) -> float:
    checked = checked_C(C, infinite_allowed=True)
    if math.isinf(checked) and weighted:
        raise DataError("Weights price the slack, and C = inf allows none. Give a finite C.")
    return checked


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
    data = Dataset.of(X, y)
    C = _checked_with_weights(C, weighted=sample_weight is not None or class_weight is not None)
    if not isinstance(cache_size, Real) or not 0 < cache_size < math.inf:
        raise DataError(f"cache_size must be a positive number of megabytes, not {cache_size!r}.")
    weights = row_weights(data, sample_weight, class_weight)
    if kernel == "linear":
        return Dual(data, C, weights, bool(fit_intercept))
    data.require_in_memory("A kernel")
    # Class weights leave γ alone, as in scikit-learn; sample weights count as repeated rows.
    function = Kernel.of(
        data.X, row_weights(data, sample_weight, None), kernel, gamma, degree, coef0
    )
    return Dual(data, C, weights, bool(fit_intercept), function, int(cache_size * 2**20))
