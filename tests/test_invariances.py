"""What the mathematics says must not change, or must change just so, in every formulation."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import maxmargin_cvx as mm

SOFT = ["soft_margin", "dual"]
HARD = ["hard_margin", "max_margin", "hard dual"]
every_formulation = pytest.mark.parametrize("formulation", SOFT + HARD)
quick = settings(max_examples=25)


class Task(NamedTuple):
    """Rows in general position, so that α and the support set are unique."""

    X: np.ndarray
    separable: np.ndarray
    noisy: np.ndarray
    C: float
    fit_intercept: bool
    seed: int

    @property
    def random(self):
        return np.random.default_rng([self.seed, 1])

    def labels(self, formulation):
        return self.noisy if formulation in SOFT else self.separable

    def solve(self, formulation, X=None, y=None, scale=1.0, backend="auto", **options):
        X, y = self.X if X is None else X, self.labels(formulation) if y is None else y
        if formulation in SOFT:
            options["C"] = self.C / scale**2
        elif formulation == "hard dual":
            formulation, options["C"] = "dual", math.inf
        problem = getattr(mm, formulation)(X, y, fit_intercept=self.fit_intercept, **options)
        return mm.solve(problem, backend)


@st.composite
def tasks(draw, intercepts=(True, False), powers=(-4, 4)):
    n, d, seed = draw(st.integers(2, 40)), draw(st.integers(1, 8)), draw(st.integers(0, 2**32))
    random = np.random.default_rng(seed)
    X, normal = random.normal(size=(n, d)), random.normal(size=d)
    X[:2] *= (np.sign(X[:2] @ normal) * [-1, 1])[:, None]
    separable = np.sign(X @ normal)
    noisy = np.where((random.random(n) < 0.2) & (np.arange(n) > 1), -separable, separable)
    C = 10.0 ** draw(st.integers(*powers))
    return Task(X, separable, noisy, C, draw(st.sampled_from(intercepts)), seed)


def assert_hyperplane(solution, coef, interval):
    size = np.linalg.norm(coef)
    assert_allclose(solution.coef, coef, rtol=0, atol=1e-6 * size + 1e-12)
    assert_allclose(solution.intercept_interval, interval, rtol=1e-6, atol=1e-6 * max(size, 1))


def assert_multipliers(solution, original, alpha):
    """With β = 0 every row of one class is on the margin, and α is not unique."""
    if original.coef.any():
        assert_allclose(solution.alpha, alpha, rtol=0, atol=1e-6 * alpha.max())
        assert_array_equal(solution.support, np.flatnonzero(alpha))


def assert_same(solution, original):
    assert_hyperplane(solution, original.coef, original.intercept_interval)
    assert_multipliers(solution, original, original.alpha)
    assert solution.objective == pytest.approx(original.objective, rel=1e-7)


@every_formulation
@quick
@given(task=tasks(intercepts=[True]), power=st.integers(0, 9))
def test_shifting_moves_only_the_intercept(formulation, task, power):
    shift = 10.0**power * task.random.normal(size=task.X.shape[1])
    far = task.X + shift
    original, shifted = task.solve(formulation, far - shift), task.solve(formulation, far)
    interval = np.array(original.intercept_interval) - shifted.coef @ shift
    assert_hyperplane(shifted, original.coef, interval)
    assert_multipliers(shifted, original, original.alpha)


@every_formulation
@quick
@given(task=tasks())
def test_rotating_the_rows_rotates_beta(formulation, task):
    rotation = np.linalg.qr(task.random.normal(size=(task.X.shape[1],) * 2))[0]
    original, rotated = task.solve(formulation), task.solve(formulation, task.X @ rotation)
    assert_hyperplane(rotated, original.coef @ rotation, original.intercept_interval)
    assert_multipliers(rotated, original, original.alpha)


@every_formulation
@quick
@given(task=tasks(powers=(-8, 10)), power=st.integers(-6, 6))
def test_units_change_nothing_once_C_is_rescaled(formulation, task, power):
    scale = 10.0**power
    original, scaled = task.solve(formulation), task.solve(formulation, task.X * scale, scale=scale)
    assert_allclose(scaled.coef * scale, original.coef, rtol=0, atol=1e-6 * original.norm)
    assert_allclose(scaled.intercept_interval, original.intercept_interval, rtol=1e-6, atol=1e-6)
    assert scaled.margin == pytest.approx(original.margin * scale, rel=1e-6)
    assert_multipliers(scaled, original, original.alpha / scale**2)


@every_formulation
@quick
@given(task=tasks(powers=(-8, 10)))
def test_permuting_the_rows_permutes_alpha(formulation, task):
    order, y = task.random.permutation(len(task.X)), task.labels(formulation)
    original, permuted = task.solve(formulation), task.solve(formulation, task.X[order], y[order])
    assert_hyperplane(permuted, original.coef, original.intercept_interval)
    assert_multipliers(permuted, original, original.alpha[order])


@every_formulation
@quick
@given(task=tasks(powers=(-8, 10)))
def test_swapping_the_labels_negates_the_hyperplane(formulation, task):
    original, swapped = (
        task.solve(formulation),
        task.solve(formulation, y=-task.labels(formulation)),
    )
    assert_hyperplane(swapped, -original.coef, -np.flip(original.intercept_interval))
    assert_multipliers(swapped, original, original.alpha)


@pytest.mark.parametrize("formulation", SOFT)
@given(task=tasks(powers=(-8, 10)))
def test_whole_weights_are_repeated_rows(formulation, task):
    weights = task.random.integers(1, 4, len(task.X))
    rows = np.repeat(np.arange(len(weights)), weights)
    weighted = task.solve(formulation, sample_weight=weights)
    repeated = task.solve(formulation, task.X[rows], task.noisy[rows])
    assert_hyperplane(weighted, repeated.coef, repeated.intercept_interval)
    assert_multipliers(weighted, repeated, np.bincount(rows, repeated.alpha))
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-7)


@pytest.mark.parametrize("formulation", SOFT)
@given(task=tasks(powers=(-8, 10)))
def test_weight_zero_drops_a_row_and_keeps_the_positions(formulation, task):
    kept = np.r_[True, True, task.random.random(len(task.X) - 2) < 0.6]
    weighted = task.solve(formulation, sample_weight=kept * 1.0)
    dropped = task.solve(formulation, task.X[kept], task.noisy[kept])
    alpha = np.zeros(len(kept))
    alpha[kept] = dropped.alpha
    assert not weighted.alpha[~kept].any()
    assert_hyperplane(weighted, dropped.coef, dropped.intercept_interval)
    assert_multipliers(weighted, dropped, alpha)


@every_formulation
@quick
@given(task=tasks(powers=(-8, 10)))
def test_beta_depends_on_the_support_vectors_alone(formulation, task):
    original = task.solve(formulation)
    # Rows 0 and 1 keep both classes there, which the support set need not without an intercept.
    rows = np.union1d(original.support, [0, 1])
    reduced = task.solve(formulation, task.X[rows], task.labels(formulation)[rows])
    assert_allclose(reduced.coef, original.coef, rtol=0, atol=1e-6 * original.norm)


@every_formulation
@quick
@given(task=tasks())
def test_containers_agree(formulation, task):
    # Mostly empty columns keep the sparse matrix sparse on its way to the engine.
    X = np.hstack([task.X, np.zeros_like(task.X)])
    original = task.solve(formulation, X)
    for container in (sparse.csr_array, sparse.csc_matrix, pd.DataFrame, np.ndarray.tolist):
        assert_same(task.solve(formulation, container(X)), original)
    assert_same(task.solve(formulation, pl.DataFrame(X, orient="row")), original)


@pytest.mark.parametrize(
    ("primal", "dual"),
    [("soft_margin", "dual"), ("hard_margin", "hard dual"), ("max_margin", "hard dual")],
)
@settings(max_examples=12)
@given(task=tasks(powers=(-2, 2)))
def test_primal_and_dual_agree(primal, dual, task):
    """Through CVXPY, where they are different programs."""
    native = task.solve(primal)
    assert_same(task.solve(primal, backend="clarabel"), native)
    assert_same(task.solve(dual, backend="clarabel"), native)
