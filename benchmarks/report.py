"""The races' results as Markdown tables and one plot."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from .contenders import COLD_SOLVES, OURS


def records(task, results):
    C = task.Cs[0] if len(task.Cs) == 1 else "path"
    race = {"group": task.group, "data": str(task.dataset), "C": C}
    return [race | asdict(result) for result in results]


def ratios(results):
    """One row per race: our time, and the fastest peer's. A capped peer gives a lower bound."""
    rows = []
    for (group, data, C), race in results.groupby(["group", "data", "C"], sort=False):
        race = race.set_index("contender")
        peers = race.drop([OURS.name, COLD_SOLVES.name], errors="ignore")
        if peers.seconds.isna().all():
            # No peer gets there at any tolerance, so not within its default time either.
            peers = peers.assign(seconds=peers.default_seconds, status="capped")
        peers = peers.dropna(subset="seconds")
        ours = race.seconds[OURS.name] if race.status[OURS.name] == "ok" else np.nan
        peer = peers.seconds.idxmin() if len(peers) else None
        theirs = peers.seconds[peer] if peer else np.nan
        rows.append(
            {
                "group": group,
                "data": data,
                "C": C,
                "ours": ours,
                "peer": peer,
                "theirs": theirs,
                "ratio": theirs / ours,
                "bound": peer is not None and peers.status[peer] == "capped",
                "cold": race.seconds.get(COLD_SOLVES.name, np.nan),
            }
        )
    return pd.DataFrame(rows)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


def _mean(races):
    ratio = np.exp(np.log(races.ratio).mean())
    return ">" * bool(races.bound.any()) + (f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×")


def _cell(race):
    if pd.isna(race.peer):
        return f"{duration(race.ours)} / no peer reached the accuracy"
    peer = f">{duration(race.theirs)}" if race.bound else f"{duration(race.theirs)} {race.peer}"
    cold = "" if np.isnan(race.cold) else f" / {duration(race.cold)} cold solves"
    return f"{duration(race.ours)} / {peer}{cold}"


def markdown(results):
    races, summary, sections = ratios(results), [], []
    for group, some in races.groupby("group", sort=False):
        by_data = some.groupby("data", sort=False)
        lowest = by_data.ratio.apply(lambda ratio: np.log(ratio).mean()).idxmin()
        worst = some.loc[[some.ratio.idxmin()]]
        summary.append(
            [group, _mean(some), f"{_mean(by_data.get_group(lowest))} ({lowest})", _mean(worst)]
        )
        columns = [
            f"C = {C}".removesuffix(".0") if C != "path" else "Time" for C in some.C.unique()
        ]
        rows = [[data, *map(_cell, one.itertuples()), _mean(one)] for data, one in by_data]
        sections.append(f"### {group}\n\n" + table(["Data", *columns, "Ratio"], rows))
    header = ["Shape", "Geometric mean", "Lowest dataset", "Lowest single C"]
    return "\n\n".join([table(header, summary), *sections, "### Peers\n\n" + _peers(results)])


def _peers(results):
    rows = []
    for name, runs in results[results.contender != COLD_SOLVES.name].groupby("contender"):
        counts = [(runs.status == status).sum() for status in ("ok", "capped", "inaccurate")]
        errors = (runs.error if name == OURS.name else runs.default_error).dropna()
        off = f"{(errors > 1e-6).sum()} of {len(errors)}"
        rows.append([name, *counts, len(runs) - sum(counts), off, f"{errors.max():.0e}"])
    header = ["Solver", "Within 1e-6", "Capped", "Never within", "Failed"]
    return table([*header, "Defaults off by over 1e-6", "Worst default"], rows)


def plot(results, file):
    from matplotlib.figure import Figure

    races = ratios(results).dropna(subset="ratio")
    groups = races.groupby("group", sort=False)
    figure = Figure(figsize=(8, 1.4 + 0.45 * len(groups)), layout="constrained")
    ax = figure.subplots()
    for row, (_, some) in enumerate(groups):
        heights = row + np.linspace(-0.25, 0.25, len(some))
        for bound, marker, label in (False, "o", "measured"), (True, ">", "lower bound"):
            shown = (some.bound == bound).to_numpy()
            ax.scatter(
                some.ratio[shown],
                heights[shown],
                marker=marker,
                s=22,
                color="#E69F00" if bound else "#0072B2",
                label=None if row else label,
            )
    ax.axvline(1, color="black", linewidth=1)
    ax.set_yticks(range(len(groups)), [name for name, _ in groups])
    ax.set(xscale="log", xlabel="fastest peer's time ÷ ours (one mark per dataset and C)")
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.invert_yaxis()
    ax.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(file, dpi=110)
