"""The verdict that a hard margin does not exist. It rests on a checked proof, never on a status."""

import numpy as np

from ..arrays import Vector, spaced
from ..errors import NotSeparableError
from ..program import Program
from ..proof import find_overlap
from ..spaces import Rows
from ..watch import Watch

SAMPLE_ROWS = 256


def require_separable(program: Program, watch: Watch, alpha: Vector | None = None) -> None:
    """Search all rows, starting with those to which a failed attempt gave most weight."""
    if program.is_hard and not watch.expired:
        ones = np.ones(program.n)
        _search(program, ones if alpha is None else ones + alpha / (alpha.max() or 1.0), watch)


def require_separable_sample(program: Program, watch: Watch) -> None:
    """Plain overlap shows in a few rows at once, where a solver could diverge for minutes."""
    # Rows in more dimensions than there are rows can nearly always be separated.
    wide = isinstance(program.space, Rows) and program.space.d >= min(program.n, SAMPLE_ROWS)
    if program.is_hard and not wide:
        suspects = np.zeros(program.n)
        for sign in (-1, 1):
            members = np.flatnonzero(program.signs == sign)
            suspects[members[spaced(len(members), SAMPLE_ROWS // 2)]] = 1
        _search(program, suspects, watch)


def _search(program: Program, suspects: Vector, watch: Watch) -> None:
    weights = find_overlap(program, suspects, watch.remaining)
    if weights is not None:
        raise NotSeparableError(weights, program.fit_intercept)
