"""Numba, imported only when a compiled function is first needed, with its code cached on disk."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Sums may be reordered so that they vectorise, but infinite bounds must keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz"}
NUMBA_START_SECONDS = 0.3


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on the first call. Importing a module that uses this imports Numba."""
    return _jit(function, fastmath=REORDERED_SUMS)


def _jit(function: Callable[Arguments, Result], **options: Any) -> Callable[Arguments, Result]:
    from numba import njit

    dispatcher: Any = njit(nogil=True, error_model="numpy", **options)(function)
    # With no folder to write to, as in a read-only container, each process compiles afresh.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Callable[Arguments, Result], dispatcher)


class Tiered(Generic[Arguments, Result]):
    """One function, run as it stands for small jobs and compiled for large ones.

    The compiled arithmetic keeps its order, so that both give the same result. `helpers` maps
    each function that it calls to the one that compiled code calls in its place.
    """

    def __init__(
        self, function: Callable[Arguments, Result], helpers: Mapping[Any, Any] | None = None
    ) -> None:
        self._helpers = helpers or {}
        self.interpreted = function
        self._spent = 0.0

    @cached_property
    def compiled(self) -> Callable[Arguments, Result]:
        from numba.extending import overload

        for helper, replacement in self._helpers.items():
            register = overload(helper, jit_options={"error_model": "numpy"}, strict=False)
            register(lambda *types, replacement=replacement: replacement)
        return _jit(self.interpreted)

    def choose(self, small: bool) -> Callable[Arguments, Result]:
        """Small jobs do not wait for Numba until they have together cost what its start would."""
        if small and "compiled" not in vars(self) and self._spent < NUMBA_START_SECONDS:
            return self._timed
        return self.compiled

    def _timed(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        began = time.perf_counter()
        result = self.interpreted(*arguments, **named)
        self._spent += time.perf_counter() - began
        return result
