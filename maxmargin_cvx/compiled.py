"""Numba, imported only when a compiled function is first needed, with its code cached on disk."""

import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Sums may be reordered so that they vectorise, but infinite bounds must keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz"}
NUMBA_START_SECONDS = 0.3


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on the first call. Importing a module that uses this imports Numba."""
    from numba import njit

    jit = njit(cache=True, nogil=True, fastmath=REORDERED_SUMS, error_model="numpy")
    dispatcher: Callable[Arguments, Result] = jit(function)
    return dispatcher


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
        from numba import njit
        from numba.extending import overload

        for helper, replacement in self._helpers.items():
            register = overload(helper, jit_options={"error_model": "numpy"}, strict=False)
            register(lambda *types, replacement=replacement: replacement)
        dispatcher: Any = njit(cache=True, nogil=True, error_model="numpy")(self.interpreted)
        return dispatcher  # type: ignore[no-any-return]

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
