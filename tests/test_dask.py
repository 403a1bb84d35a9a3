import json
import math
import threading

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import maxmargin_cvx as mm
from maxmargin_cvx.cli import main
from maxmargin_cvx.distributed import gathering, planning
from maxmargin_cvx.distributed import solution as lazy_solution

N, D = 30_000, 4
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(N, D)) * [1, 2, 0.5, 1]
SCORES = X @ [1, -1, 2, 0] + 0.3
Y = np.where(SCORES + RANDOM.normal(size=N) > 0, 1, -1)
APART = np.where(SCORES > 0, 1, -1)


def chunked(array, rows=N // 6):
    return da.from_array(array, chunks=(rows, *array.shape[1:]))


def assert_same_answer(lazy, local):
    assert lazy.status == "optimal"
    assert_allclose(lazy.coef, local.coef, rtol=1e-7, atol=1e-9)
    assert lazy.intercept == pytest.approx(local.intercept, rel=1e-7, abs=1e-9)
    assert lazy.objective == pytest.approx(local.objective, rel=1e-8)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("name", ["soft_margin", "dual", "hard_margin", "max_margin"])
def test_every_builder_gives_the_answer_that_it_gives_in_memory(name, fit_intercept):
    y = Y if name in ("soft_margin", "dual") else np.sign(SCORES - 0.3 * (not fit_intercept))
    build = getattr(mm, name)
    local = mm.solve(build(X, y, fit_intercept=fit_intercept))
    lazy = mm.solve(build(chunked(X), chunked(y), fit_intercept=fit_intercept))
    assert_same_answer(lazy, local)
    assert isinstance(lazy.alpha, da.Array)
    assert_array_equal(lazy.support, local.support)
    assert_array_equal(lazy.at_bound, local.at_bound)
    assert lazy.counts == local.counts
    assert lazy.geometric_margin == pytest.approx(local.geometric_margin, rel=1e-6)
    assert_allclose(lazy.slack.compute(), local.slack, atol=1e-7)
    for constraint, values in local.multipliers.items():
        assert_allclose(np.asarray(lazy.multipliers[constraint]), values, rtol=1e-5, atol=1e-6)


@settings(max_examples=8)
@given(st.lists(st.integers(0, N), min_size=1, max_size=6), st.booleans())
def test_uneven_empty_and_sorted_chunks_make_no_difference(cuts, by_class):
    order = np.argsort(Y, kind="stable") if by_class else np.arange(N)
    lengths = tuple(np.diff([0, *sorted(cuts), cuts and max(cuts), N]).tolist())
    lazy = mm.solve(mm.soft_margin(da.from_array(X[order], chunks=(lengths, 2)), Y[order]))
    assert_same_answer(lazy, mm.solve(mm.soft_margin(X, Y)))


def test_weights_offsets_and_text_labels():
    labels, weights = np.where(Y > 0, "yes", "no"), np.arange(N) % 3
    options = {"C": 0.1, "class_weight": {"yes": 3}}
    local = mm.solve(mm.soft_margin(X + 1e9, labels, sample_weight=weights, **options))
    problem = mm.soft_margin(
        chunked(X + 1e9), chunked(labels, 7000), sample_weight=chunked(weights, 9000), **options
    )
    lazy = mm.solve(problem)
    assert_same_answer(lazy, local)
    assert_array_equal(lazy.predict(chunked(X + 1e9)).compute(), lazy.predict(X + 1e9))
    assert "30,000 rows" in repr(problem)
    assert f"{len(local.support):,}" in repr(lazy)


def test_a_data_frame_keeps_its_names_and_may_have_empty_partitions():
    table = pd.DataFrame(X, columns=list("abcd")).assign(label=np.where(Y > 0, "p", "n"))
    frame = dd.from_pandas(table.assign(row=np.arange(N)), npartitions=6)
    frame = frame[frame.row >= 10_000]
    lazy = mm.solve(mm.soft_margin(frame[list("abcd")], frame.label))
    assert_same_answer(lazy, mm.solve(mm.soft_margin(X[10_000:], Y[10_000:])))
    assert lazy.feature_names == tuple("abcd")
    assert lazy.classes.tolist() == ["n", "p"]
    assert_allclose(lazy.decision_function(frame).compute(), lazy.decision_function(X[10_000:]))
    assert len(lazy.to_frame()) == N - 10_000


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (X, Y),
        (X, np.where(np.arange(N) % 10 == 0, 1, -1)),
        (X, np.where(np.arange(N) % 2 == 0, 1, -1)),
        (X.round(), Y),
        (X, np.where(np.arange(N) == 5, 1, -1)),
    ],
    ids=["ordinary", "beta is 0", "pure noise", "repeated rows", "a class of one row"],
)
def test_few_passes_and_few_rows_travel(rows, labels, monkeypatch):
    monkeypatch.setattr(planning, "WORKING_ENTRIES", 1)
    reads, largest, joined = [], [], gathering.Groups.joined.__func__

    def counting(cls, parts):
        largest.append(sum(len(part.keys) for part in parts))
        return joined(cls, parts)

    monkeypatch.setattr(gathering.Groups, "joined", classmethod(counting))
    source = chunked(np.column_stack([rows, labels])).map_blocks(
        lambda block: reads.append(1) or block, meta=np.zeros((0, 0))
    )
    lazy = mm.solve(mm.soft_margin(source[:, :-1], source[:, -1]))
    assert_same_answer(lazy, mm.solve(mm.soft_margin(rows, labels)))
    assert len(reads) == 6 * (lazy.backend_run.iterations + 1) <= 6 * 15
    assert max(largest) < N / 2


