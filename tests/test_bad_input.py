"""Bad input gets a DataError that names the cause and the place."""

import datetime
import math
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import maxmargin_cvx as mm

pytestmark = pytest.mark.filterwarnings("error")

X = np.array([[0.0, 0], [1, 0], [3, 2], [4, 5]])
Y = [0, 0, 1, 1]
every_builder = pytest.mark.parametrize(
    "builder",
    [mm.hard_margin, mm.soft_margin, mm.dual, mm.max_margin, partial(mm.dual, kernel="rbf")],
)
builders_with_C = pytest.mark.parametrize("builder", [mm.soft_margin, mm.dual])


def refused(words):
    return pytest.raises(mm.DataError, match=words)


def with_cell(value):
    rows = X.tolist()
    rows[2][1] = value
    return rows


def with_column(values, library=pd):
    return library.DataFrame({"a": X[:, 0], "b": values})


def test_a_data_error_is_a_value_error_under_the_common_root():
    assert issubclass(mm.DataError, ValueError)
    assert issubclass(mm.DataError, mm.MaxMarginError)


@given(
    st.integers(0, 5),
    st.integers(0, 3),
    st.sampled_from([(np.nan, "NaN"), (np.inf, "infinity"), (-np.inf, "infinity")]),
    st.sampled_from([np.float16, np.float32, np.float64]),
    st.sampled_from([np.asarray, np.asfortranarray, np.ndarray.tolist, pd.DataFrame]),
)
def test_nan_and_infinity_are_placed(row, column, fault, dtype, container):
    rows = np.eye(6, 4, dtype=dtype)
    rows[row, column], cause = fault
    for given_rows in (container(rows), sparse.csc_array(rows.astype(np.float32))):
        with refused(f"{cause}.* in row {row}, column {column}\\.$"):
            mm.soft_margin(given_rows, [0, 1] * 3)


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_the_first_of_many_faults_in_a_large_matrix_is_placed(container):
    rows = np.ones((200_000, 8))
    rows[150_001, 6] = rows[-1, 0] = rows[-1, 1] = np.nan
    with refused("in row 150001, column 6, and 2 more"):
        mm.soft_margin(container(rows), np.arange(len(rows)) % 2)


DAYS = [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)]
BAD_ROWS = {
    "NaN": (with_cell(np.nan), "NaN.* row 2, column 1"),
    "None": (with_cell(None), "missing.* row 2, column 1"),
    "word": (with_cell("abc"), "'abc'.* not a number.* row 2, column 1"),
    "nested": (with_cell([1, 2]), "not a number.* row 2, column 1"),
    "huge": (with_cell(1e200), "past the limit.* row 2, column 1"),
    "huge integer": (with_cell(10**400), "row 2, column 1"),
    "masked": (np.ma.masked_equal(X, 2), "missing.* row 2, column 1"),
    "complex": (X + 1j, "complex.* real numbers"),
    "complex sparse": (sparse.csr_array(X + 1j), "complex.* real numbers"),
    "complex masked": (np.ma.array(X + 1j), "complex.* real numbers"),
    "dates": (X.astype(int).astype("datetime64[D]"), "datetime.* real numbers"),
    "ragged": ([[0, 0], [1, 0], [3], [4, 5]], "Row 2 of X has 1 values, but row 0 has 2"),
    "ragged blocks": ([np.ones((2, 2)), np.ones((2, 3))] * 2, "X "),
    "flat": (X[:, 0], r"shape is \(4,\).*reshape"),
    "flat series": (pd.Series(X[:, 0]), r"shape is \(4,\).*reshape"),
    "flat polars series": (pl.Series(X[:, 0]), r"shape is \(4,\).*reshape"),
    "flat sparse": (sparse.coo_array(X[:, 0]), r"shape is \(4,\)"),
    "three axes": (np.ones((4, 2, 2)), r"shape is \(4, 2, 2\)"),
    "three sparse axes": (sparse.coo_array(np.ones((4, 2, 2))), r"shape is \(4, 2, 2\)"),
    "no rows": (X[:0], "empty"),
    "no columns": (X[:, :0], "empty"),
    "empty list": ([], "empty"),
    "empty sparse": (sparse.csr_array((0, 2)), "empty"),
    "empty pandas": (pd.DataFrame(), "empty"),
    "empty polars": (pl.DataFrame(), "empty"),
    "nothing": (None, "not a NoneType"),
    "file name": ("rows.csv", "not a str"),
    "dict": ({"a": X[:, 0]}, "not a dict"),
    "lazy polars": (pl.LazyFrame(X), "not a LazyFrame"),
    "pandas NA": (with_column(pd.array([1, 2, None, 4])), "missing.* row 2, column 'b'"),
    "pandas NA object": (with_column([1, 2, pd.NA, 4]), "<NA>.* row 2, column 'b'"),
    "pandas category": (with_column(pd.Categorical([1, 2, None, 4])), "row 2, column 'b'"),
    "pandas word": (with_column(["1", "2", "?", "4"]), r"'\?'.* row 2, column 'b'"),
    "pandas text category": (with_column(pd.Categorical(list("uvuv"))), "'u'.* column 'b'"),
    "pandas dates": (with_column(pd.to_datetime(DAYS)), "Column 'b'.* real numbers"),
    "pandas date category": (with_column(pd.Categorical(pd.to_datetime(DAYS))), "olumn 'b'"),
    "pandas complex": (with_column(X[:, 1] + 1j), "Column 'b'.* real numbers"),
    "pandas sparse NaN": (
        pd.DataFrame(with_cell(np.nan)).astype(pd.SparseDtype(float)),
        "NaN.* row 2, column 1",
    ),
    "polars null": (with_column([1, 2, None, 4], pl), "missing.* row 2, column 'b'"),
    "polars word": (with_column(["1", "2", "?", "4"], pl), r"'\?'.* row 2, column 'b'"),
    "polars category": (
        with_column(pl.Series(list("uvuv"), dtype=pl.Categorical), pl),
        "'u'.* row 0, column 'b'",
    ),
    "polars dates": (with_column(DAYS, pl), "Column 'b'.* real numbers"),
    "polars lists": (with_column([[1], [2], [3], [4, 5]], pl), "olumn 'b'"),
}


