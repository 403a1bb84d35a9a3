"""Drop what a solver prints. OSQP and SCS write to `sys.stdout` from C, even when told not to."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.Lock()
_muted: set[int] = set()


class _Filter:
    """Stands in for `sys.stdout`. Unlike `redirect_stdout`, it lets other threads print."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def write(self, text: str) -> Any:
        if threading.get_ident() in _muted or self.stream is None:
            return len(text)
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def quiet() -> Iterator[None]:
    with _lock:
        _muted.add(threading.get_ident())
        if not isinstance(sys.stdout, _Filter):
            sys.stdout = _Filter(sys.stdout)
    try:
        yield
    finally:
        with _lock:
            _muted.discard(threading.get_ident())
            if not _muted and isinstance(sys.stdout, _Filter):
                sys.stdout = sys.stdout.stream
