"""The same rows and labels give the same answer in every container, and are never changed."""

import copy
import dataclasses
import datetime
import pickle
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import maxmargin_cvx as mm
from maxmargin_cvx.data import Targets
from maxmargin_cvx.data.labels import LONG_SERIES

# The nearest rows are (1, 0, 0) and (3, 2, 0), so β = (½, ½, 0), β₀ = −3/2 and α = ¼ on each.
ROWS = np.array([[0, 0, 0], [3, 2, 0], [1, 0, 0], [6, 3, 1], [0, 0, 2], [4, 5, 0]])
POSITIVE = np.array([0, 1, 0, 1, 0, 1])
NAMES = ["a", "b", "c"]
BUILDERS = [mm.hard_margin, mm.soft_margin, mm.dual, mm.max_margin]


def with_wide_indices(X):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def unsorted_with_duplicates(X):
    """Every entry, zeros too, stored as two halves, with the columns descending."""
    n, d = X.shape
    columns = np.tile(np.arange(d)[::-1], 2 * n)
    halves = np.tile(X[:, ::-1], 2).ravel() / 2
    return sparse.csr_array((halves, columns, np.arange(n + 1) * 2 * d), shape=X.shape)


def frame(X, dtype=None):
    return pd.DataFrame(X, columns=NAMES).astype(dtype or X.dtype)


def polars_frame(X, *dtypes):
    return pl.DataFrame(X, schema=NAMES).cast(dict(zip(NAMES, dtypes, strict=False)))


NUMBER_TYPES = ["i1", "u1", "i4", "u8", "f2", "f4", "f8", ">f4", ">f8", "longdouble", "O"]
SPARSE_FORMATS = ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"]
CONTAINERS = {
    "lists": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X.tolist())),
    "list of arrays": list,
    "decimals": lambda X: [[Decimal(v) for v in row] for row in X.tolist()],
    "fractions": lambda X: [[Fraction(v) for v in row] for row in X.tolist()],
    **{name: lambda X, name=name: X.astype(name) for name in NUMBER_TYPES},
    "Fortran": lambda X: np.asfortranarray(X, np.float64),
    "Fortran float32": lambda X: np.asfortranarray(X, np.float32),
    "strided": lambda X: X.repeat(2, axis=0).repeat(2, axis=1).astype(float)[::2, ::2],
    "reversed": lambda X: X[::-1, ::-1].astype(float, order="C")[::-1, ::-1],
    "matrix": lambda X: sparse.csr_matrix(X.astype(float)).todense(),
    "masked": np.ma.array,
    **{
        f"{name}_{kind}": getattr(sparse, f"{name}_{kind}")
        for name in SPARSE_FORMATS
        for kind in ("array", "matrix")
    },
    "sparse float32": lambda X: sparse.csr_array(X, dtype=np.float32),
    "sparse int64 indices": with_wide_indices,
    "sparse duplicates": unsorted_with_duplicates,
    "sparse duplicates float32": lambda X: unsorted_with_duplicates(X.astype(np.float32)),
    **{
        f"pandas {name}": lambda X, name=name: frame(X, name)
        for name in ("int64", "float32", "float64", "Int64", "Float32", "category", "object")
    },
    "pandas mixed": lambda X: frame(X, {"a": "Int8", "b": "category", "c": "float32"}),
    "pandas sparse": lambda X: frame(X, pd.SparseDtype(float, 0)),
    "pandas sparse about 1": lambda X: frame(X, pd.SparseDtype(float, 1)),
    "polars": polars_frame,
    "polars float32": lambda X: polars_frame(X, *[pl.Float32] * 3),
    "polars mixed": lambda X: polars_frame(X, pl.UInt8, pl.Float32, pl.Decimal(9, 2)),
    "polars int128": lambda X: polars_frame(X, pl.Int128),
}


def assert_known_answer(solution):
    assert_allclose(solution.coef, [0.5, 0.5, 0], atol=1e-9)
    assert solution.intercept == pytest.approx(-1.5)
    assert_allclose(solution.alpha, [0, 0.25, 0.25, 0, 0, 0], atol=1e-9)


def stored(X):
    """All that a container holds, down to the order of a sparse matrix's entries."""
    if sparse.issparse(X) and hasattr(X, "indices"):
        return pickle.dumps((X.data, X.indices, X.indptr))
    return repr(X.toarray().tolist() if sparse.issparse(X) else X)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_of_rows(container):
    X = CONTAINERS[container](ROWS)
    before = stored(X)
    for builder in BUILDERS:
        solution = mm.solve(builder(X, POSITIVE))
        assert_known_answer(solution)
    assert_allclose(solution.decision_function(X), [-1.5, 1, -1, 3, -1.5, 3])
    assert solution.feature_names == (tuple(NAMES) if container[:2] in ("pa", "po") else None)
    curved, wanted = (mm.solve(mm.dual(rows, POSITIVE, kernel="rbf")) for rows in (X, ROWS))
    assert_allclose(curved.decision_function(X), wanted.decision_function(ROWS))
    assert_array_equal(mm.SVC().fit(X, POSITIVE).predict(X), wanted.predict(ROWS))
    assert stored(X) == before


