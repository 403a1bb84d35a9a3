"""Run the campaign and print its table: `python -m campaign --help`."""

import argparse
import multiprocessing
import os
import signal
import sys
from collections import Counter, defaultdict
from copy import copy
from functools import partial

import numpy as np
from pebble import ProcessPool
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .judge import Judge
from .problems import Case, generate
from .solvers import BACKENDS, PEERS, attempt, svc_takes

OUTCOMES = ("solved", "refused", "wrong", "hung", "crashed")
# A call that takes longer has hung. A named backend is given a quarter as its time limit.
SMALL_CAP_SECONDS, LARGE_CAP_SECONDS = 2.0, 12.0
# The peers aim at about three digits, so that is what they are held to.
PEER_TOLERANCE = 1e-2
BATCH = 100


def verdicts(case, answers):
    """Each answer's faults, or None where it cannot be judged; and whether that was exact."""
    ours = [a for name, a in answers.items() if name in BACKENDS and a.alpha is not None]
    judge = Judge(case, ours[0].alpha if ours else None)
    lenient = copy(judge)
    lenient.tolerance = PEER_TOLERANCE
    return {
        name: (lenient if name in PEERS else judge).faults(answer)
        for name, answer in answers.items()
        if name in BACKENDS or judge.optimum
    }, judge.optimum is not None


def start(pool, case, solvers):
    cap = SMALL_CAP_SECONDS if len(case.y) < 100 else LARGE_CAP_SECONDS
    return {
        name: pool.schedule(attempt, (case, name, cap / 4), timeout=cap)
        for name in solvers
        if name != "SVC" or svc_takes(case)
    }


def collect(calls):
    """The answers, and the outcome of each call that gave none."""
    answers, failures = {}, {}
    for name, call in calls.items():
        if error := call.exception():
            failures[name] = ("hung", "") if isinstance(error, TimeoutError) else ("crashed", error)
        elif call.result() is None:
            failures[name] = ("refused", "")
        else:
            answers[name] = call.result()
    return answers, failures


def run(pool, options):
    """Yields each problem's number, case and outcomes, and whether it was judged exactly."""
    for first in range(0, options.count, BATCH):
        numbers = range(first, min(first + BATCH, options.count))
        cases = [generate(options.seed, number) for number in numbers]
        calls = [
            start(pool, case, [s for s in options.backends if s == "default" or n < options.subset])
            for n, case in zip(numbers, cases, strict=True)
        ]
        results = [collect(started) for started in calls]
        judged = [pool.schedule(verdicts, (c, r[0])) for c, r in zip(cases, results, strict=True)]
        for number, case, (_, outcomes), call in zip(numbers, cases, results, judged, strict=True):
            faults, exactly = call.result()
            for name, broken in faults.items():
                outcomes[name] = ("wrong" if broken else "solved", ", ".join(broken))
            yield number, case, outcomes, exactly


def warm_up():
    """Pay for imports and compilation before any clock runs. Forked workers inherit them."""
    random = np.random.default_rng(0)
    for solver in BACKENDS + PEERS:
        attempt(Case(np.eye(2), np.array([-1, 1]), C=1e-12), solver, None)
    for shape in ("tall", "sparse"):
        cases = (generate(0, int(number)) for number in random.integers(1 << 30, size=10_000))
        case = next(case for case in cases if shape in case.description)
        for X in (case.X, case.dense) if shape == "sparse" else (case.dense,):
            attempt(Case(X / abs(X).max(), case.y), "default", None)


def table(counts):
    lines = ["| Solver | Problems | " + " | ".join(map(str.capitalize, OUTCOMES)) + " |"]
    lines.append("|---|" + "--:|" * (1 + len(OUTCOMES)))
    for name, count in counts.items():
        cells = [f"{count[outcome]:,}" for outcome in OUTCOMES]
        cells[0] += f" ({count['solved'] / count.total():.2%})"
        lines.append(f"| {name} | {count.total():,} | " + " | ".join(cells) + " |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(prog="python -m campaign", description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="problems for the default")
    parser.add_argument("--subset", type=int, default=1000, help="problems for the other solvers")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--backends", nargs="+", choices=BACKENDS + PEERS, default=BACKENDS + PEERS)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--verbose", action="store_true", help="list every problem not solved")
    options = parser.parse_args()

    counts, exact_count = defaultdict(Counter), 0
    threadpool_limits(1)
    warm_up()
    # Pebble's own handler cannot run inside a solver's C code, which would delay every stop.
    stop_at_once = partial(signal.signal, signal.SIGTERM, signal.SIG_DFL)
    fork = multiprocessing.get_context("fork")
    with ProcessPool(options.jobs, initializer=stop_at_once, context=fork) as pool:
        progress = tqdm(run(pool, options), total=options.count, disable=None)
        for number, case, outcomes, exactly in progress:
            exact_count += exactly
            for name, (outcome, detail) in outcomes.items():
                counts[name][outcome] += 1
                serious = name in BACKENDS and outcome != "refused"
                if outcome != "solved" and (serious or options.verbose):
                    line = f"{name} {outcome} #{number} {case.description}: {detail!r}"
                    tqdm.write(line, file=sys.stderr)
    print(table({name: counts[name] for name in options.backends if counts[name]}))
    print(f"\n{exact_count:,} of {options.count:,} problems were judged in exact arithmetic.")
    return int(any(counts[name][outcome] for name in BACKENDS for outcome in OUTCOMES[2:]))


if __name__ == "__main__":
    sys.exit(main())
