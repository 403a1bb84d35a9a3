"""Dask: threads against memory, and a local cluster with too little memory and a lost worker."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import maxmargin_cvx as mm

from .datasets import simulated_dense
from .race import best_time, peak_megabytes, timed
from .report import duration, table

COLUMNS, BLOCK_ROWS = 20, 125_000
WORKERS, WORKER_MEGABYTES = 2, 600
DIRECTION = np.random.default_rng(0).standard_normal(COLUMNS)


def _block(number):
    """Rows and, in the last column, noisy labels."""
    rng = np.random.default_rng(number)
    block = rng.standard_normal((BLOCK_ROWS, COLUMNS + 1))
    block[:, -1] = np.where(block[:, :-1] @ DIRECTION + 2 * block[:, -1] > 0, 1, -1)
    return pd.DataFrame(block, columns=[*(f"x{j}" for j in range(COLUMNS)), "label"])


def _solve(X, y):
    """Seconds, the solution, the bytes that each pass sent back, and the client's extra memory."""
    from maxmargin_cvx.distributed.rows import PartitionedRows

    each, results = PartitionedRows.each, []

    def weighing(*arguments):
        answers = each(*arguments)
        results.append(sum(len(pickle.dumps(answer)) for answer in answers))
        return answers

    PartitionedRows.each = weighing
    baseline = peak_megabytes(reset=True)
    seconds, solution = timed(lambda: mm.solve(mm.soft_margin(X, y), progress=False))
    PartitionedRows.each = each
    return seconds, solution, results, peak_megabytes() - baseline


def _row(what, n, seconds, solution, sent, megabytes, remark):
    traffic = ", ".join(f"{size / 2**20:.2g}" for size in sent)
    passes = solution.backend_run.iterations + 1
    return [what, f"{n:,}", duration(seconds), passes, traffic, f"{megabytes:,.0f}", remark]


def _on_threads():
    import dask.array as da

    rows = []
    for n in 1_000_000, 10_000_000:
        X, y = simulated_dense(n, COLUMNS)
        local = mm.solve(mm.soft_margin(X, y), progress=False)
        in_memory = best_time(lambda X=X, y=y: mm.solve(mm.soft_margin(X, y)), budget=3)
        lazy = da.from_array(X, (BLOCK_ROWS, -1), name=False), da.from_array(y, BLOCK_ROWS)
        seconds = best_time(lambda lazy=lazy: mm.solve(mm.soft_margin(*lazy)), budget=5)
        _, solution, sent, megabytes = _solve(*lazy)
        difference = np.abs(solution.coef - local.coef).max()
        remark = f"{seconds / in_memory:.1f}× the time in memory; β differs by {difference:.0e}"
        rows.append(_row("Threads", n, seconds, solution, sent, megabytes, remark))
    return rows


def _on_cluster():
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    block_bytes = BLOCK_ROWS * COLUMNS * 8
    blocks = -(-4 * WORKERS * WORKER_MEGABYTES * 10**6 // block_bytes)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=WORKERS, memory_limit=f"{WORKER_MEGABYTES}MB", **options) as cluster,
        Client(cluster) as client,
    ):
        for number in range(blocks):
            file = Path(folder, f"{number:04}.parquet")
            _block(number).to_parquet(file, compression=None, use_dictionary=False)
        frame = dd.read_parquet(folder)
        data, n = (frame.drop(columns="label"), frame["label"]), blocks * BLOCK_ROWS
        mm.solve(mm.soft_margin(*simulated_dense(10_000, COLUMNS)))
        first = _solve(*data)
        sizes = f"{blocks * block_bytes / 1e9:.1f} GB on {WORKERS} workers of {WORKER_MEGABYTES} MB"

        victim, began = next(iter(client.run(os.getpid).values())), time.perf_counter()
        killer = threading.Timer(first[0] / 2, os.kill, [victim, signal.SIGKILL])
        killer.start()
        second = _solve(*data)
        assert time.perf_counter() - began > killer.interval, "the solve ended before the kill"
        difference = np.abs(first[1].coef - second[1].coef).max()
    return [
        _row("Cluster, Parquet", n, *first, f"{sizes}; gap {first[1].gap:.0e}"),
        _row("The same, a worker killed halfway", n, *second, f"β differs by {difference:.0e}"),
    ]


def measure(catalogue):
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        rows = pool.submit(_on_threads).result() + pool.submit(_on_cluster).result()
    header = ["Scheduler", "Rows", "Time", "Passes", "Sent back per pass (MB)", "Client (MB)", ""]
    return table(header, rows)
