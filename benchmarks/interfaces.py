"""The waits around a solve: starting up, the estimator, prediction and the command line."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC

import maxmargin_cvx as mm

from .datasets import simulated_dense
from .race import best_time, timed
from .report import duration, table
from .suites import KERNEL_SETS

DATA = "import numpy as np; X = np.random.default_rng(0).normal(size=({}, 10))"
DATA += "; y = X[:, 0] > X[:, 1] ** 2"
OURS = "import maxmargin_cvx as mm; mm.solve(mm.dual(X, y, kernel='{}'))"
THEIRS = "from sklearn.svm import SVC; SVC(kernel='{}').fit(X, y)"


def _python(*arguments, numba_cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(numba_cache)}
    subprocess.run([sys.executable, *arguments], check=True, env=environment, capture_output=True)


def _row(what, ours, against, theirs):
    return [what, duration(ours), f"{duration(theirs)} {against}", f"{theirs / ours:.2f}×"]


def _starting(folder):
    for n, kernel in (300, "linear"), (300, "rbf"), (20_000, "linear"):

        def run(code, cache, n=n, kernel=kernel):
            _python("-c", f"{DATA.format(n)}; {code.format(kernel)}", numba_cache=cache)

        cache = folder / f"{n}-{kernel}"
        theirs = best_time(lambda cache=cache: run(THEIRS, cache), budget=2)
        what = f"New process, {n:,} rows, {kernel}"
        yield _row(f"{what}, just installed", timed(lambda c=cache: run(OURS, c))[0], "SVC", theirs)
        yield _row(
            f"{what}, later", best_time(lambda c=cache: run(OURS, c), budget=2), "SVC", theirs
        )


def _command_line(folder):
    for n in 300, 300_000:
        file = folder / f"{n}.csv"
        np.savetxt(file, np.column_stack(simulated_dense(n, 25)), "%.6g", ",")
        solve = "-m", "maxmargin_cvx", "solve", str(file), "--json"
        read = "-c", f"import pandas; pandas.read_csv({str(file)!r})"
        ours, theirs = (
            best_time(lambda command=command: _python(*command, numba_cache=folder), budget=10)
            for command in (solve, read)
        )
        yield _row(f"`maxmargin solve`, {n:,} × 25 CSV", ours, "to read it with pandas", theirs)


def _estimator(name, X, y, kernel):
    ours = mm.SVC(kernel=kernel).fit(X, y)
    fit = best_time(lambda: ours.fit(X, y), budget=3)
    solve = best_time(lambda: mm.solve(mm.dual(X, y, kernel=kernel), progress=False), budget=3)
    yield _row(f"`SVC.fit`, {name}, {kernel}", fit, "`solve`", solve)
    if kernel == "rbf":
        theirs, rows = SVC().fit(X, y), X[:5000]
        ours, theirs = (best_time(lambda m=model: m.predict(rows)) for model in (ours, theirs))
        yield _row(f"`SVC.predict`, {name}, {rows.shape[0]:,} rows", ours, "SVC", theirs)


def measure(catalogue):
    with tempfile.TemporaryDirectory() as folder:
        rows = [*_starting(Path(folder)), *_command_line(Path(folder))]
    for n in 300, 300_000:
        rows += _estimator(f"simulated {n:,} × 25", *simulated_dense(n, 25), "linear")
    for _, dataset in catalogue:
        if str(dataset) in KERNEL_SETS:
            rows += _estimator(dataset.name, *dataset.load(), "rbf")
    X, y = load_digits(return_X_y=True)
    ours, theirs = (best_time(lambda m=m: m().fit(X, y), budget=3) for m in (mm.SVC, SVC))
    rows.append(_row("Ten-class fit, digits, rbf", ours, "SVC at its default tolerance", theirs))
    return table(["Job", "Ours", "Against", "Ratio"], rows)