def test_a_hard_margin_on_which_every_row_ties():
    rows = np.column_stack([Y > 0, X])
    lazy = mm.solve(mm.hard_margin(chunked(rows), chunked(Y)))
    assert_allclose([*lazy.coef, lazy.intercept], [2, 0, 0, 0, 0, -1], atol=1e-9)
    assert lazy.backend_run.iterations < 15


def test_a_few_heavy_rows_do_not_hide_the_others_from_the_sample(monkeypatch):
    weights, seen, planner = np.ones(N), [], planning.Planner.__init__
    weights[[Y.argmin(), Y.argmax()]] = 1e8
    monkeypatch.setattr(
        planning.Planner, "__init__", lambda s, *a: seen.append(s) or planner(s, *a)
    )
    lazy = mm.solve(mm.soft_margin(chunked(X), Y, sample_weight=weights))
    assert_same_answer(lazy, mm.solve(mm.soft_margin(X, Y, sample_weight=weights)))
    assert seen[0].n == pytest.approx(N, rel=0.2)


def test_labels_cut_otherwise_than_a_frame_and_sparse_blocks_with_an_offset():
    local = mm.solve(mm.soft_margin(X, Y))
    frame = dd.from_pandas(pd.DataFrame(X), npartitions=3)
    assert_same_answer(mm.solve(mm.soft_margin(frame, chunked(Y, 12_000))), local)
    rows = np.column_stack([X * (X > 1), 2020 + (X[:, 2] > 0)])
    blocks = chunked(rows).map_blocks(sparse.csr_matrix)
    assert_same_answer(mm.solve(mm.soft_margin(blocks, Y)), mm.solve(mm.soft_margin(rows, Y)))


def test_overlap_comes_with_its_proof():
    with pytest.raises(mm.NotSeparableError) as caught:
        mm.solve(mm.hard_margin(chunked(X), chunked(Y)))
    weights = caught.value.weights
    assert weights.min() >= 0
    assert_allclose([weights[Y > 0].sum(), weights[Y < 0].sum()], 1)
    assert_allclose((weights * Y) @ X, 0, atol=1e-12)


def test_a_path_and_a_time_limit():
    Cs = [1.0, 0.01]
    lazy = mm.path(mm.soft_margin(chunked(X), Y), Cs)
    for C, solution in zip(Cs, lazy.solutions, strict=True):
        assert_same_answer(solution, mm.solve(mm.soft_margin(X, Y, C)))
    with pytest.raises(mm.SolveError, match="time limit") as caught:
        mm.solve(mm.soft_margin(chunked(X), Y), time_limit=1e-6)
    assert caught.value.best.status == "time_limit"


def test_a_saved_model_holds_its_rows_unless_they_are_too_many(tmp_path, monkeypatch):
    lazy = mm.solve(mm.soft_margin(chunked(X), Y))
    lazy.save(tmp_path / "whole")
    assert_array_equal(mm.load(tmp_path / "whole").alpha, lazy.alpha.compute())
    monkeypatch.setattr(lazy_solution, "MOST_SAVED_ROWS", N - 1)
    lazy.save(tmp_path / "bare")
    bare = mm.load(tmp_path / "bare")
    assert len(bare.alpha) == 0
    assert repr(bare) == repr(lazy)
    with pytest.raises(mm.DataError, match="saved without"):
        bare.to_frame()
    assert_array_equal(bare.decision_function(X), lazy.decision_function(X))


