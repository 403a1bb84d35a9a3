"""Numba, imported only when a compiled function is first needed, with its code cached on disk."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Sums may be reordered so that they vectorise, but infinite bounds must keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz"}


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on the first call. Importing a module that uses this imports Numba."""
    from numba import njit

    jit = njit(cache=True, nogil=True, fastmath=REORDERED_SUMS, error_model="numpy")
    dispatcher: Callable[Arguments, Result] = jit(function)
    return dispatcher


class Tiered(Generic[Arguments, Result]):
    """One function, run as it stands for small jobs and compiled for large ones.

    The compiled arithmetic keeps its order, so that both give the same result.
    """

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.interpreted = function

    @cached_property
    def compiled(self) -> Callable[Arguments, Result]:
        from numba import njit

        dispatcher: Any = njit(cache=True, nogil=True, error_model="numpy")(self.interpreted)
        return dispatcher  # type: ignore[no-any-return]

    def choose(self, small: bool) -> Callable[Arguments, Result]:
        """Small jobs do not wait for Numba, but use its code once it is loaded."""
        return self.interpreted if small and "compiled" not in vars(self) else self.compiled
