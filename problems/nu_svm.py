"""The ν-SVM as a formulation of your own. Run it with `python problems/nu_svm.py`.

ν takes the place of C: at most that share of the rows falls short of the margin, and at least
that share are support vectors.
"""

import cvxpy as cp

import maxmargin_cvx as mm


@mm.formulation
def nu_svm(X, y, nu=0.5):
    """minimise ½‖β‖² − νρ + (1/n) Σ ξᵢ subject to yᵢf(xᵢ) ≥ ρ − ξᵢ, ξᵢ ≥ 0"""
    n, d = X.shape
    beta, xi = cp.Variable(d, name="beta"), cp.Variable(n, name="xi")
    intercept, rho = cp.Variable(name="intercept"), cp.Variable(name="rho")
    return mm.Statement(
        objective=cp.Minimize(cp.sum_squares(beta) / 2 - nu * rho + cp.sum(xi) / n),
        constraints={"margin": cp.multiply(y, X @ beta + intercept) >= rho - xi, "slack": xi >= 0},
        variables={"beta": beta, "intercept": intercept, "xi": xi, "rho": rho},
        upper=1 / n,
        # The margin lies at ρ. Dividing by it gives the soft margin's answer for C = 1/(nρ).
        unit=rho,
    )


if __name__ == "__main__":
    from sklearn.datasets import load_iris

    X, y = load_iris(return_X_y=True)
    for nu in (0.1, 0.3, 0.5):
        solution = mm.solve(nu_svm(X[50:], y[50:], nu=nu))
        print(
            f"ν = {nu}: of 100 rows, {len(solution.at_bound)} are at the bound and "
            f"{len(solution.support)} are support vectors; the same as C = {solution.C:.4g}"
        )
