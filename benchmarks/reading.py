"""Time `mm.read_data` against `pandas.read_csv` on a million rows, saved in several ways.

Run it with `python benchmarks/reading.py`. The rows are a seeded simulation of ten numbers and a
label. pandas is told the separator, the decimal mark, the encoding and the title; we are not.
"""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import maxmargin_cvx as mm

ROWS, COLUMNS = 1_000_000, 10
REPEATS = 3


def savings() -> Iterator[tuple[str, bytes, dict[str, Any]]]:
    """A name, the file's bytes, and what pandas must be told."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, COLUMNS)).round(5)).add_prefix("x")
    frame["label"] = rng.choice(["no", "yes"], ROWS)
    plain = frame.to_csv(index=False, lineterminator="\n")
    european = plain.replace(",", ";").replace(".", ",")
    spaced_out = "Survey\n\n" + plain.replace("yes\n", "yes\n\n")
    quoted = '"' + plain.rstrip().replace(",", '","').replace("\n", '"\n"') + '"\n'
    gaps = re.sub(r"\n-0\.0[01]\d*,", "\n?,", plain)
    towns = plain.replace("\n-", "\nKöln,-").replace("\n0", "\nParis,0")
    towns = "town," + re.sub(r"\n(?=\d)", "\nSão Paulo,", towns)

    yield "plain", plain.encode(), {}
    yield "semicolons, decimal commas", european.encode(), {"sep": ";", "decimal": ","}
    yield "byte-order mark, CRLF", plain.replace("\n", "\r\n").encode("utf-8-sig"), {}
    yield "a title, blank lines", spaced_out.encode(), {"skiprows": 2}
    yield "padding", plain.replace(",", ", ").encode(), {"skipinitialspace": True}
    yield "every cell in quotes", quoted.encode(), {}
    yield "`?` in 1% of the rows", gaps.encode(), {"na_values": "?"}
    yield "a text column, UTF-8", towns.encode(), {}
    yield "a text column, Windows-1252", towns.encode("cp1252"), {"encoding": "cp1252"}


def best_time(job: Callable[[], Any]) -> float:
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def main() -> None:
    print("| Saved with | MB | `read_data` (s) | `pandas.read_csv` (s) | Ours ÷ theirs |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        for name, content, told in savings():
            path.write_bytes(content)
            ours = best_time(partial(mm.read_data, path, drop_missing=True))
            theirs = best_time(partial(pd.read_csv, path, **told))
            times = f"{ours:.2f} | {theirs:.2f} | {ours / theirs:.1f}"
            print(f"| {name} | {len(content) / 1e6:.0f} | {times} |", flush=True)


if __name__ == "__main__":
    main()
