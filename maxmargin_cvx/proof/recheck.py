"""A second look, in floats, at a delicate point of a problem that is too large for fractions."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import EPSILON
from ..program import Point, Program
from ..spaces import Rows
from .certificate import Certificate, certify
from .face import solve_face
from .sums import accurate_sum


def recheck(program: Program, certificate: Certificate) -> Certificate:
    return _with_ordered_scores(program, _without_cancellation(program, certificate))


def refused(certificate: Certificate) -> Certificate:
    if not certificate.holds:
        return certificate
    return replace(certificate, residuals={**certificate.residuals, "stationarity": math.inf})


def _with_ordered_scores(program: Program, certificate: Certificate) -> Certificate:
    """Complementarity within each class, where β₀ drops out and cannot swallow tiny scores."""
    point, radius = certificate.point, program.space.radius
    if not (certificate.holds and program.fit_intercept and 0 < certificate.norm * radius < 1e-6):
        return certificate
    heights, breach = program.signs * program.scores(point), 0.0
    for members in (program.signs > 0, program.signs < 0):
        highest = heights.max(initial=-np.inf, where=members & (point.alpha > 0))
        lowest = heights.min(initial=np.inf, where=members & (point.alpha < program.upper))
        breach = max(breach, float(highest - lowest))
    unit = max(float(np.ptp(heights)), 1e-3 * float(point.alpha.sum()) * radius**2)
    worst = max(certificate.residuals["complementarity"], breach / unit)
    return replace(certificate, residuals={**certificate.residuals, "complementarity": worst})


def _without_cancellation(program: Program, certificate: Certificate) -> Certificate:
    """β again, from an accurate Σαᵢyᵢxᵢ."""
    space, (beta, intercept, alpha) = program.space, certificate.point
    assert isinstance(space, Rows)
    # In a long sum, roundings add up as a random walk does.
    noise = 4 * EPSILON * float(np.linalg.norm(alpha)) * space.radius
    if not certificate.holds or noise <= 1e-7 * (certificate.norm or 1 / space.radius):
        return certificate
    signed, free = alpha * program.signs, program.free_rows(alpha)
    pull = accurate_sum(signed, space.X)
    if not len(free):
        return certify(program, Point(pull, intercept, alpha), certificate.tol)
    # All of α is held. What is solved for is the part of it that is too small to store.
    held = program.fit_intercept, pull, math.fsum(signed)
    rest = Program(space.take(free), program.signs[free], program.upper[free], *held)
    face = solve_face(rest, Point(beta, intercept, np.zeros(len(free))), np.arange(len(free)))
    if face is None:
        return refused(certificate)
    corrected = alpha.copy()
    corrected[free] += face.signed * program.signs[free]
    return certify(program, Point(face.beta, face.intercept, corrected), certificate.tol)
