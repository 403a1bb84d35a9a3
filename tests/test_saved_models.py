"""A saved model opens whole, predicts the same, and is never half written."""

import dataclasses
import datetime
import json
import os
import pickle
import zipfile
from collections.abc import Mapping
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import maxmargin_cvx as mm

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 12, 3))
Y = (X[:, 0] + X[:, 1] > 0).astype(int)
TEXT = "size,colour,ill\n1,red,no\n2,blue,no\n2,red,yes\n4,blue,yes\n"


def assert_same(one, other, where="solution"):
    if dataclasses.is_dataclass(one):
        for name in {field.name for field in dataclasses.fields(one)} - {"problem"}:
            assert_same(getattr(one, name), getattr(other, name), f"{where}.{name}")
    elif isinstance(one, Mapping):
        assert list(one) == list(other), where
        for key in one:
            assert_same(one[key], other[key], f"{where}[{key!r}]")
    elif isinstance(one, pd.Index):
        pd.testing.assert_index_equal(one, other, exact=True)
    elif sparse.issparse(one):
        assert_same(one.toarray(), other.toarray(), where)
    elif isinstance(one, np.ndarray | float):
        np.testing.assert_array_equal(one, other, where, strict=True)
    else:
        assert one == other, where


def reopened(problem, folder, **options):
    solution = mm.solve(problem, **options)
    solution.save(folder / "model")
    loaded = mm.load(folder / "model")
    assert_same(solution, loaded)
    assert loaded.problem is None
    return solution, loaded


