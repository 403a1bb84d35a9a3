"""The solvers behind `solve`: the native engine, and those that CVXPY drives."""
