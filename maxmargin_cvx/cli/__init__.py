"""The `maxmargin` command: options → a problem → the public interface → a report."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from ..errors import DataError, MaxMarginError
from .commands import app
from .output import remark

NO_ANSWER, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. It always ends in `SystemExit`, and never in a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="maxmargin")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except MaxMarginError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, DataError) else NO_ANSWER)
    except MemoryError as error:
        _fail(f"There is not enough memory. {error}", NO_ANSWER)
    except Exception as error:
        _fail(f"Unexpected {type(error).__name__}: {error}", NO_ANSWER)


def _show_warning(message: Warning | str, *place: Any, **options: Any) -> None:
    remark(f"Warning: {message}")


def _fail(message: str, code: int) -> NoReturn:
    remark(f"Error: {message}")
    sys.exit(code)
