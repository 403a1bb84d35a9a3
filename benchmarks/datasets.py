"""The data to time: a folder of .npz files, and seeded simulations.

A dense file holds `X` and `y`. A sparse one holds the CSR arrays `data`, `indices`, `indptr`,
with `shape` and `y`. Labels are +1 and −1.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

TALL, HUNDREDS, SPARSE, SMALL = "Tall dense", "Hundreds of dense columns", "Sparse", "Small"


def simulated_dense(n, d, dtype=np.float64):
    """Columns of unequal spread, and labels from a hyperplane with noise."""
    rng = np.random.default_rng(0)
    spreads, direction = rng.uniform(0.5, 2, d).astype(dtype), rng.standard_normal(d)
    X = rng.standard_normal((n, d), dtype=dtype)
    X *= spreads
    return X, _noisy_signs(X @ direction.astype(dtype), rng)


def simulated_sparse(n, d, per_row):
    """Rows of unit length whose columns follow Zipf's law, as words do."""
    rng = np.random.default_rng(0)
    direction = rng.standard_normal(d)
    columns = ((d / 20 + 1) ** rng.random((n, per_row)) * 20 - 20).astype(np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * per_row
    values = rng.uniform(0.5, 1.5, n * per_row) / np.sqrt(per_row)
    X = sparse.csr_array((values, columns.ravel(), starts), shape=(n, d))
    X.sum_duplicates()
    return X, _noisy_signs(X @ direction, rng)


def _noisy_signs(scores, rng):
    noisy = scores + 0.5 * scores.std() * rng.standard_normal(len(scores))
    return np.where(noisy > np.median(noisy), 1, -1).astype(np.int8)


SIMULATIONS = {
    "simulated tall": (simulated_dense, 100_000, 20),
    "simulated wide": (simulated_dense, 5_000, 300),
    "simulated text": (simulated_sparse, 20_000, 50_000, 50),
    "simulated small": (simulated_dense, 400, 10),
}


@dataclass(frozen=True)
class Dataset:
    """A recipe, so that each process can load the data for itself."""

    name: str
    file: Path | None = None
    standardised: bool = False

    def __str__(self):
        return self.name + ", standardised" * self.standardised

    def load(self):
        if self.file is None:
            simulate, *sizes = SIMULATIONS[self.name]
            return simulate(*sizes)
        with np.load(self.file) as arrays:
            y = arrays["y"]
            if "X" not in arrays:
                parts = arrays["data"].astype(np.float64), arrays["indices"], arrays["indptr"]
                return sparse.csr_array(parts, shape=tuple(arrays["shape"])), y
            X = np.ascontiguousarray(arrays["X"], dtype=np.float64)
        if self.standardised:
            spread = X.std(axis=0)
            X = (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)
        return X, y


def catalogue(folder):
    """(shape, dataset) pairs. Tall and small files come both as they are and standardised."""
    files = sorted(folder.glob("*.npz")) if folder else []
    for dataset in [*(Dataset(file.stem, file) for file in files), *map(Dataset, SIMULATIONS)]:
        X, _ = dataset.load()
        n, d = X.shape
        shape = (
            SPARSE if sparse.issparse(X) else SMALL if n < 1000 else HUNDREDS if d >= 100 else TALL
        )
        yield shape, dataset
        if dataset.file and shape in (TALL, SMALL):
            yield shape, replace(dataset, standardised=True)
