"""Share work between cores in blocks, with BLAS held to one thread meanwhile.

NumPy and SciPy each bring a BLAS thread pool. Left on, the pools spin against each other and
against ours, and the many small products of a solve get slower.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_lock = threading.Lock()
_holders = 0
_user_threads: list[int] = []


@cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="maxmargin")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_libraries(), counts, strict=False):
        library.set_num_threads(count)


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Yields how many threads the user's settings allow. Safe to nest, and across threads."""
    global _holders, _user_threads
    with _lock:
        if not _holders:
            _user_threads = [library.num_threads for library in _libraries()]
            _set_blas_threads([1] * len(_user_threads))
        _holders += 1
    try:
        yield min(_user_threads) if _user_threads else os.cpu_count() or 1
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _set_blas_threads(_user_threads)


def blas_threads_for(flops: float) -> AbstractContextManager[None]:
    """Give BLAS its threads back for one product or factorisation that is large enough."""
    return _threaded_blas() if flops >= 1e9 and _holders else nullcontext()


@contextmanager
def _threaded_blas() -> Iterator[None]:
    _set_blas_threads(_user_threads)
    try:
        yield
    finally:
        _set_blas_threads([1] * len(_user_threads))


def map_blocks(job: Callable[[slice], Result], count: int, size: int) -> list[Result]:
    """`job` on consecutive slices of `range(count)`, in parallel; the results in order."""
    if count <= size:
        return [job(slice(0, count))]
    blocks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    pending = iter(enumerate(blocks))
    results: dict[int, Result] = {}

    def work() -> None:
        for position, block in pending:
            results[position] = job(block)

    with single_threaded_blas() as threads:
        helpers = [_pool().submit(work) for _ in range(min(threads, len(blocks)) - 1)]
        try:
            work()
        finally:
            # After Ctrl-C or an error, leave the helpers nothing more to take.
            for _ in pending:
                pass
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
    return [results[position] for position in range(len(blocks))]
