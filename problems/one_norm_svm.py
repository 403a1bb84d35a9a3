"""The 1-norm SVM, a linear program. Run it with `python problems/one_norm_svm.py`.

Pricing ‖β‖₁ in place of ½‖β‖² sets many coefficients to exactly 0.
"""

import cvxpy as cp

import maxmargin_cvx as mm


@mm.formulation
def one_norm_svm(X, y, C=1.0):
    """minimise ‖β‖₁ + C Σ ξᵢ subject to yᵢf(xᵢ) ≥ 1 − ξᵢ, ξᵢ ≥ 0"""
    n, d = X.shape
    beta, xi = cp.Variable(d, name="beta"), cp.Variable(n, name="xi")
    intercept = cp.Variable(name="intercept")
    return mm.Statement(
        objective=cp.Minimize(cp.norm1(beta) + C * cp.sum(xi)),
        constraints={"margin": cp.multiply(y, X @ beta + intercept) >= 1 - xi, "slack": xi >= 0},
        variables={"beta": beta, "intercept": intercept, "xi": xi},
        upper=C,
    )


if __name__ == "__main__":
    from sklearn.datasets import load_breast_cancer

    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = (X - X.mean()) / X.std()
    for C in (0.01, 0.03, 0.1):
        solution = mm.solve(one_norm_svm(X, y, C=C), backend="highs")
        print(f"C = {C} keeps {', '.join(X.columns[solution.coef != 0])}")
