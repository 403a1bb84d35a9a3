"""Everything that the command writes: text, JSON, CSV and pictures."""

import csv
import io
import json
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ..display.escape import terminal_text
from ..errors import DataError
from ..io.files import replacing, require_writable
from ..io.spelling import is_number

PLOT_FORMATS = ("png", "svg", "pdf", "eps", "jpg", "jpeg")


def show(text: str) -> None:
    print(text, flush=True)


def remark(message: str) -> None:
    """Lines for the person, on stderr."""
    print(*map(terminal_text, message.split("\n")), sep="\n", file=sys.stderr)


def json_text(content: Mapping[str, Any]) -> str:
    """Strict JSON, which has no infinity and no NaN: both become null."""
    return json.dumps(_plain(content), allow_nan=False)


def csv_label(label: Any) -> str:
    """A CSV cell that is safe in a terminal, and that a spreadsheet will not run as a formula."""
    text = terminal_text(label)
    is_formula = text.lstrip().startswith(tuple("=+-@")) and len(text) > 1 and not is_number(text)
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow(["'" * is_formula + text])
    return cell.getvalue()


def check_outputs(inputs: Sequence[Path | None], **outputs: Path | None) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy a file."""
    wanted = {f"--{option}": path for option, path in outputs.items() if path is not None}
    for option, path in wanted.items():
        if any(source is not None and _same_file(path, source) for source in inputs):
            raise DataError(f"{option} {path} would overwrite the input. Choose another name.")
        require_writable(path)
    for (first, one), (second, other) in combinations(wanted.items(), 2):
        if _same_file(one, other):
            raise DataError(f"{first} and {second} name the same file, {one}.")
    if "--plot" in wanted:
        _plot_format(wanted["--plot"])


def write_plot(draw: Callable[[Any], Any], path: Path | None) -> None:
    if path is None:
        return
    # A bare figure needs no display, and leaves pyplot unimported.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 5.4), layout="constrained")
    draw(figure.subplots())
    with replacing(path) as file:
        figure.savefig(file, format=_plot_format(path), dpi=150, bbox_inches="tight")


def _plot_format(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".") or "png"
    if name not in PLOT_FORMATS:
        raise DataError(f"--plot cannot write .{name}. Use one of: {', '.join(PLOT_FORMATS)}.")
    return name


def _same_file(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        kind = value.dtype.kind
        is_plain = kind in "biuU" or (kind == "f" and np.isfinite(value).all())
        return value.tolist() if is_plain else [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    return value if value is None or isinstance(value, str | int) else str(value)
