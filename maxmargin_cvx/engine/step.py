"""What a method reports after each step."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ..program import Point


class Step(NamedTuple):
    """`point` is built only if it is asked for, and is worth certifying if it is `promising`.

    `gap` is the method's own estimate of the relative duality gap, where it has a cheap one.
    """

    point: Callable[[], Point]
    promising: bool = False
    gap: float = math.nan
