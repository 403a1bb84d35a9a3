"""Which method runs, chosen by the structure of the data, and which follows if it stalls."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from ..program import Point, Program
from ..proof import certify
from ..spaces import Gram, Rows
from ..watch import Watch
from .small import by_interior_point, by_refinement
from .step import Step

Method = Callable[[Program, Point | None, float], Iterator[Step]]

# Up to here plain NumPy takes milliseconds, and nobody has to wait for Numba.
SMALL_ROWS = 2500
SMALL_WORK = 3e7
# Sparse rows with more columns than this go to coordinate descent.
NEWTON_SPARSE_COLUMNS = 600
LARGEST_DENSE_COPY = 1 << 25


class Engine:
    def __init__(self, program: Program, tol: float, watch: Watch) -> None:
        self.program, self.tol, self.watch = program, tol, watch
        self.method = ""
        self.iterations = 0
        self.exhausted = False
        self._next_report = 0.0

    def candidates(self, start: Point | None) -> Iterator[Point]:
        """Points worth certifying, and the latest one when time runs out."""
        latest = start
        for name, method, most_steps in _plan(self.program, start is not None):
            self.method, step = name, None
            for step in islice(method(self.program, latest, self.tol), most_steps):
                self.iterations += 1
                if step.promising or self.watch.expired:
                    yield step.point()
                elif self.watch.reporting:
                    self._report(step)
            if step is not None:
                last = step.point()
                latest = last if np.isfinite(last.beta.sum() + last.alpha.sum()) else None
        self.exhausted = True
        yield self.program.origin() if latest is None else latest

    def _report(self, step: Step) -> None:
        now = self.watch.elapsed
        if now >= self._next_report:
            known = not math.isnan(step.gap)
            self.watch.report(step.gap if known else certify(self.program, step.point(), 1).gap)
            # Measuring the gap may take a tenth of the time at most.
            self._next_report = now + max(0.2, 10 * (self.watch.elapsed - now))


def _sweeps_worth_trying(rows: Rows) -> int:
    """As many as cost what the Newton method would: some 40 factorisations, at BLAS's speed."""
    return int(np.clip(min(rows.n, rows.d) ** 3 / (8 * (rows.entries + 50_000)), 40, 2000))


def _plan(program: Program, warm: bool) -> Iterator[tuple[str, Method, int | None]]:
    """The methods in order, each with its budget of steps. Imports wait until a method is due."""
    space, n = program.space, program.n
    if isinstance(space, Gram):
        from .kernel import decomposition

        storable = n <= 4000 and 8 * n * n <= max(space.cache_bytes, 1 << 25)
        yield "working sets", decomposition, (10 + n * n // 20_000) if storable else None
        if storable:
            yield "interior point", by_interior_point, None
        return

    assert isinstance(space, Rows)
    side = min(n, space.d)
    small = n <= SMALL_ROWS and n * side * (side if space.is_sparse else space.d) <= SMALL_WORK
    if small:
        if warm:
            yield "active set", by_refinement, None
        yield "interior point", by_interior_point, None
    elif space.is_sparse and space.d > NEWTON_SPARSE_COLUMNS:
        from .coordinate import coordinate_descent

        yield "coordinate descent", coordinate_descent, _sweeps_worth_trying(space)
    from .newton import newton

    # On a modest problem the last resort is cheap, so a Newton run that drags is cut short.
    yield "newton", newton, 600 if not small and n * side <= LARGEST_DENSE_COPY / 8 else None
    if not small and n * side <= LARGEST_DENSE_COPY:
        yield "interior point", by_interior_point, None