@pytest.mark.parametrize("case", BAD_ROWS)
def test_bad_rows_are_refused_in_building_and_in_predicting(case):
    rows, words = BAD_ROWS[case]
    for builder in (mm.hard_margin, mm.soft_margin, mm.dual, mm.max_margin):
        with refused(words):
            builder(rows, Y)
    solution = mm.solve(mm.soft_margin(X, Y))
    with refused(words):
        solution.predict(rows)


def test_large_values_within_the_limit_are_not_mistaken_for_infinity():
    assert mm.soft_margin((X * 1e37).astype(np.float32), Y).data.X.max() == np.float32(5e37)
    assert mm.soft_margin(np.full((4, 2), 9e99), Y).data.X.max() == 9e99


BAD_LABELS = {
    "one class": (["a"] * 4, "only one class, 'a'"),
    "one numeric class": ([1] * 4, "only one class, 1"),
    "three classes": ([0, 1, 2, 2], r"3 classes \(0, 1, 2\).*SVC"),
    "too few": ([0, 1, 1], "4 rows, but y has 3"),
    "empty": ([], "4 rows, but y has 0"),
    "nothing": (None, "one value per row.* NoneType"),
    "column name": ("label", "one value per row.* str"),
    "two columns": (np.eye(4, 2), r"shape is \(4, 2\)"),
    "ragged": ([[0], [0], [1, 1], [1]], "one value per row"),
    "NaN": ([0, 0, np.nan, 1], "row 2"),
    "NaN as the second class": ([0, 0, np.nan, np.nan], "row 2"),
    "infinity": ([0, 0, np.inf, np.inf], "infinite in row 2"),
    "None": (["a", "a", None, "b"], "missing.* row 2"),
    "NaN among text": (["a", "a", np.nan, np.nan], "missing.* row 2"),
    "NaT": (np.array([DAYS[0], DAYS[0], None, None], "datetime64[D]"), "missing.* row 2"),
    "masked": (np.ma.array(Y, mask=[0, 0, 1, 0]), "missing.* row 2"),
    "pandas NA": (pd.Series([False, False, None, True], dtype="boolean"), "missing.* row 2"),
    "polars null": (pl.Series([0, 0, None, 1]), "missing.* row 2"),
    "numbers and text": ([1, 1, "a", "a"], "cannot be put in order"),
    "a number and its text": ([1, "1", "a", "a"], "cannot be put in order"),
}


