"""The clock of one solve: its time limit and its progress line."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias

# None: only long runs, and only where a person is looking. A callable gets (seconds, gap).
Progress: TypeAlias = bool | Callable[[float, float], None] | None

QUIET_SECONDS = 2.0


def progress_bar(progress: bool | None, **options: Any) -> Any:
    """A tqdm bar: always if `progress` is True; if None, late and only to a person."""
    from tqdm import tqdm

    shown = _person_is_looking() if progress is None else progress
    options.setdefault("delay", 0 if progress else QUIET_SECONDS)
    return tqdm(disable=not shown, leave=False, **options)


def _person_is_looking() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Watch:
    def __init__(self, time_limit: float | None = None, progress: Progress = False) -> None:
        self.time_limit = math.inf if time_limit is None else time_limit
        self._progress = progress
        self._started = time.perf_counter()
        self._bar: Any = None

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    @property
    def remaining(self) -> float:
        return self.time_limit - self.elapsed

    @property
    def expired(self) -> bool:
        return self.remaining <= 0

    @property
    def reporting(self) -> bool:
        """Whether a gap passed to `report` now would reach anyone."""
        if self._progress is None:
            return self.elapsed > QUIET_SECONDS and _person_is_looking()
        return bool(self._progress)

    def report(self, gap: float) -> None:
        if callable(self._progress):
            self._progress(self.elapsed, gap)
        elif self.reporting:
            if self._bar is None:
                self._bar = progress_bar(True, bar_format="{desc}")
            self._bar.set_description_str(f"solving: gap {gap:.1e} after {self.elapsed:.1f} s")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
