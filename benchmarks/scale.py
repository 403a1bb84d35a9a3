"""Large inputs in every layout: time, time in passes over X, and memory beyond X."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import maxmargin_cvx as mm

from .datasets import simulated_dense, simulated_sparse
from .race import best_time, peak_megabytes, timed
from .report import duration, table

CASES = [
    *(("float64", n, 20) for n in (100_000, 1_000_000, 10_000_000)),
    *((form, 10_000_000, 20) for form in ("float32", "Fortran", "memory map", "data frame")),
    *(("sparse", n, 1_000_000) for n in (100_000, 1_000_000)),
    ("RBF kernel", 100_000, 20),
]


def _data(form, n, d, folder):
    if form == "sparse":
        return simulated_sparse(n, d, 50)
    X, y = simulated_dense(n, d, np.float32 if form == "float32" else np.float64)
    if form == "memory map":
        np.save(folder / "X.npy", X)
        return np.load(folder / "X.npy", mmap_mode="r"), y
    return {"Fortran": np.asfortranarray, "data frame": pd.DataFrame}.get(form, np.asarray)(X), y


def _measure(form, n, d):
    with tempfile.TemporaryDirectory() as folder:
        X, y = _data(form, n, d, Path(folder))

        def solve(rows):
            if form == "RBF kernel":
                return mm.solve(mm.dual(X[rows], y[rows], kernel="rbf"), progress=False)
            return mm.solve(
                mm.soft_margin(X[rows], y[rows]) if rows.stop else mm.soft_margin(X, y),
                progress=False,
            )

        solve(slice(10_000))
        matrix = X if sparse.issparse(X) else np.asarray(X)
        ones = np.ones(d, matrix.dtype)
        one_pass = best_time(lambda: matrix @ ones)
        baseline = peak_megabytes(reset=True)
        seconds = timed(lambda: solve(slice(None)))[0]
        extra = peak_megabytes() - baseline
        seconds = best_time(lambda: solve(slice(None)), seconds, budget=3)
        size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else matrix.nbytes
    passes = "" if form == "RBF kernel" else f"{seconds / one_pass:,.0f}"
    return [
        form,
        f"{n:,} × {d:,}",
        duration(seconds),
        passes,
        f"{size / 2**20:,.0f}",
        f"{extra:,.0f}",
    ]


def measure(catalogue):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = [pool.submit(_measure, *case).result() for case in CASES]
    return table(["Input", "Size", "Time", "Passes over X", "X (MB)", "Extra memory (MB)"], rows)
