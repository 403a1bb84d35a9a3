"""Files in format 1 must open in every release. Never regenerate those in models/: add others."""

import math
from pathlib import Path

import pandas as pd
import pytest

import maxmargin_cvx as mm

MODELS = Path(__file__).parent / "models"


def test_linear_model_with_text_columns():
    # From the rows (1, red, no), (2, blue, no), (2, red, yes), (4, blue, yes), at C = 100.
    model = mm.load(MODELS / "format1_text_columns.model")
    assert model.feature_names == ("size", "colour=blue", "colour=red")
    assert [*model.coef, model.intercept, model.objective] == pytest.approx([2, -1, 1, -4, 3])
    assert model.alpha == pytest.approx([2, 1, 3, 0])
    assert model.to_frame().index.tolist() == [2, 3, 4, 5]
    assert model.classifier.source.columns == ("id", "size", "colour", "ill")
    assert model.kkt().holds
    frame = pd.DataFrame({"colour": ["blue", "red"], "size": [1, 3]})
    assert model.decision_function(frame) == pytest.approx([-3, 3])
    assert model.predict(frame).tolist() == ["no", "yes"]


def test_polynomial_kernel_with_an_index():
    # Exclusive or, as in problems/xor.toml: f = ab.
    model = mm.load(MODELS / "format1_poly_kernel.model")
    assert math.isinf(model.C)
    assert model.alpha == pytest.approx([1 / 8] * 4)
    assert (model.index.name, model.index.tolist()) == ("corner", list("pqrs"))
    assert model.decision_function([[2, 3], [-1, 4]]) == pytest.approx([6, -4])
    assert model.predict([[2, 3], [-1, 4]]).tolist() == ["same", "mixed"]


def test_rbf_kernel_with_sparse_support_vectors():
    # The rows (1, 0) and (0, 1) at γ = ½ have K = 1/e, so both multipliers are 1/(1 − 1/e).
    model = mm.load(MODELS / "format1_sparse_rbf.model")
    alpha = 1 / (1 - math.exp(-1))
    assert model.alpha == pytest.approx([alpha] * 2)
    expected = alpha * (math.exp(-1 / 2) - math.exp(-5 / 2))
    assert model.decision_function([[0, 2]]) == pytest.approx([expected])
