"""The one command that runs the benchmarks."""

import os
import sys
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from . import cluster, interfaces, report, scale
from .datasets import catalogue
from .race import race
from .suites import RACES

TABLES = {"scale": scale.measure, "interfaces": interfaces.measure, "dask": cluster.measure}
SUITES = [*RACES, *TABLES]
OLD_KERNEL_SETTINGS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}


def main(
    folder: Annotated[Path | None, typer.Argument(help=".npz data files", exists=True)] = None,
    suite: Annotated[list[str] | None, typer.Option(help=f"Of {SUITES}; default all")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Names of the datasets to use")] = None,
    cap: Annotated[float, typer.Option(help="Seconds that a peer's fit may take")] = 3.0,
    out: Annotated[Path, typer.Option(help="Where the results go")] = Path("benchmark-results"),
):
    """Time maxmargin_cvx beside its peers, on the folder's data and on seeded simulations."""
    suites = suite or SUITES
    if unknown := set(suites) - set(SUITES):
        raise typer.BadParameter(f"unknown suite {unknown}; choose from {SUITES}")
    datasets = [pair for pair in catalogue(folder) if not only or pair[1].name in only]
    out.mkdir(parents=True, exist_ok=True)
    records, sections = [], []
    for task, peers in (pair for name in suites if name in RACES for pair in RACES[name](datasets)):
        results = race(task, peers, cap)
        records += report.records(task, results)
        pd.DataFrame(records).to_csv(out / "results.csv", index=False, float_format="%.3g")
        times = ", ".join(f"{r.contender} {r.status} {r.seconds:.3g}" for r in results)
        print(f"{task.dataset}, C = {task.Cs[0]:g}: {times}", file=sys.stderr, flush=True)
    if records:
        sections.append(report.markdown(pd.DataFrame(records)))
        report.plot(pd.DataFrame(records), out / "performance.png")
    sections += [f"### {name}\n\n{TABLES[name](datasets)}" for name in suites if name in TABLES]
    (out / "report.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    print(*sections, sep="\n\n")


if __name__ == "__main__":
    if os.environ.keys() & OLD_KERNEL_SETTINGS:
        # They hold BLAS to an older processor's code, and are read only when it loads.
        clean = {name: text for name, text in os.environ.items() if name not in OLD_KERNEL_SETTINGS}
        os.execve(sys.executable, sys.orig_argv, clean)
    typer.run(main)
