"""The SVM and the LS-SVM as scikit-learn estimators."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import warn
from fastsrc._estimators.base import Classifier
from fastsrc._inputs.matrices import Rows, as_sparse, checked_array
from fastsrc._methods import lssvm, svm
from fastsrc._methods.base import Scored
from fastsrc._methods.linear import targets
from fastsrc._methods.names import names_of
from fastsrc._solvers.kernel_machines.class_blocks import kernel_for_one_fit
from fastsrc._solvers.kernel_machines.kernel_functions import (
    Kernel,
    Points,
    check_given,
    fitted_kernel,
)

Matrix = NDArray[np.float64]
Vector = NDArray[np.float64]
Integers = NDArray[np.int64]


class _KernelMachine(Classifier):
    """Decisions are k(x, support vectors) @ weights + offsets."""

    _options: type[svm.SVM] | type[lssvm.LSSVM]
    kernel: str

    @abstractmethod
    def _solve(
        self, method: Any, atoms: Points, labels: Integers, weights: Vector
    ) -> tuple[Matrix, Vector]:
        """Atoms × decisions of dual coefficients, and the offsets."""

    @abstractmethod
    def _published(self, dual: Matrix, labels: Integers) -> Matrix:
        """``dual_coef_`` for more than two classes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the machine's problem.

        Parameters
        ----------
        X : array or sparse matrix
            Observations × features, or a square kernel with ``kernel="precomputed"``.
        y : array
        sample_weight : array, optional
            A factor on C for each row. A whole number acts as that many copies of the row.

        Returns
        -------
        self

        Examples
        --------
        >>> from fastsrc.estimators import SVMClassifier
        >>> SVMClassifier(kernel="linear").fit([[0], [2], [9]], [0, 1, 1]).support_
        array([0, 1])
        """
        is_given = isinstance(self.kernel, str) and self.kernel == "precomputed"
        options = {name: getattr(self, name) for name in names_of(self._options)}
        options["kernel"] = "linear" if is_given else self.kernel
        method = self._options(**options)
        rows, labels = self._training_data(X, y)
        weights = _checked_weights(sample_weight, len(labels))
        self._sizes = np.bincount(labels, weights)
        if np.count_nonzero(self._sizes) < 2:
            raise ValueError("y has only one class with any weight; a kernel machine needs two")
        kept, group = _distinct(rows, labels, weights, sample_weight is not None)
        merged = np.bincount(group[weights > 0], weights[weights > 0]).astype(np.float64)
        if is_given:
            check_given(rows)
            self._kernel = Kernel("given")
        else:
            self._kernel = fitted_kernel(
                rows[kept], method.kernel, method.gamma, method.degree, method.coef0, merged
            )
        dual, self._offsets = self._solve(
            method, self._kernel.points(rows, kept), labels[kept], merged
        )

        dual = dual[group] * (weights / merged[group])[:, None]
        used = np.flatnonzero(dual.any(axis=1))
        self.support_ = used[np.argsort(labels[used], kind="stable")]
        self._dual, self._support = dual[self.support_], self._kernel.points(rows, self.support_)
        self.support_vectors_ = np.empty((0, 0)) if is_given else rows[self.support_]
        self.n_support_ = np.bincount(labels[used], minlength=len(self.classes_))
        self._publish(labels[self.support_])
        return self

    def _publish(self, labels: Integers) -> None:
        """Set the attributes in scikit-learn's form, with two classes' sign for the second."""
        dual, offsets = self._dual, self._offsets
        if len(self.classes_) == 2:
            dual, offsets = -dual[:, :1], -offsets[:1]
        self.dual_coef_ = dual.T if len(self.classes_) == 2 else self._published(dual, labels)
        self.intercept_ = offsets
        self.__dict__.pop("coef_", None)
        if self._kernel.name == "linear":
            self.coef_ = dual.T @ self._support.rows
            self.intercept_ = offsets - self.coef_ @ self._kernel.shift

    def _decisions(self, Q: Rows) -> Matrix:
        return (
            self._kernel.combine(self._kernel.points(Q), self._support, self._dual, self._running())
            + self._offsets
        )

    def _two_class_decision(self, scores: Matrix) -> Vector:
        return (scores[:, 1] - scores[:, 0]) / 2

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == "precomputed"
        return tags


def _checked_weights(sample_weight: Any, count: int) -> Vector:
    if sample_weight is None:
        return np.ones(count)
    weights = checked_array(sample_weight, "sample_weight", 1)
    if len(weights) != count or (weights < 0).any() or not weights.any():
        raise ValueError(f"sample_weight needs {count} weights, none negative and not all zero")
    return weights


def _distinct(
    rows: Rows, labels: Integers, weights: Vector, is_weighted: bool
) -> tuple[Integers, Integers]:
    """One of each distinct labelled row with any weight, and each row's place among those.

    Copies and weights then pose the very same problem, so they agree whatever the tolerance.
    """
    lines, present = as_sparse(rows), np.flatnonzero(weights > 0)
    starts = lines.indptr
    keys = [
        (
            labels[i],
            lines.indices[starts[i] : starts[i + 1]].astype(np.int64).tobytes(),
            lines.data[starts[i] : starts[i + 1]].tobytes(),
        )
        for i in present
    ]
    example = dict(zip(keys, present, strict=True))
    order = sorted(example) if is_weighted or len(example) < len(keys) else keys
    place, group = {key: i for i, key in enumerate(order)}, np.zeros(len(labels), np.int64)
    group[present] = [place[key] for key in keys]
    return np.array([example[key] for key in order]), group


class SVMClassifier(_KernelMachine):
    """The support vector machine, one-against-one.

    Parameters
    ----------
    C, kernel, gamma, degree, coef0, tol, max_iter, class_weight
        As for `fastsrc.SVM`; ``kernel`` may also be "precomputed".
    n_jobs : int, default 1

    Attributes
    ----------
    classes_, n_features_in_, support_, support_vectors_, n_support_, n_iter_
    dual_coef_, intercept_, coef_
        As in scikit-learn's ``SVC``.
    duality_gap_ : ndarray
        For each pair of classes.

    Examples
    --------
    >>> from fastsrc.estimators import SVMClassifier
    >>> model = SVMClassifier(kernel="linear").fit([[0], [2]], ["a", "b"])
    >>> model.coef_, model.intercept_
    (array([[1.]]), array([-1.]))
    """

    _options = svm.SVM

    def __init__(
        self,
        *,
        C: float = 1,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.C, self.kernel, self.gamma, self.degree, self.coef0 = C, kernel, gamma, degree, coef0
        self.tol, self.max_iter, self.class_weight, self.n_jobs = (
            tol,
            max_iter,
            class_weight,
            n_jobs,
        )

    def _solve(
        self, method: Any, atoms: Points, labels: Integers, weights: Vector
    ) -> tuple[Matrix, Vector]:
        cache = kernel_for_one_fit(self._kernel, atoms, labels, self._running())
        pairs = method._fit(
            cache, labels, method._costs(self._sizes, self.classes_)[labels] * weights
        )
        if not all(pair.converged for pair in pairs.values()):
            from sklearn.exceptions import ConvergenceWarning

            warn(method._remedy, ConvergenceWarning)
        offsets, self.duality_gap_, steps = (
            np.array([pair.scalar(name) for pair in pairs.values()])
            for name in ("offset", "gap", "iterations")
        )
        self._pairs, self.n_iter_ = list(pairs), steps.astype(np.int64)
        used, beta = svm.support(pairs, len(labels))
        dual = np.zeros((len(labels), len(pairs)))
        dual[used] = beta
        return dual, offsets

    def _published(self, dual: Matrix, labels: Integers) -> Matrix:
        packed = np.zeros((len(self.classes_) - 1, len(labels)))
        for column, (first, second) in enumerate(self._pairs):
            packed[second - 1, labels == first] = dual[labels == first, column]
            packed[first, labels == second] = dual[labels == second, column]
        return packed

    def _score(self, Q: Rows) -> Scored:
        return Scored.settled(svm.vote(self._pairs, self._decisions(Q), len(self.classes_)))


class LSSVMClassifier(_KernelMachine):
    """The least-squares support vector machine, one-against-rest.

    Parameters
    ----------
    C, kernel, gamma, degree, coef0
        As for `fastsrc.LSSVM`; ``kernel`` may also be "precomputed".
    n_jobs : int, default 1

    Attributes
    ----------
    classes_, n_features_in_, support_, support_vectors_, n_support_
    dual_coef_, intercept_, coef_
        A row for each class, or one row for two classes; ``coef_`` for the linear kernel only.

    Examples
    --------
    >>> from fastsrc.estimators import LSSVMClassifier
    >>> LSSVMClassifier().fit([[0], [2]], ["a", "b"]).predict([[1.5]]).tolist()
    ['b']
    """

    _options = lssvm.LSSVM

    def __init__(
        self,
        *,
        C: float = 1,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1,
        n_jobs: int | None = 1,
    ) -> None:
        self.C, self.kernel, self.gamma, self.degree, self.coef0 = C, kernel, gamma, degree, coef0
        self.n_jobs = n_jobs

    def _solve(
        self, method: Any, atoms: Points, labels: Integers, weights: Vector
    ) -> tuple[Matrix, Vector]:
        lssvm.require_room(len(labels), 2)
        K, T = self._kernel.square(atoms, self._running()), targets(labels, len(self.classes_))
        (fit,) = lssvm.solve(K, T, [1 / (method.C * weights)], self._running())
        return fit.alpha, fit.offset

    def _published(self, dual: Matrix, labels: Integers) -> Matrix:
        return dual.T

    def _score(self, Q: Rows) -> Scored:
        return Scored.settled(self._decisions(Q))