@pytest.fixture
def saved(tmp_path):
    mm.solve(mm.dual(sparse.csr_array(X), Y, kernel="rbf")).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("container", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_predictions_are_identical(tmp_path, container, kernel):
    solution, loaded = reopened(mm.dual(container(X), Y, kernel=kernel, coef0=1), tmp_path)
    assert_same(
        solution.decision_function(container(NEW)), loaded.decision_function(container(NEW))
    )
    assert str(loaded) == str(solution)
    assert not loaded.alpha.flags.writeable
    assert os.listdir(tmp_path) == ["model"]


def test_precomputed_kernel(tmp_path):
    solution, loaded = reopened(mm.dual(X @ X.T, Y, kernel="precomputed"), tmp_path)
    assert_same(solution.decision_function(NEW @ X.T), loaded.decision_function(NEW @ X.T))


def test_infinite_C_and_the_users_multipliers(tmp_path):
    assert np.isinf(reopened(mm.max_margin(X, Y), tmp_path, backend="clarabel")[1].C)
    problem = mm.soft_margin(X, Y).subject_to(lambda v: {"sign": v.beta >= 0})
    assert reopened(problem, tmp_path)[1].multipliers["sign"].shape == (3,)


@pytest.mark.parametrize(
    "pair",
    [
        np.array([False, True]),
        np.array([3, 200], np.uint8),
        np.array([2**62, 2**62 + 1]),
        np.array([-0.5, 0.1], np.float32),
        np.array(["né", "<b>"]),
        np.array([b"a", b"\xff"]),
        np.array(["a", "b"], object),
        np.array([1, 2.5], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
        np.array([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
        np.array([Decimal("1.10"), Decimal(2)]),
        np.asarray(pd.cut([1, 9], 2)),
    ],
    ids=str,
)
def test_labels_keep_their_type(tmp_path, pair):
    solution, loaded = reopened(mm.soft_margin(X, pair[Y]), tmp_path)
    assert_same(solution.predict(NEW), loaded.predict(NEW))
    assert list(map(type, loaded.classes)) == list(map(type, solution.classes))


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 29, 2, name="k"),
        pd.Index([*"abcdefghijk", None], name=("a", 1)),
        pd.Index([1, "a", (2, 3), None] * 3, dtype=object),
        pd.Index([1, None] * 6, dtype="Int64"),
        pd.date_range("2020-03-25", periods=12),
        pd.date_range("2020-03-25", periods=12, tz="Europe/Paris"),
        pd.date_range("2020-03-25 00:00+02:00", periods=12),
        pd.period_range("2020-01", periods=12, freq="M"),
        pd.timedelta_range("1D", periods=12),
        pd.interval_range(0, 12),
        pd.CategoricalIndex(list("ba") * 6, categories=list("cba"), ordered=True),
        pd.MultiIndex.from_product([list("abc"), range(4)], names=["site", None]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_index_and_column_names(tmp_path, index):
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        index = type(index)(index, freq=None)
    frame = pd.DataFrame(X, index, ["a", 7, ("b", pd.Timestamp("2020-01-01"))])
    solution, loaded = reopened(mm.soft_margin(frame, Y), tmp_path)
    pd.testing.assert_frame_equal(solution.to_frame(), loaded.to_frame())
    assert_same(solution.predict(X), loaded.predict(frame.iloc[:, ::-1]))


@given(st.lists(st.text(), min_size=3, max_size=3, unique=True))
def test_any_text_is_kept(tmp_path_factory, names):
    labels = np.array(names[:2], object)[Y]
    problem = mm.soft_margin(pd.DataFrame(X, columns=names), labels)
    assert reopened(problem, tmp_path_factory.mktemp("text"))[1].feature_names == tuple(names)


@pytest.mark.parametrize("library", [pd, pl])
def test_text_columns_are_encoded_as_in_training(tmp_path, library):
    (tmp_path / "rows.csv").write_text(TEXT)
    solution, loaded = reopened(mm.read_data(tmp_path / "rows.csv").problem(), tmp_path)
    frame = library.DataFrame({"Colour": ["RED ", "blue"], "id": ["p", "q"], "size": [3, 1]})
    expected = np.array([[3, 0, 1], [1, 1, 0]]) @ solution.coef + solution.intercept
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert model.decision_function(frame) == pytest.approx(expected)
    with pytest.raises(mm.DataError, match="lacks the columns 'colour'"):
        loaded.predict(frame[["size"]])
    with pytest.warns(UserWarning, match="'pink', which training did not see"):
        score = loaded.decision_function(library.DataFrame({"colour": ["pink"], "size": [3]}))
    assert score == pytest.approx(3 * solution.coef[0] + solution.intercept)


def test_a_callable_kernel_is_refused(saved):
    before = saved.read_bytes()
    with pytest.raises(mm.DataError, match="callable kernel"):
        mm.solve(mm.dual(X, Y, kernel=lambda A, B: A @ B.T)).save(saved)
    assert saved.read_bytes() == before


def test_an_interrupted_save_leaves_the_old_file(saved, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        mm.load(saved).save(saved)
    assert saved.read_bytes() == before
    assert os.listdir(saved.parent) == ["model"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_saving_keeps_a_link_and_the_files_mode(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link")).symlink_to(saved)
    mm.solve(mm.soft_margin(X, Y)).save(link)
    assert (mm.load(saved).kernel, saved.stat().st_mode & 0o777) == (None, 0o600)


def test_every_truncation_is_refused(saved):
    content = saved.read_bytes()
    for length in range(2, len(content), 13):
        saved.write_bytes(content[:length])
        with pytest.raises(mm.DataError, match="truncated"):
            mm.load(saved)


def test_a_changed_byte_is_refused_or_harmless(saved):
    content, whole, refused = saved.read_bytes(), mm.load(saved), 0
    for position in range(0, len(content), 5):
        saved.write_bytes(
            content[:position] + bytes([content[position] ^ 85]) + content[position + 1 :]
        )
        try:
            assert_same(whole, mm.load(saved))
        except mm.DataError:
            refused += 1
    assert refused > len(content) / 10


def test_foreign_files(tmp_path):
    np.savez(tmp_path / "arrays.npz", X=X)
    (tmp_path / "pickle").write_bytes(pickle.dumps(X))
    for name in ("arrays.npz", "pickle"):
        with pytest.raises(mm.DataError, match="not a maxmargin model"):
            mm.load(tmp_path / name)
    with pytest.raises(mm.DataError, match="Cannot read"):
        mm.load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda document: document.update(version=2), "format 2, which is newer"),
        (lambda document: document.pop("certificate"), "corrupt.*certificate"),
        (lambda document: document["classifier"].update(n_features=9), "support vectors"),
        (lambda document: document["classifier"]["kernel"].update(name="x"), "unknown kernel"),
    ],
)
def test_an_edited_document(saved, edit, message):
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    edit(document := json.loads(members["model.json"]))
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    with pytest.raises(mm.DataError, match=message):
        mm.load(saved)
