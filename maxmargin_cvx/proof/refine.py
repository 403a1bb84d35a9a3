"""From a nearly optimal point to the exact one, by linear solves on its active set."""

import numpy as np

from ..arrays import EPSILON, Indices, Vector
from ..program import Point, Program
from ..spaces import Rows
from .certificate import ROUNDING
from .evidence import intercept_ends
from .face import solve_face


def refine(program: Program, point: Point, rounds: int = 8) -> tuple[Point, bool]:
    """Take the rows with 0 < αᵢ < uᵢ as free and solve the KKT equations; say if that settled it.

    A row that the solve shows to be on the wrong side of a bound changes sets, for a few rounds.
    That mends a near miss. It is no solver: from a poor point it fails.
    """
    signs, upper = program.signs, program.upper
    beta, intercept, alpha = point.beta, point.intercept, np.clip(point.alpha, 0, upper)
    free = (alpha > 0) & (alpha < upper)
    needed = np.zeros(program.n, dtype=bool)
    for _ in range(rounds):
        rows = np.flatnonzero(free)
        if len(rows):
            face = solve_face(program, Point(beta, intercept, alpha), rows)
            if face is None or not np.isfinite(face.error).all():
                break
            noise = float(np.abs(face.error).max())
            wanted = face.signed * signs[rows]
            if noise > 1e-9 + ROUNDING * _score_size(program, face.beta, face.signed):
                # These rows cannot all be on the margin, and the dual rises along their errors.
                blocked = _move_to_first_bound(alpha, upper, rows, face.error * signs[rows])
                if blocked is None:
                    break
                free[blocked] = False
                continue
            beta, intercept = face.beta, face.intercept
            alpha[rows] = wanted
            left = snap_to_bounds(alpha, upper, rows, keep=needed[rows])
            scores = program.scores(Point(beta, intercept, np.clip(alpha, 0, upper)))
        else:
            noise, left = 0.0, rows
            if isinstance(program.space, Rows):
                beta = program.held + program.space.combine(alpha * signs)
            scores = program.scores(Point(beta, intercept, alpha))
            if program.fit_intercept:
                intercept, absorber = _intercept_without_free_rows(program, alpha, scores)
                if absorber is not None:
                    free[absorber] = True
                    continue

        spread = min(float(scores.max() - scores.min()), 1.0)
        allowed = 1e-11 * spread + 4 * noise + ROUNDING * (1 + abs(intercept))
        shortfall = 1 - signs * (scores + intercept)
        entering = ~free & np.where(shortfall > 0, alpha < upper, alpha > 0)
        entering &= np.abs(shortfall) > allowed
        if not len(left) and not entering.any():
            return Point(beta, intercept, alpha), True
        free[left] = False
        if len(left) and not isinstance(program.space, Rows):
            # Clipping has moved the kernel's scores, so they do not show who should enter.
            continue
        free |= entering
        needed |= entering
    return Point(beta, intercept, alpha), False


def snap_to_bounds(
    alpha: Vector, upper: Vector, rows: Indices, keep: np.ndarray | bool = False
) -> Indices:
    """Put each of these αᵢ on a bound that it has passed, or misses only by rounding.

    Rows marked in `keep` were shown to need their α, however small. Returns the rows moved.
    """
    values, limits = alpha[rows], upper[rows]
    rounding = 1e-12 * np.abs(values).max(initial=0) + 2 * EPSILON * np.abs(alpha).sum()
    near = np.where(keep, 0.0, np.minimum(rounding, limits / 4))
    low, high = values <= near, values >= limits - near
    alpha[rows] = np.where(low, 0.0, np.where(high, limits, values))
    return rows[low | high]


def _score_size(program: Program, beta: Vector, signed: Vector) -> float:
    radius = program.space.radius
    return float(np.linalg.norm(beta) * radius if len(beta) else np.abs(signed).sum() * radius**2)


def _move_to_first_bound(
    alpha: Vector, upper: Vector, rows: Indices, direction: Vector
) -> Indices | None:
    bounds = np.where(direction > 0, upper[rows], 0.0)
    steps = np.divide(
        bounds - alpha[rows], direction, out=np.full(len(rows), np.inf), where=direction != 0
    )
    step = steps.min()
    if step == np.inf:
        return None
    blocked = steps <= step * (1 + 1e-9)
    alpha[rows] = np.where(blocked, bounds, alpha[rows] + step * direction)
    return np.asarray(rows[blocked])


def _intercept_without_free_rows(
    program: Program, alpha: Vector, scores: Vector
) -> tuple[float, int | None]:
    """β₀, and the row to set free if Σαᵢyᵢ is not yet 0."""
    lows, highs = intercept_ends(program, alpha, scores)
    imbalance = program.held_balance + float(alpha @ program.signs)
    if abs(imbalance) > ROUNDING * (alpha.sum() + abs(program.held_balance)):
        row = int(highs.argmin() if imbalance > 0 else lows.argmax())
        return float(program.signs[row] - scores[row]), row
    ends = [float(end) for end in (lows.max(), highs.min()) if np.isfinite(end)]
    return (sum(ends) / len(ends) if ends else 0.0), None
