"""The perceptron's loop, compiled. Importing this module imports Numba."""

from typing import Any

import numpy as np

from ..arrays import Vector
from ..compiled import compiled


@compiled
def run_passes(
    values: Any,
    columns: Any,
    starts: Any,
    signs: Vector,
    fit_intercept: bool,
    weights: Vector,
    passes: int,
    mistakes: Any,
) -> tuple[int, int, bool]:
    """Go through the rows in order, up to `passes` times, and update `weights` = (β, β₀).

    A sparse matrix comes as its three CSR arrays, and a dense one as its flat `values` alone.
    Each updated row is written to `mistakes`. Returns the passes and the updates made, and
    whether the last pass needed none.
    """
    # Unsigned positions spare each access the test for a negative index.
    d, updates, intercept = np.uint64(len(weights) - 1), 0, weights[-1]
    for done in range(1, passes + 1):
        before = updates
        for i in range(len(signs)):
            first = np.uint64(i) * d if starts is None else np.uint64(starts[i])
            count = d if starts is None else np.uint64(starts[i + 1]) - first
            score = 0.0
            for k in range(count):
                j = k if columns is None else np.uint64(columns[first + k])
                score += weights[j] * values[first + k]
            y = signs[i]
            if y * (score + intercept) <= 0:
                for k in range(count):
                    j = k if columns is None else np.uint64(columns[first + k])
                    weights[j] += y * values[first + k]
                intercept += y * fit_intercept
                mistakes[updates] = i
                updates += 1
        weights[-1] = intercept
        if updates == before:
            return done, updates, True
    return passes, updates, False