def with_nan():
    broken = X.copy()
    broken[12_345, 2] = math.nan
    return chunked(broken)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mm.soft_margin(with_nan(), Y), "NaN.*row 12345, column 2"),
        (lambda: mm.soft_margin(chunked(X), Y[1:]), "lengths differ"),
        (lambda: mm.soft_margin(chunked(X), np.ones(N)), "only one class"),
        (lambda: mm.soft_margin(chunked(X), np.arange(N)), "at least"),
        (lambda: mm.soft_margin(chunked(X), Y, sample_weight=N - 9.0 - np.arange(N)), "row 29992"),
        (lambda: mm.soft_margin(chunked(X), Y, sample_weight=Y > 0), "zero weight"),
        (lambda: mm.soft_margin(da.zeros((10, 10**6)), Y[:10]), "limit on Dask"),
        (lambda: mm.dual(chunked(X), Y, kernel="rbf"), "A kernel needs the rows in memory"),
        (lambda: mm.solve(mm.dual(chunked(X), Y), "osqp"), "osqp backend needs the rows"),
        (lambda: mm.dual(chunked(X), Y).to_cvxpy(), "CVXPY needs the rows"),
        (lambda: mm.solve(mm.dual(chunked(X), Y).subject_to(lambda v: [])), "of your own"),
        (lambda: mm.solve(mm.dual(chunked(X), Y)).plot(), "rows in memory"),
        (lambda: mm.perceptron(chunked(X), Y), "rows in memory"),
        (lambda: mm.SVC().fit(chunked(X), Y), "rows in memory"),
    ],
)
def test_refusals_name_their_cause(attempt, message):
    with pytest.raises(mm.DataError, match=message):
        attempt()


@pytest.fixture
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, protocol="tcp", **settings) as cluster,
        Client(cluster) as connection,
    ):
        yield connection


def test_a_worker_stopped_in_mid_solve(client):
    stopped = []

    def stop_one(seconds, gap):
        stopped.append(gap)

    problem = mm.soft_margin(chunked(X).persist(), Y)
    address = next(iter(client.scheduler_info()["workers"]))
    retire = threading.Timer(0.02, client.retire_workers, [[address]], {"close_workers": True})
    retire.start()
    lazy = mm.solve(problem, progress=stop_one)
    retire.join()
    assert address not in client.scheduler_info()["workers"]
    assert stopped[-1] == lazy.gap
    assert_same_answer(lazy, mm.solve(mm.soft_margin(X, Y)))


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code, *capsys.readouterr()


@pytest.fixture
def folder(tmp_path):
    table = pd.DataFrame(X, columns=list("abcd")).assign(note="text")
    table["grade"] = np.where(Y > 0, "good", np.where(np.arange(N) % 2, "poor", "bad"))
    dd.from_pandas(table, npartitions=12).to_parquet(tmp_path / "rows")
    return tmp_path / "rows"


def test_the_command_on_a_folder_and_a_cluster(folder, client, capsys, tmp_path):
    options = "solve", folder, "--ignore", "note", "--positive", "good"
    address, model = client.scheduler.address, tmp_path / "model"
    code, out, _ = run(capsys, *options, "--scheduler", address, "--json", "--save", model)
    local, answer = mm.solve(mm.soft_margin(X, Y)), json.loads(out)
    assert (code, answer["status"], answer["support"]) == (0, "optimal", local.support.tolist())
    assert_allclose(answer["coef"], local.coef, rtol=1e-7)
    assert mm.load(model).classes.tolist() == ["not good", "good"]


def test_the_report_on_a_standardised_folder(folder, capsys, tmp_path):
    options = "--ignore", "note", "--positive", "good", "--standardise", "--save", tmp_path / "m"
    with dask.config.set(scheduler="synchronous"):
        code, out, _ = run(capsys, "solve", folder, *options)
    local = mm.solve(mm.soft_margin((X - X.mean(axis=0)) / X.std(axis=0), Y))
    assert code == 0
    assert "30,000 rows, 4 features" in out
    assert_same_answer(mm.load(tmp_path / "m"), local)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "'note'"),
        (["--ignore", "note"], "--positive"),
        (["--drop-missing"], "single file"),
        (["--ignore", "note", "--positive", "good", "-f", "hard"], "convex hulls overlap"),
    ],
)
def test_the_command_says_what_is_wrong_with_a_folder(folder, capsys, options, message):
    code, _, err = run(capsys, "solve", folder, *options)
    assert code
    assert message in err
