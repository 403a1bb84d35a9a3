"""Numbers, vectors and counts as people write them."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..arrays import Labels, Vector

SHOWN_ENTRIES = 6


def number(value: float, digits: int = 6) -> str:
    # Adding 0 turns −0 into 0.
    return f"{value + 0.0:.{digits}g}"


def small(value: float) -> str:
    """A residual, of which only the size matters."""
    return f"{value:.1e}" if value else "0"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def vector(values: Vector, names: Sequence[Hashable] | None = None) -> str:
    """Every entry of a short vector, and the largest few of a long one."""
    if len(values) <= SHOWN_ENTRIES:
        if names is None:
            return f"({', '.join(map(number, values))})"
        return ", ".join(f"{name}: {number(v)}" for name, v in zip(names, values, strict=True))
    largest = np.argsort(-np.abs(values), kind="stable")[:3]
    shown = (f"{column_name(names, j)}: {number(values[j], 4)}" for j in largest)
    return f"{', '.join(shown)} (the largest of {len(values):,})"


def column_name(names: Sequence[Hashable] | None, column: int) -> str:
    return f"column {column}" if names is None else str(names[column])


def class_signs(classes: Labels) -> str:
    return f"class {classes[1]} is +1, class {classes[0]} is −1"