@pytest.mark.parametrize("container", [np.asarray, sparse.coo_array, pd.DataFrame, pl.DataFrame])
def test_true_and_false_are_one_and_zero(container):
    solution = mm.solve(mm.hard_margin(container(np.eye(2, dtype=bool)), [0, 1]))
    assert_allclose(solution.coef, [-1, 1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("order", "CF")
def test_read_only_memory_maps(tmp_path, dtype, order):
    def mapped(name, array):
        np.save(tmp_path / name, array)
        return np.load(tmp_path / name, mmap_mode="r")

    X, y = mapped("X.npy", ROWS.astype(dtype, order=order)), mapped("y.npy", POSITIVE)
    weights = mapped("w.npy", np.full(6, 2.0))
    assert_known_answer(mm.solve(mm.soft_margin(X, y, sample_weight=weights)))
    assert_array_equal(mm.solve(mm.dual(X, y, kernel="rbf")).predict(X), POSITIVE)


def test_inputs_stay_writeable_and_the_solution_does_not_follow_them():
    X, y, weights = ROWS + 1e6, POSITIVE * 2.0 - 1, np.ones(6)
    solutions = [
        mm.solve(mm.dual(X, y, kernel=kernel, sample_weight=weights, class_weight={1: 2}))
        for kernel in ("linear", "rbf")
    ]
    assert_array_equal(X, ROWS + 1e6)
    assert_array_equal(weights, 1)
    X[:], y[:], weights[:] = 0, 0, 0
    for solution in solutions:
        assert_array_equal(solution.predict(ROWS + 1e6), POSITIVE * 2 - 1)
        assert_array_equal(solution.upper, POSITIVE + 1)


LABEL_PAIRS = [
    (0, 1),
    (-1.0, 1.0),
    (0.25, 0.5),
    (False, True),
    (2**62, 2**62 + 1),
    ("no", "yes"),
    ("10", "9"),
    ("", "nan"),
    (b"a", b"b"),
    (datetime.date(1999, 1, 1), datetime.date(2000, 1, 1)),
    (Decimal("1.5"), Decimal("2.5")),
]
LABEL_CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "array": np.array,
    "objects": lambda y: np.array(y, dtype=object),
    "column": lambda y: [[label] for label in y],
    "pandas": lambda y: pd.Series(y, index=range(len(y), 0, -1)),
    "pandas nullable": lambda y: pd.Series(y).convert_dtypes(),
    "pandas categorical": lambda y: pd.Series(pd.Categorical(y, sorted(set(y), reverse=True))),
    "pandas frame": lambda y: pd.DataFrame({"label": y}),
    "polars": pl.Series,
    "polars frame": lambda y: pl.DataFrame({"label": y}),
}


@pytest.mark.parametrize("container", LABEL_CONTAINERS)
@pytest.mark.parametrize("pair", LABEL_PAIRS, ids=str)
def test_the_later_label_is_positive_and_comes_back_as_given(container, pair):
    labels = [pair[code] for code in POSITIVE]
    solution = mm.solve(mm.soft_margin(ROWS, LABEL_CONTAINERS[container](labels)))
    assert_known_answer(solution)
    assert solution.classes.tolist() == list(pair)
    assert solution.predict(ROWS).tolist() == labels


@pytest.mark.parametrize(
    "series",
    [
        pd.Series,
        lambda y: pd.Series(y, dtype="string"),
        lambda y: pd.Series(pd.Categorical(y, ["unused", "c", "b", "a"])),
        pd.Categorical,
        pl.Series,
        lambda y: pl.Series(y, dtype=pl.Categorical),
        lambda y: pl.Series(y, dtype=pl.Enum(["unused", "c", "b", "a"])),
        lambda y: np.array(y, dtype=np.dtypes.StringDType(na_object=None)),
    ],
)
@pytest.mark.parametrize("repeats", [2, LONG_SERIES])
def test_short_and_long_series_of_text(series, repeats):
    labels = ["b", "c", "a"] * repeats
    targets = Targets.of(series(labels), len(labels))
    assert targets.classes.tolist() == ["a", "b", "c"]
    assert targets.codes.tolist() == [1, 2, 0] * repeats
    labels[4] = None
    with pytest.raises(mm.DataError, match=r"missing.* row 4"):
        Targets.of(series(labels), len(labels))


@given(
    st.one_of(
        st.lists(st.sampled_from(values), min_size=1)
        for values in ([-3, 0, 7], [-0.0, 0.0, 2.5], [True, False], ["b", "ab", "é"])
    ),
    st.sampled_from([None, object]),
)
def test_codes_lead_back_to_the_labels(labels, dtype):
    targets = Targets.of(np.array(labels, dtype=dtype), len(labels))
    assert targets.classes.tolist() == sorted(set(labels))
    assert targets.classes[targets.codes].tolist() == labels


@pytest.mark.parametrize("container", [list, np.float32, pd.Series, pd.array, pl.Series])
def test_every_container_of_weights(container):
    problem = mm.soft_margin(ROWS, POSITIVE, 2, sample_weight=container([1, 2, 3, 0, 1, 2]))
    assert_array_equal(mm.solve(problem).upper, [2, 4, 6, 0, 2, 4])


def test_the_index_is_kept_and_support_counts_positions():
    X = frame(ROWS).set_axis(pd.Index([50, 40, 40, 20, 10, 0], name="id"))
    solution = mm.solve(mm.soft_margin(X, pd.Series(POSITIVE, X.index)))
    assert solution.support.tolist() == [1, 2]
    pd.testing.assert_index_equal(solution.to_frame().index, X.index)


@pytest.mark.parametrize("fitted_on", [frame, polars_frame])
@pytest.mark.parametrize("library", [pd, pl])
def test_new_rows_are_matched_by_name(fitted_on, library):
    solution = mm.solve(mm.soft_margin(fitted_on(ROWS), POSITIVE))
    new = library.DataFrame({"c": [9], "note": ["text"], "b": [4], "a": [1]})
    assert solution.decision_function(new) == pytest.approx([1])
    assert solution.decision_function([[1, 4, 9]]) == pytest.approx([1])


@pytest.mark.parametrize("names", [[2, 0, 1], [False, True, "x"], [("a", 1), ("a", 2), ("b", 1)]])
def test_names_need_not_be_text(names):
    X = pd.DataFrame(ROWS, columns=pd.Index(names))
    solution = mm.solve(mm.soft_margin(X, POSITIVE))
    assert solution.feature_names == tuple(names)
    assert_array_equal(solution.predict(X.iloc[:, ::-1]), POSITIVE)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    "route", [lambda s: s, lambda s: pickle.loads(pickle.dumps(s)), copy.deepcopy]
)
def test_a_solution_is_immutable_even_after_pickling(kernel, route):
    original = mm.solve(mm.dual(frame(ROWS), POSITIVE, kernel=kernel))
    wanted = original.decision_function(ROWS), original.support, original.slack
    solution = route(original)
    assert_array_equal(solution.decision_function(ROWS), wanted[0])
    assert (solution.gap, solution.residuals) == (original.gap, original.residuals)
    for name in ("alpha", "coef", "support", "anything"):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(solution, name, 0)
    with pytest.raises(TypeError):
        solution.residuals["stationarity"] = 0
    arrays = [solution.alpha, solution.support, solution.slack, solution.classes]
    arrays += [solution.multipliers["lower"], *([solution.coef] if kernel == "linear" else [])]
    assert not any(array.flags.writeable for array in arrays)


