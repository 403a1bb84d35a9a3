"""Time `mm.perceptron` against scikit-learn's, for the same passes over the same rows.

Run it with `python benchmarks/perceptron.py`. The data are seeded simulations with 5% of the
labels flipped. Each time is the best of several, after one run that loads the compiled code.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import Perceptron

import maxmargin_cvx as mm

PASSES = 10
REPEATS = 5


def matrices(rng: np.random.Generator) -> Iterator[tuple[str, Any]]:
    for shape in (100, 2), (1_000, 30), (300_000, 25), (20_000, 500):
        yield "dense", rng.standard_normal(shape)
    yield "float32", rng.standard_normal((300_000, 25), dtype=np.float32)
    yield "Fortran order", rng.standard_normal((25, 300_000)).T
    for (n, d), per_row in ((30_000, 120), 14), ((100_000, 20_000), 50):
        yield "sparse", sparse.random_array((n, d), density=per_row / d, format="csr", rng=rng)


def best_time(job: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    seconds = []
    for _ in range(REPEATS + 1):
        started = time.perf_counter()
        job(*arguments, **options)
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def main() -> None:
    rng = np.random.default_rng(0)
    print("| Data | Rows × columns | Passes | Ours (ms) | scikit-learn (ms) | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind, X in matrices(rng):
        n, d = X.shape
        y = (X @ rng.standard_normal(d) > 0) ^ (rng.random(n) < 0.05)
        passes = mm.perceptron(X, y, max_passes=PASSES).passes
        ours = best_time(mm.perceptron, X, y, max_passes=passes, progress=False)
        theirs = best_time(Perceptron(max_iter=passes, tol=None, shuffle=False).fit, X, y)
        times = f"{1e3 * ours:.2f} | {1e3 * theirs:.2f} | {theirs / ours:.1f}×"
        print(f"| {kind} | {n:,} × {d:,} | {passes} | {times} |")


if __name__ == "__main__":
    main()
