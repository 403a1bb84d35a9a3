"""Where each training row goes in a picture.

One or two columns are drawn as they are. Anything else is seen along β, so that distances to the
hyperplane stay true, and along the direction across β in which the rows spread most.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from ..analysis.training import centred_gram, products
from ..arrays import Indices, Vector, spaced, to_dense
from ..data import Dataset
from ..display.phrases import column_name
from ..formulations import Problem
from ..solution import Solution
from .style import label_text

# More marks than this hide each other.
MOST_ROWS = 3000
FEWEST_OF_A_CLASS = 200
# The main direction is found from this many rows at most.
LANDMARKS = 600

# A function on the picture's plane, from an array of points to a value for each.
Field = Callable[[Vector], Vector]


@dataclass(frozen=True, eq=False)
class View:
    """`points[k]` is the place of training row `rows[k]`.

    A flat view has one dimension only. One that `keeps_angles` wants equal scales on its axes.
    """

    rows: Indices
    points: Vector
    labels: tuple[str, str]
    is_flat: bool = False
    keeps_angles: bool = False


def shown_rows(signs: Vector, essential: Indices) -> Indices:
    """All rows, or an even sample of each class together with the essential ones."""
    parts = [essential[spaced(len(essential), MOST_ROWS // 10)]]
    for members in np.flatnonzero(signs < 0), np.flatnonzero(signs > 0):
        share = max(MOST_ROWS * len(members) // len(signs), FEWEST_OF_A_CLASS)
        parts.append(members[spaced(len(members), share)])
    return np.unique(np.concatenate(parts))


def own_columns(data: Dataset, rows: Indices) -> View:
    """A single column has the sign y for its height."""
    X = to_dense(data.X[rows])
    names = [label_text(column_name(data.feature_names, j)) for j in range(data.d)]
    if data.d == 1:
        return View(rows, np.column_stack([X, data.signs[rows]]), (names[0], "y"), is_flat=True)
    return View(rows, X, (names[0], names[1]), keeps_angles=True)


def projected(problem: Problem, rows: Indices, solution: Solution | None) -> View:
    """Along β and across it or, where there is no β, in the two main directions."""
    space = "" if problem.kernel is None else ", in feature space"
    if solution is None or not solution.norm:
        landmarks, weights = main_directions(problem)
        points = np.column_stack([products(problem, rows, landmarks, w) for w in weights])
        labels = (f"main direction{space}", "second direction")
        return View(rows, points - points.mean(axis=0), labels)
    along = solution.geometric_margins * solution.signs
    landmarks, (weights, _) = main_directions(problem, along)
    across = products(problem, rows, landmarks, weights)
    across -= along[rows] * (weights @ along[landmarks])
    labels = (f"signed distance along β{space}", "main direction across β")
    return View(rows, np.column_stack([along[rows], across - across.mean()]), labels)


def main_directions(problem: Problem, along: Vector | None = None) -> tuple[Indices, Vector]:
    """The two principal directions, each as weights on a few landmark rows.

    `along` holds every row's coordinate in a direction that is taken out first. Only inner
    products are used, so the same steps serve dense rows, sparse rows and kernels.
    """
    landmarks = spaced(problem.data.n, LANDMARKS)
    gram = centred_gram(problem, landmarks)
    noise = 1e-13 * np.trace(gram)
    if along is not None:
        taken = along[landmarks] - along[landmarks].mean()
        gram -= np.outer(taken, taken)
    variances, vectors = eigh(gram)
    weights = np.zeros((2, len(landmarks)))
    for row, variance, vector in zip(weights, variances[::-1], vectors.T[::-1], strict=False):
        if variance > noise:
            # An eigenvector's sign is arbitrary: fix it, so that the picture does not flip.
            vector = vector * np.sign(vector[np.abs(vector).argmax()])
            row[:] = (vector - vector.mean()) / np.sqrt(variance)
    return landmarks, weights
