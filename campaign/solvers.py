"""One call of each solver, as a user would write it, with its answer in the judge's terms."""

import io
import math
import warnings
from contextlib import redirect_stdout

import cvxpy as cp
import numpy as np
from scipy import sparse
from sklearn.svm import SVC

import maxmargin_cvx as mm

from .judge import Answer

BACKENDS = ("default", "clarabel", "ecos", "highs", "osqp", "piqp", "scs")
PEERS = ("SVC", "CVXPY")


def build(case):
    options = {"fit_intercept": case.fit_intercept}
    if case.formulation in ("soft_margin", "dual"):
        options |= {"C": case.C, "sample_weight": case.weights}
    return getattr(mm, case.formulation)(case.X, case.y, **options)


def by_package(case, backend="default", time_limit=None):
    """An `Answer`, or None for a `SolveError`."""
    options = {} if backend == "default" else {"backend": backend, "time_limit": time_limit}
    try:
        found = mm.solve(build(case), progress=False, **options)
    except mm.NotSeparableError as error:
        return Answer(overlap=True, proof=error.weights)
    except mm.SolveError:
        return None
    return Answer(
        found.coef, found.intercept, found.intercept_interval, found.alpha, found.objective
    )


def svc_takes(case):
    return case.fit_intercept and math.isfinite(case.C)


def by_svc(case):
    model = SVC(kernel="linear", C=case.C)
    try:
        model.fit(case.X, case.y, sample_weight=case.weights)
    except ValueError:  # its own refusal of coefficients that are not finite
        return None
    beta = model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_
    return Answer(beta.ravel(), float(model.intercept_[0]))


def by_cvxpy(case):
    """The textbook primal on CVXPY's default solver. Only a clean status counts as a claim."""
    beta = cp.Variable(case.X.shape[1])
    intercept = cp.Variable() if case.fit_intercept else cp.Constant(0.0)
    margins = cp.multiply(case.y, case.X @ beta + intercept)
    if math.isinf(case.C):
        problem = cp.Problem(cp.Minimize(cp.sum_squares(beta) / 2), [margins >= 1])
    else:
        problem = cp.Problem(
            cp.Minimize(cp.sum_squares(beta) / 2 + case.upper @ cp.pos(1 - margins))
        )
    try:
        problem.solve()
    except cp.SolverError:
        return None
    if problem.status == cp.INFEASIBLE:
        return Answer(overlap=True)
    return Answer(beta.value, float(intercept.value)) if problem.status == cp.OPTIMAL else None


def attempt(case, solver, time_limit):
    """A warning from the package counts as a crash. The peers' warnings are ignored."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore" if solver in PEERS else "error")
        if solver in PEERS:
            with np.errstate(all="ignore"), redirect_stdout(io.StringIO()):
                return by_svc(case) if solver == "SVC" else by_cvxpy(case)
        return by_package(case, solver, time_limit)
