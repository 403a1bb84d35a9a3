"""Each solver as its user would call it, and how far its answer is from its own optimum."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np
from scipy import sparse

import maxmargin_cvx as mm

MANY_ITERATIONS = 10**9


@dataclass(frozen=True)
class Contender:
    """`fit(X, y, Cs, kernel, tol)` returns one model per C. A `tol` of None means the defaults."""

    name: str
    fit: Callable
    objective: Callable
    tolerances: tuple = ()
    penalises_intercept: bool = False
    default_limits_iterations: bool = False


def hinge_objective(X, y, C, beta, intercept, penalised=False):
    margins = y * (X @ beta + intercept)
    squared_norm = beta @ beta + penalised * intercept**2
    if math.isinf(C):
        return squared_norm / 2 / margins.min() ** 2 if margins.min() > 0 else math.inf
    return squared_norm / 2 + C * np.maximum(1 - margins, 0).sum()


def optimum(X, y, C, kernel, penalised):
    """The certified optimum. A penalised intercept is one more column, and no intercept."""
    if penalised:
        stack = sparse.hstack if sparse.issparse(X) else np.hstack
        X = stack([X, np.ones((len(y), 1))])
    try:
        return mm.solve(mm.dual(X, y, C, kernel=kernel, fit_intercept=not penalised)).objective
    except mm.NotSeparableError:
        return math.inf


def _solve(X, y, C, kernel):
    if kernel != "linear":
        return mm.solve(mm.dual(X, y, C, kernel=kernel), progress=False)
    try:
        problem = mm.hard_margin(X, y) if math.isinf(C) else mm.soft_margin(X, y, C)
        return mm.solve(problem, progress=False)
    except mm.NotSeparableError:
        return None


def _cold_solves(X, y, Cs, kernel, tol):
    return [_solve(X, y, C, kernel) for C in Cs]


def _ours(X, y, Cs, kernel, tol):
    if len(Cs) == 1:
        return _cold_solves(X, y, Cs, kernel, tol)
    return mm.path(mm.soft_margin(X, y), Cs, progress=False).solutions


def _our_objective(solution, X, y, C):
    if solution is None or solution.kernel is not None:
        return math.inf if solution is None else solution.objective
    return hinge_objective(X, y, C, solution.coef, solution.intercept)


def _svc(module, X, y, Cs, kernel, tol):
    options = {} if tol is None else {"tol": tol, "cache_size": 1024}
    X = sparse.csr_matrix(X) if sparse.issparse(X) else X
    return [import_module(module).SVC(C=C, kernel=kernel, **options).fit(X, y) for C in Cs]


def _flat(values):
    return np.ravel(values.toarray() if sparse.issparse(values) else values)


def _svc_objective(model, X, y, C):
    if model.kernel == "linear":
        return hinge_objective(X, y, C, _flat(model.coef_), model.intercept_[0])
    # The dual value gets close sooner than the primal one, so this favours the peer.
    signed, rows = _flat(model.dual_coef_), X[model.support_]
    scores = model.decision_function(sparse.csr_matrix(rows) if sparse.issparse(X) else rows)
    return np.abs(signed).sum() - signed @ (scores - model.intercept_[0]) / 2


def _liblinear(X, y, Cs, kernel, tol):
    from sklearn.svm import LinearSVC

    options = {} if tol is None else {"tol": tol, "max_iter": MANY_ITERATIONS}
    return [LinearSVC(C=C, loss="hinge", random_state=0, **options).fit(X, y) for C in Cs]


def _liblinear_objective(model, X, y, C):
    return hinge_objective(X, y, C, model.coef_[0], model.intercept_[0], penalised=True)


def _rehline(X, y, Cs, kernel, tol):
    from rehline import ReHLine_solver

    options = {} if tol is None else {"tol": tol, "max_iter": MANY_ITERATIONS}
    ones = np.ones((len(y), 1))
    A = sparse.hstack([X, ones], format="csr") if sparse.issparse(X) else np.hstack([X, ones])
    return [
        ReHLine_solver(A, -C * y[None].astype(float), C * ones.T, verbose=0, **options) for C in Cs
    ]


def _rehline_objective(result, X, y, C):
    return hinge_objective(X, y, C, result.beta[:-1], result.beta[-1], penalised=True)


def _cvxpy(solver, tolerance_names, X, y, Cs, kernel, tol):
    import cvxpy as cp

    beta, intercept = cp.Variable(X.shape[1]), cp.Variable()
    margins, half_norm = cp.multiply(y, X @ beta + intercept), cp.sum_squares(beta) / 2
    options = {} if tol is None else dict.fromkeys(tolerance_names, tol)
    if tol is not None and solver == "OSQP":
        options["max_iter"] = MANY_ITERATIONS
    models = []
    for C in Cs:
        if math.isinf(C):
            problem = cp.Problem(cp.Minimize(half_norm), [margins >= 1])
        else:
            xi = cp.Variable(len(y))
            objective = cp.Minimize(half_norm + C * cp.sum(xi))
            problem = cp.Problem(objective, [margins >= 1 - xi, xi >= 0])
        problem.solve(solver, **options)
        models.append((beta.value, intercept.value))
    return models


def _cvxpy_objective(model, X, y, C):
    return math.inf if model[0] is None else hinge_objective(X, y, C, *model)


def _ladder(loosest, tightest):
    return tuple(10.0**-power for power in range(loosest, tightest + 1))


OURS = Contender("maxmargin", _ours, _our_objective)
COLD_SOLVES = Contender("cold solves", _cold_solves, _our_objective)
LIBLINEAR = Contender("LinearSVC", _liblinear, _liblinear_objective, _ladder(1, 9), True, True)
REHLINE = Contender("ReHLine", _rehline, _rehline_objective, _ladder(1, 9), True, True)
SVC = Contender("SVC", partial(_svc, "sklearn.svm"), _svc_objective, _ladder(1, 8))
INTELEX = Contender("intelex", partial(_svc, "sklearnex.svm"), _svc_objective, _ladder(1, 8))
CLARABEL = Contender(
    "Clarabel",
    partial(_cvxpy, "CLARABEL", ("tol_gap_abs", "tol_gap_rel", "tol_feas")),
    _cvxpy_objective,
    _ladder(4, 10),
)
OSQP = Contender(
    "OSQP", partial(_cvxpy, "OSQP", ("eps_abs", "eps_rel")), _cvxpy_objective, _ladder(3, 9)
)
LINEAR_PEERS = (LIBLINEAR, CLARABEL, REHLINE, SVC, INTELEX, OSQP)
