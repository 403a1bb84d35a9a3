"""One race: every contender on the same task, each in its own process and under a time cap."""

import ctypes
import math
import multiprocessing
import re
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .contenders import COLD_SOLVES, OURS, optimum
from .datasets import Dataset

ACCURACY = 1e-6
REPEAT_SECONDS = 0.3
SHORTEST_CAP, LONGEST_CAP = 0.3, 40
PRELOADED = ["maxmargin_cvx", "sklearn.svm", "cvxpy", "rehline", "sklearnex.svm", "numba"]


@dataclass(frozen=True)
class Task:
    group: str
    dataset: Dataset
    Cs: tuple
    kernel: str = "linear"


@dataclass(frozen=True)
class Result:
    """`status` is "ok", "capped" (`seconds` is a lower bound), "inaccurate", or an error."""

    contender: str
    status: str = "capped"
    seconds: float = math.nan
    tolerance: float | None = None
    error: float = math.nan
    default_seconds: float = math.nan
    default_error: float = math.nan
    peak_megabytes: float = math.nan


def peak_megabytes(reset=False):
    """The process's highest resident memory since the last reset. Linux only."""
    if reset:
        # Freed memory that the allocator still holds would hide the next allocations.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def timed(job):
    began = time.perf_counter()
    value = job()
    return time.perf_counter() - began, value


def best_time(job, first=None, budget=REPEAT_SECONDS):
    """The best of up to 20 runs, as many as fit in the budget."""
    times = [timed(job)[0] if first is None else first]
    while len(times) < 20 and sum(times) < budget:
        times.append(timed(job)[0])
    return min(times)


def race(task, peers, cap):
    """Our result, then each peer's. A peer that is twice as slow as another is cut short.

    The cap stretches to twelve times our own time, so that a lower bound says something.
    """
    X, y = task.dataset.load()
    optima = {
        penalised: [optimum(X, y, C, task.kernel, penalised) for C in task.Cs]
        for penalised in {False, *(peer.penalises_intercept for peer in peers)}
    }
    results = [_supervise(OURS, task, optima[False], LONGEST_CAP)]
    cap = max(cap, min(12 * results[0].seconds, LONGEST_CAP))
    for peer in peers:
        rivals = [result.seconds for result in results[1:] if result.status == "ok"]
        limit = min(cap, max(2 * min(rivals, default=math.inf), SHORTEST_CAP))
        results.append(_supervise(peer, task, optima[peer.penalises_intercept], limit))
    if len(task.Cs) > 1:
        results.append(_supervise(COLD_SOLVES, task, optima[False], LONGEST_CAP))
    return results


def _supervise(contender, task, optima, cap):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(contender, task, optima, sender))
    process.start()
    sender.close()
    result, patience = Result(contender.name, seconds=cap), None
    try:
        while receiver.poll(patience):
            message = receiver.recv()
            if message == "done":
                break
            patience = cap if message == "fitting" else None
            if isinstance(message, dict):
                result = replace(result, **message)
    except EOFError:
        result = replace(result, status="crashed", seconds=math.nan)
    process.kill()
    process.join()
    return result


def _work(contender, task, optima, sender):
    warnings.simplefilter("ignore")
    X, y = task.dataset.load()

    def fit(tol):
        return contender.fit(X, y, task.Cs, task.kernel, tol)

    def attempt(tol):
        sender.send("fitting")
        seconds, models = timed(lambda: fit(tol))
        sender.send("fitted")
        values = [contender.objective(m, X, y, C) for m, C in zip(models, task.Cs, strict=True)]
        pairs = zip(values, optima, strict=True)
        return seconds, float(np.max([0 if v == best else abs(v / best - 1) for v, best in pairs]))

    def try_defaults():
        seconds, error = attempt(None)
        sender.send(
            {"default_seconds": best_time(lambda: fit(None), seconds), "default_error": error}
        )

    try:
        if not contender.tolerances:
            # Loading compiled code is timed apart, with the other waits.
            fit(None)
        if contender.default_limits_iterations:
            try_defaults()
        baseline = peak_megabytes(reset=True)
        for tol in contender.tolerances or [None]:
            seconds, error = attempt(tol)
            sender.send({"tolerance": tol, "error": error})
            if error <= ACCURACY:
                peak = peak_megabytes() - baseline
                seconds = best_time(lambda tol=tol: fit(tol), seconds)
                sender.send({"status": "ok", "seconds": seconds, "peak_megabytes": peak})
                break
        else:
            sender.send({"status": "inaccurate", "seconds": math.nan})
        if contender.tolerances and not contender.default_limits_iterations:
            try_defaults()
    except Exception as error:  # A peer's failure is a result.
        sender.send({"status": f"failed: {type(error).__name__}", "seconds": math.nan})
    sender.send("done")