WIDE = [f"x{column}" for column in range(40)]


@pytest.mark.parametrize(
    ("container", "copies"),
    [
        (lambda X: X, 0),
        (lambda X: X.astype(np.float32), 0),
        (np.asfortranarray, 0),
        (lambda X: X[:, 1:], 0),
        (lambda X: X.astype(np.int32), 1),
        (lambda X: sparse.csr_array(X), 0),
        (lambda X: pd.DataFrame(X), 0),
        (lambda X: pd.DataFrame(X.astype(np.float32)), 0),
        (lambda X: pd.DataFrame(X.astype(int)), 1),
        (lambda X: pd.DataFrame(X).astype("Float64"), 1),
        (lambda X: pd.DataFrame(X > 1).astype({0: float, 1: "category"}), 1),
        (lambda X: pd.DataFrame(X > 3).astype(pd.SparseDtype(float, 0)), 0),
        (lambda X: pl.DataFrame(X.astype(int), schema=WIDE), 1),
    ],
)
def test_building_a_problem_copies_x_at_most_once(container, copies):
    rows = np.random.default_rng(0).normal(size=(40_000, len(WIDE)))
    X, y = container(rows), rows[:, 0] > 0
    mm.soft_margin(X, y)  # imports are not copies
    tracemalloc.start()
    try:
        mm.soft_margin(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (copies + 0.2) * rows.nbytes
