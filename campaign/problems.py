"""Seeded problems with hard numbers. Each has one awkward trait, and a third have a second."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

SHAPES = {"small": 0.82, "two rows": 0.04, "wide": 0.09, "medium": 0.03, "tall": 0.015}
SHAPES["sparse"] = 1 - sum(SHAPES.values())
FORMULATIONS = ("soft_margin", "soft_margin", "dual", "dual", "hard_margin", "max_margin")


@dataclass(frozen=True)
class Case:
    X: np.ndarray | sparse.csr_array
    y: np.ndarray
    formulation: str = "soft_margin"
    C: float = 1.0
    weights: np.ndarray | None = None
    fit_intercept: bool = True
    description: str = ""

    @property
    def upper(self):
        return self.C * (np.ones(len(self.y)) if self.weights is None else self.weights)

    @property
    def dense(self):
        return self.X.toarray() if sparse.issparse(self.X) else self.X


def some(random, count):
    """A mask that picks at least one of `count`."""
    mask = random.random(count) < 0.3
    mask[random.integers(count)] = True
    return mask


def plain(random, X, y):
    return X, y


def ties(random, X, y):
    """Points of a grid, so that many lie exactly on the margin."""
    X = np.round(X * random.choice([0.7, 2]))
    return X, np.where(X[:, :2].sum(axis=1) > 0, 1, -1) if random.random() < 0.5 else y


def one_hot(random, X, y):
    return (random.uniform(0, 1.5, X.shape[1]) < X) * 1.0, y


def lone_row(random, X, y):
    chosen = X[:, 0].argmax() if random.random() < 0.5 else random.integers(len(y))
    return X, np.where(np.arange(len(y)) == chosen, 1, -1) * random.choice([-1, 1])


def thin_margin(random, X, y):
    """A few rows of each class lie 1e-2 to 1e-8 of the radius from a separating plane."""
    normal = random.normal(size=X.shape[1])
    normal /= np.linalg.norm(normal)
    heights, radius = X @ normal, np.linalg.norm(X, axis=1).max()
    half_width = radius * 10.0 ** -random.integers(2, 9)
    close = random.permutation(len(y)) < 2 * X.shape[1] + 2
    return X + np.outer(y * (half_width + np.abs(heights) * ~close) - heights, normal), y


def repeated_rows(random, X, y):
    rows = np.where(some(random, len(y)), random.integers(len(y), size=len(y)), np.arange(len(y)))
    return X[rows], y[rows]


def opposite_labels(random, X, y):
    rows = np.flatnonzero(some(random, len(y)))
    return np.vstack([X, X[rows]]), np.r_[y, -y[rows]]


def collinear_columns(random, X, y):
    """Exact multiples of columns, or mixtures that are collinear but for their rounding."""
    if random.random() < 0.5:
        return np.hstack([X, -2 * X[:, :3]]), y
    return np.hstack([X, X @ random.normal(size=(X.shape[1], 2))]), y


def constant_column(random, X, y):
    return np.column_stack([X, np.full(len(y), random.choice([1, 0.1, -7, 1e4]))]), y


def empty_columns(random, X, y):
    return X * ~some(random, X.shape[1]), y


def empty_rows(random, X, y):
    return X * ~some(random, len(y))[:, None], y


def mixed_units(random, X, y):
    powers = random.uniform(-4, 4, X.shape[1])
    powers[0], powers[-1] = 4, -4
    return X * 10**powers, y


def offset(random, X, y):
    size = 10.0 ** random.choice([3, 6, 9, 9])
    return X + size * random.uniform(-1, 1, X.shape[1]) * some(random, X.shape[1]), y


# Applied in this order, so that a later trait does not undo an earlier one.
TRAITS = (
    *(plain, ties, one_hot, lone_row, thin_margin, repeated_rows, opposite_labels),
    *(collinear_columns, constant_column, empty_columns, empty_rows, mixed_units, offset),
)
KEEP_SPARSE = (plain, lone_row, repeated_rows, opposite_labels, empty_columns, empty_rows)


def draw_rows(random, shape):
    rows, columns = {
        "two rows": ((2, 2), (1, 6)),
        "small": ((3, 40), (1, 8)),
        "wide": ((3, 12), (50, 400)),
        "medium": ((100, 400), (2, 20)),
        "tall": ((2600, 4000), (1, 8)),
        "sparse": ((500, 700), (1500, 3000)),
    }[shape]
    n, d = (random.integers(low, high + 1) for low, high in (rows, columns))
    if shape != "sparse":
        return random.normal(size=(n, d))
    X = np.zeros((n, d))
    np.put_along_axis(X, random.integers(d, size=(n, 12)), random.random((n, 12)), axis=1)
    return X


def with_both_classes(y):
    return y if np.ptp(y) else np.r_[-y[0], y[1:]]


def generate(seed, number):
    random = np.random.default_rng([seed, number])
    shape = random.choice(list(SHAPES), p=list(SHAPES.values()))
    formulation = str(random.choice(FORMULATIONS))
    hard = formulation in ("hard_margin", "max_margin")
    hard = hard or (formulation == "dual" and random.random() < 0.25)
    fit_intercept = bool(random.random() < 0.7)

    X = draw_rows(random, shape)
    scores = X @ random.normal(size=X.shape[1])
    noise = random.choice([0, 0, 0, 1] if hard else [0, 0.3, 1, 100])
    scores += noise * scores.std() * random.normal(size=len(X))
    level = np.quantile(scores, random.choice([0.5, 0.8])) if fit_intercept else 0
    y = with_both_classes(np.where(scores > level, 1, -1))
    choices = (*KEEP_SPARSE, mixed_units) if shape == "sparse" else TRAITS
    picks = random.choice(len(choices), 1 + (random.random() < 1 / 3), replace=False)
    traits = [choices[pick] for pick in sorted(picks)]
    for trait in traits:
        X, y = trait(random, X, y)
        y = with_both_classes(y)
    scale = 10.0 ** random.integers(-6, 7) if random.random() < 0.25 else 1.0
    X = sparse.csr_array(X * scale) if shape == "sparse" or random.random() < 0.1 else X * scale

    C, weights = math.inf if hard else 10.0 ** random.integers(-8, 11), None
    if not hard and random.random() < 0.3:
        whole = random.random() < 0.5
        weights = random.integers(4, size=len(y)) * 1.0 if whole else random.lognormal(size=len(y))
        weights[[y.argmin(), y.argmax()]] = 1
    words = [
        f"{formulation} {X.shape[0]}x{X.shape[1]} {shape} C={C:g} scale={scale:g}",
        *(trait.__name__ for trait in traits),
        *["weights"] * (weights is not None),
        *["no-intercept"] * (not fit_intercept),
        *["csr"] * sparse.issparse(X),
    ]
    return Case(X, y, formulation, C, weights, fit_intercept, " ".join(words))
