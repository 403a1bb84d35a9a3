"""scikit-learn's `SVC` interface on certified solutions."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import get_config, svm
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils._param_validation import Hidden, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Labels, Matrix, Vector, read_only
from ..data import Features, Targets
from ..errors import DataError, SolveError
from ..formulations import dual
from ..solution import Solution
from ..solve import solve
from ..spaces.kernels import resolve_gamma
from .model import Model
from .pairs import one_vs_rest, solve_pairs, votes
from .validation import (
    DataTypeError,
    as_data_errors,
    checked_features,
    checked_targets,
    checked_weights,
)

LOOSEST_TOL = 1e-8


def _gives_probabilities(estimator: SVC) -> bool:
    if estimator.probability == "deprecated" or not estimator.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class SVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A support vector classifier with the interface of `sklearn.svm.SVC`, and a proven answer.

    Parameters
    ----------
    C : float, default=1.0
        The price of slack. `math.inf` gives the hard margin, or `NotSeparableError`.
    kernel, degree, gamma, coef0, class_weight, decision_function_shape, break_ties
        As in `sklearn.svm.SVC`. The kernel must be positive semidefinite.
    probability : bool, default=False
        Offer `predict_proba`, from `CalibratedClassifierCV(ensemble=False)` on five folds.
    random_state : int, RandomState or None, default=None
        Shuffles those folds. Nothing else is random.
    tol : float, default=1e-8
        The relative duality gap to certify. A looser value counts as 1e-8.
    cache_size : float, default=1024
        The most megabytes of kernel rows to keep.
    verbose : bool, default=False
        Show each solve's gap and time as it runs.
    shrinking, max_iter
        Accepted, and without effect: every solve runs until its answer is certified.
    fit_intercept : bool, default=True
        If False, β₀ is 0.
    backend : str, default="auto"
        Any backend of `solve`.

    Attributes
    ----------
    solutions_ : tuple of Solution
        The certified solution for each pair of classes, in the order of `intercept_`.
    classes_, class_weight_, coef_, dual_coef_, intercept_, support_, support_vectors_, \
n_support_, n_iter_, fit_status_, shape_fit_, n_features_in_, feature_names_in_
        As in `sklearn.svm.SVC`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **svm.SVC._parameter_constraints,
        "probability": ["boolean", Hidden(StrOptions({"deprecated"}))],
        "fit_intercept": ["boolean"],
        "backend": [str],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = LOOSEST_TOL,
        cache_size: float = 1024,
        class_weight: Any = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        fit_intercept: bool = True,
        backend: str = "auto",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.backend = backend

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the dual for each pair of classes. A row counts as often as its weight."""
        self.__dict__.pop("_model", None)  # a failed fit must not leave half of an earlier one
        with as_data_errors():
            self._validate_params()
        kernel = self.kernel
        if kernel == "precomputed" and sparse.issparse(X):
            raise DataTypeError("Sparse precomputed kernels are not supported.")
        # A user's kernel may be one on strings, graphs or frames: only it can read such an X.
        self._examples = X if callable(kernel) and not _is_float_matrix(X) else None
        if self._examples is not None:
            kernel = "precomputed"
        features = self._features(X, reset=True)
        n, d = features.matrix.shape
        if kernel == "precomputed" and n != d:
            raise DataError(
                f"Precomputed matrix must be a square matrix. Input is a {n}x{d} matrix."
            )
        targets = checked_targets(y, n)
        repeats, factors, weights = checked_weights(targets, sample_weight, self.class_weight)
        uses_gamma = kernel in ("rbf", "poly", "sigmoid")
        self._gamma = resolve_gamma(self.gamma, features.matrix, repeats) if uses_gamma else 0.0

        def solver(rows: Features, labels: Targets, weights: Vector | None) -> Solution:
            return self._solve(kernel, rows, labels, weights)

        pairs = solve_pairs(
            solver,
            features,
            targets,
            weights,
            precomputed=kernel == "precomputed",
            hard=math.isinf(self.C),
        )
        model = Model.of(tuple(pairs), features.matrix, len(targets.classes))
        self.classes_, self.class_weight_ = targets.classes.copy(), factors
        self._calibration = None
        if hasattr(self, "predict_proba"):
            self._calibration = self._calibrate(kernel, features.matrix, targets, repeats)
        self.shape_fit_ = getattr(X, "shape", (n,) if callable(self.kernel) else (n, d))
        self._publish(model)
        return self

    def decision_function(self, X: Any) -> Vector:
        """f(x) for two classes. For more, a column per class ("ovr") or per pair ("ovo")."""
        return self._decisions(X, self.decision_function_shape)

    def predict(self, X: Any) -> Labels:
        """The class with the most votes; among equals the first, unless `break_ties` is set."""
        blocks, n_classes = self._scores(X), len(self.classes_)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise DataError("break_ties must be False when decision_function_shape is 'ovo'")
        # As in LIBSVM, a score of exactly 0 goes to the later class.
        if n_classes == 2:
            winners = [scores[:, 0] >= 0 for scores in blocks]
        elif self.break_ties:
            winners = [one_vs_rest(scores, n_classes).argmax(axis=1) for scores in blocks]
        else:
            winners = [votes(scores >= 0, n_classes).argmax(axis=1) for scores in blocks]
        return self.classes_.take(np.concatenate(winners, dtype=np.intp))

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Vector:
        """The calibrated probability of each class, in the order of `classes_`."""
        check_is_fitted(self)
        if self._calibration is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return np.asarray(self._calibration.predict_proba(self._decisions(X, "ovr")))

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Vector:
        """The logarithm of `predict_proba`."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def coef_(self) -> Matrix:
        """β for each pair of classes, as rows. Only the linear kernel has one."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self)
        coef = self._model.sign * self._model.coefs.T
        if sparse.issparse(self.support_vectors_):
            return type(self.support_vectors_)(coef)
        return read_only(coef)

    @property
    def solutions_(self) -> tuple[Solution | None, ...]:
        """The solution for each pair of classes, without its `problem`, which would hold X."""
        check_is_fitted(self)
        return tuple(self._model.solutions())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def _features(self, X: Any, reset: bool) -> Features:
        if self._examples is not None:
            table = self.kernel(X, self._examples)
            return checked_features(table.toarray() if sparse.issparse(table) else table)
        with as_data_errors():  # only the names, which come first: wrong ones often bring NaNs
            validate_data(self, X, reset=reset, skip_check_array=True, ensure_2d=False)
        features = checked_features(X)
        width = features.matrix.shape[1]
        if reset:
            self.n_features_in_ = width
        elif width != self.n_features_in_:
            raise DataError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return features

    def _solve(self, kernel: Any, X: Features, y: Targets, weights: Vector | None) -> Solution:
        problem = dual(
            X,
            y,
            self.C,
            kernel=kernel,
            gamma=self._gamma,
            degree=self.degree,
            coef0=self.coef0,
            cache_size=self.cache_size,
            sample_weight=weights,
            fit_intercept=self.fit_intercept,
        )
        progress = bool(self.verbose)
        if self.tol < LOOSEST_TOL:
            try:
                return solve(problem, self.backend, self.tol, progress=progress)
            except SolveError:
                # SVC takes any tol, even one below the rounding error, and programs rely on it.
                message = f"tol={self.tol:g} could not be certified; using tol={LOOSEST_TOL:g}."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return solve(problem, self.backend, LOOSEST_TOL, progress=progress)

    def _calibrate(self, kernel: Any, X: Matrix, y: Targets, repeats: Vector | None) -> Any:
        from .probability import calibration

        # Every fold takes γ and the class weights of the whole.
        plain = clone(self).set_params(
            kernel=kernel,
            gamma=self._gamma,
            class_weight=dict(enumerate(self.class_weight_)),
            probability=False,
            decision_function_shape="ovr",
        )
        return calibration(plain, X, y, repeats, self.random_state)

    def _publish(self, model: Model) -> None:
        """Set the fitted attributes, with SVC's types and signs."""
        self._model = model
        self.support_ = model.support.astype(np.int32)
        self.n_support_ = model.counts.astype(np.int32)
        self.intercept_ = model.sign * model.intercepts
        self.dual_coef_ = model.dual_coef
        self.support_vectors_ = model.vectors
        if model.vectors is None or callable(self.kernel):
            self.support_vectors_ = np.empty((0, 0))
        elif sparse.issparse(model.vectors):
            wants_arrays = get_config().get("sparse_interface") == "sparray"
            container = sparse.csr_array if wants_arrays else sparse.csr_matrix
            self.support_vectors_ = container(model.vectors)
            self.dual_coef_ = container(self.dual_coef_)
        runs = [pair.solution and pair.solution.backend_run for pair in model.pairs]
        self.n_iter_ = np.array([max(run.iterations, 1) if run else 0 for run in runs], np.int32)
        self.fit_status_ = 0

    def _decisions(self, X: Any, shape: str) -> Vector:
        blocks, n_classes = self._scores(X), len(self.classes_)
        if n_classes == 2:
            return np.concatenate([scores[:, 0] for scores in blocks])
        if shape == "ovo":
            return np.concatenate([-scores for scores in blocks])
        return np.concatenate([one_vs_rest(scores, n_classes) for scores in blocks])

    def _scores(self, X: Any) -> Iterator[Vector]:
        check_is_fitted(self)
        return self._model.scores(self._features(X, reset=False).matrix)


def _is_float_matrix(X: Any) -> bool:
    is_array = isinstance(X, np.ndarray) or sparse.issparse(X)
    return bool(is_array and X.ndim == 2 and X.dtype.kind == "f")
