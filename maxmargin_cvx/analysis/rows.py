"""What a solution says of each training row. None of it needs the rows themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import EPSILON, Indices, Mask, Vector
from ..counts import misclassified
from ..proof import residual_limit

if TYPE_CHECKING:
    import pandas as pd

    from ..solution import Solution

ROLES = ("outside", "on the margin", "inside the margin", "misclassified")
OUTSIDE, ON_THE_MARGIN, INSIDE, MISCLASSIFIED = range(4)


def free(solution: Solution) -> Mask:
    """The rows with 0 < αᵢ < Cwᵢ, which complementarity holds on the margin."""
    between = (solution.alpha > 0) & (solution.alpha < solution.upper)
    # In a user's formulation α need not say that much.
    return between & (np.abs(solution.functional_margins - 1) <= residual_limit(solution.tol))


def roles(solution: Solution) -> Indices:
    """Each row's position in `ROLES`.

    Complementarity puts a row with αᵢ = 0 on or outside the margin, one with αᵢ = Cwᵢ on or
    inside it, and any other on it. A row at either bound is on the margin only if it is as
    close to it as this solution can resolve.
    """
    margins = solution.functional_margins
    surplus = margins - 1
    tie = _resolution(solution, surplus[free(solution)])
    outside, inside = surplus > tie, (surplus < -tie) & (solution.slack > 0)
    wrong = inside & misclassified(margins, solution.signs)
    return np.select([wrong, inside, outside], [MISCLASSIFIED, INSIDE, OUTSIDE], ON_THE_MARGIN)


def row_frame(solution: Solution) -> pd.DataFrame:
    import pandas as pd

    columns = {
        "label": solution.classes[(solution.signs > 0).astype(np.intp)],
        "alpha": solution.alpha,
        "slack": solution.slack,
        "functional_margin": solution.functional_margins,
        "geometric_margin": solution.geometric_margins,
        "role": pd.Categorical.from_codes(roles(solution), pd.Index(ROLES), ordered=True),
    }
    return pd.DataFrame(columns, index=solution.index)


def _resolution(solution: Solution, known_ties: Vector) -> float:
    """How far from 1 the margin of a row that is exactly on it may have come out."""
    # At a tiny C all scores lie close together, and so must a tie.
    spread = float(np.ptp(solution.functional_margins * solution.signs))
    rounding = 16 * EPSILON * (1 + abs(solution.intercept))
    return max(4 * float(np.abs(known_ties).max(initial=0)), 1e-9 * min(spread, 1), rounding)
