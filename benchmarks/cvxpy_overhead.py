"""What going through `mm.solve` costs, against the same model written by hand in CVXPY.

    python benchmarks/cvxpy_overhead.py [BACKEND ...]

The hand-written model is timed, building included, at the loosest tolerance (a power of ten) whose
objective is within 1e-8 of the certified one. If it never gets there, its time at the tightest
tolerance tried is a lower bound, and the ratio is marked "<". Each time is the best of three.
"""

import sys
import time
import warnings

import cvxpy as cp
import numpy as np

import maxmargin_cvx as mm
from maxmargin_cvx.backends.table import BACKENDS, installed_backends

ACCURACY = 1e-8
SECONDS = 20
# Rows and columns at which each kind of method takes some tenths of a second.
SIZES = {"interior point": (5000, 30), "ADMM": (1500, 30), "active set": (700, 20)}
KERNEL_ROWS = 500


def simulated(n, d, distance):
    y = np.arange(n) % 2 * 2.0 - 1
    return np.random.default_rng(0).normal(size=(n, d)) + distance / np.sqrt(d) * y[:, None], y


def primal_by_hand(X, y, C):
    beta, intercept = cp.Variable(X.shape[1]), cp.Variable()
    margins, half_norm = cp.multiply(y, X @ beta + intercept), cp.sum_squares(beta) / 2
    if np.isinf(C):
        return cp.Problem(cp.Minimize(half_norm), [margins >= 1])
    xi = cp.Variable(len(y))
    return cp.Problem(cp.Minimize(half_norm + C * cp.sum(xi)), [margins >= 1 - xi, xi >= 0])


def signs_by_hand(X, y, C):
    model = primal_by_hand(X, y, C)
    return cp.Problem(model.objective, [*model.constraints, model.variables()[0] >= 0])


def dual_by_hand(X, y, C, rbf=False):
    alpha = cp.Variable(len(y))
    if rbf:
        squares = (X**2).sum(axis=1)
        K = np.exp((2 * X @ X.T - squares - squares[:, None]) / X.shape[1])
        squared_norm = cp.quad_form(alpha, cp.psd_wrap(K * np.outer(y, y)))
    else:
        squared_norm = cp.sum_squares(X.T @ cp.multiply(y, alpha))
    constraints = [alpha >= 0, alpha <= C, y @ alpha == 0]
    return cp.Problem(cp.Maximize(cp.sum(alpha) - squared_norm / 2), constraints)


def models(n, d):
    """Each model's name, a function that builds it here, and one that builds it by hand."""
    mixed, apart, few = simulated(n, d, 1.0), simulated(n, d, 5.0), simulated(KERNEL_ROWS, d, 1.0)
    return [
        ("soft_margin", lambda: mm.soft_margin(*mixed), lambda: primal_by_hand(*mixed, 1)),
        ("hard_margin", lambda: mm.hard_margin(*apart), lambda: primal_by_hand(*apart, np.inf)),
        ("dual", lambda: mm.dual(*mixed), lambda: dual_by_hand(*mixed, 1)),
        (
            "dual, rbf",
            lambda: mm.dual(*few, kernel="rbf", gamma="auto"),
            lambda: dual_by_hand(*few, 1, rbf=True),
        ),
        (
            "soft_margin, β ≥ 0",
            lambda: mm.soft_margin(*mixed).subject_to(lambda v: [v.beta >= 0]),
            lambda: signs_by_hand(*mixed, 1),
        ),
    ]


def best_time(run):
    times = []
    while len(times) < 3 and sum(times) < SECONDS / 2:
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return min(times)


def time_by_hand(build, backend, optimum):
    """Seconds, and whether the model reached the accuracy."""

    def run(tolerance):
        options = dict.fromkeys(backend.tolerances, tolerance)
        if backend.has_time_limit:
            options[backend.time_option] = SECONDS
        model = build()
        model.solve(backend.name.upper(), **options)
        return model

    for power in range(5, 11):
        model = run(tolerance := 10.0**-power)
        reached = abs(model.value / optimum - 1) <= ACCURACY
        if reached or model.status != cp.OPTIMAL:
            break
    return best_time(lambda: run(tolerance)), reached


def report(name, ours, by_hand, backend):
    optimum = mm.solve(ours(), backend.name).value
    seconds = best_time(lambda: mm.solve(ours(), backend.name))
    hand_seconds, reached = time_by_hand(by_hand, backend, optimum)
    ratio = f"{'' if reached else '< '}{seconds / hand_seconds:.2f}"
    print(f"| {backend.name} | {name} | {hand_seconds:.3f} | {seconds:.3f} | {ratio} |", flush=True)


def main(names):
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    print("| Backend | Model | By hand (s) | mm.solve (s) | Ratio |\n|---|---|---|---|---|")
    for backend in (BACKENDS[name] for name in names if name != "native"):
        for model in models(*SIZES[backend.method]):
            report(*model, backend)


if __name__ == "__main__":
    main(sys.argv[1:] or installed_backends())
