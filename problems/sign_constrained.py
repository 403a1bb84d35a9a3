"""Coefficients with known signs. Run it with `python problems/sign_constrained.py`.

No new formulation is needed: `subject_to` adds the constraint to the soft margin. Its multiplier
says how much the objective would fall, per unit, if a coefficient could cross 0.
"""

import cvxpy as cp

import maxmargin_cvx as mm


def sign_constrained(X, y, signs, C=1.0):
    """The soft margin with βⱼ ≥ 0 where signⱼ = +1, βⱼ ≤ 0 where it is −1, and βⱼ free at 0."""
    return mm.soft_margin(X, y, C).subject_to(lambda v: {"sign": cp.multiply(signs, v.beta) >= 0})


if __name__ == "__main__":
    from sklearn.datasets import load_breast_cancer

    X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
    X = (X - X.mean()) / X.std()
    # A larger measurement may only raise the score for malignancy.
    solution = mm.solve(sign_constrained(X, benign == 0, signs=[1] * X.shape[1]))
    for name, price in zip(X.columns, solution.multipliers["sign"], strict=True):
        if price > 0:
            print(f"{name} is held at 0, with the multiplier {price:.3f}")