@every_builder
@pytest.mark.parametrize("case", BAD_LABELS)
def test_bad_labels(builder, case):
    labels, words = BAD_LABELS[case]
    with refused(words):
        builder(X, labels)


def test_a_message_lists_only_a_few_of_many_classes():
    with refused(r"1000 classes \(0, 1, 2, 3, 4, 5, …\)"):
        mm.soft_margin(np.ones((1000, 1)), range(1000))


@builders_with_C
@pytest.mark.parametrize("C", [0, -1, -math.inf, math.nan, "1", None, [1], 1j])
def test_bad_C(builder, C):
    with refused("C must be a positive number"):
        builder(X, Y, C)


def test_an_infinite_C_points_to_the_hard_margin():
    with refused("hard_margin"):
        mm.soft_margin(X, Y, math.inf)


@builders_with_C
@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ({"sample_weight": [1, 1, -2, 1]}, "not negative, but is -2 in row 2"),
        ({"sample_weight": [1, 1, np.nan, 1]}, "nan in row 2"),
        ({"sample_weight": [1, 1, np.inf, 1]}, "inf in row 2"),
        ({"sample_weight": [1, 1, None, 1]}, "row 2"),
        ({"sample_weight": [1, 1, "heavy", 1]}, "sample_weight must hold numbers.*heavy"),
        ({"sample_weight": [1, 1, 1j, 1]}, "real numbers"),
        ({"sample_weight": [1, 1, 1]}, "4 rows, but sample_weight has 3"),
        ({"sample_weight": np.ones((4, 2))}, r"sample_weight.* \(4, 2\)"),
        ({"sample_weight": 2}, "sample_weight must hold one value per row"),
        ({"sample_weight": [0, 0, 1, 1]}, "class 0 has zero weight"),
        ({"sample_weight": [0, 0, 0, 0], "class_weight": "balanced"}, "zero weight"),
        ({"class_weight": {1: 0}}, "class 1 has zero weight"),
        ({"class_weight": {1: -1}}, "not negative, but is -1 for 1"),
        ({"class_weight": {1: np.nan}}, "nan for 1"),
        ({"class_weight": {1: "2"}}, "'2' for 1"),
        ({"class_weight": {"1": 2}}, r"names \['1'\], but the classes are \[0, 1\]"),
        ({"class_weight": "even"}, 'a dict or "balanced"'),
        ({"class_weight": np.array([1, 2])}, 'a dict or "balanced"'),
    ],
)
def test_bad_weights(builder, weights, words):
    with refused(words):
        builder(X, Y, **weights)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kernel": "gaussian"}, "Unknown kernel 'gaussian'.*rbf"),
        ({"kernel": "rbf", "gamma": -1}, "gamma"),
        ({"kernel": "rbf", "gamma": "wide"}, "gamma"),
        ({"kernel": "poly", "degree": 2.5}, "degree"),
        ({"kernel": "poly", "coef0": np.nan}, "coef0"),
        ({"kernel": "precomputed"}, r"square.*\(4, 2\)"),
        ({"kernel": "rbf", "cache_size": 0}, "cache_size"),
        ({"kernel": lambda A, B: np.ones(3)}, "one value per pair"),
        ({"kernel": lambda A, B: -A @ B.T}, "not positive semidefinite"),
    ],
)
def test_bad_kernels(options, words):
    with refused(words):
        mm.solve(mm.dual(X, Y, **options))


@pytest.mark.parametrize(
    "options", [{"tol": 0}, {"tol": math.nan}, {"time_limit": -1}, {"warm_start": X}]
)
def test_bad_arguments_of_solve(options):
    with refused(next(iter(options))):
        mm.solve(mm.soft_margin(X, Y), **options)


def test_new_rows_must_have_the_columns_of_the_model():
    solution = mm.solve(mm.soft_margin(with_column(X[:, 1]), Y))
    with refused("3 columns, but the model takes 2"):
        solution.predict(np.ones((1, 3)))
    with refused(r"lacks the columns \['b'\]"):
        solution.predict(pd.DataFrame({"a": [1], "c": [2]}))
    with refused("more than one column named 'b'"):
        solution.predict(pd.DataFrame([[1, 2, 3]], columns=["b", "a", "b"]))
