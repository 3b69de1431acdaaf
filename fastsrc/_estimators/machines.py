"""The SVM and the LS-SVM as scikit-learn estimators."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from fastsrc._checks import silenced, warn
from fastsrc._constants import Flags, Integers, Matrix, Vector
from fastsrc._estimators.base import Classifier
from fastsrc._inputs.matrices import Rows, as_sparse, checked_array, select
from fastsrc._methods.base import Fitted
from fastsrc._methods.lssvm import LSSVM
from fastsrc._methods.svm import SVM
from fastsrc._options import names_of
from fastsrc._runtime.memory import require_memory
from fastsrc._solvers.kernel_machines.kernel_functions import check_given
from fastsrc._solvers.kernel_machines.support_vectors import kernel_and_atoms
from fastsrc._tasks.classes import Classes
from fastsrc._tasks.scores import Predictions
from fastsrc._training.training import plain_training


class _KernelMachine(Classifier):
    """A fitted machine, with its solution in scikit-learn's attributes."""

    _options: type[SVM] | type[LSSVM]
    kernel: str

    @abstractmethod
    def _dual(self, fitted: Any) -> tuple[Matrix, Vector]:
        """Each atom's column of ``dual_coef_`` as a row, and the decisions' offsets."""

    @abstractmethod
    def _primal(self, fitted: Any, rows: Rows) -> Matrix:
        """Decisions × features, for a linear kernel on atoms with these rows."""

    def _report(self, fitted: Any) -> None:
        """Set the attributes that describe the solve."""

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
        is_given = self._is_precomputed()
        options = {name: getattr(self, name) for name in names_of(self._options)}
        options["kernel"] = "linear" if is_given else self.kernel
        method = self._options(**options)
        rows, labels = self._training_data(X, y)
        weights = _checked_weights(sample_weight, len(labels))
        if np.count_nonzero(np.bincount(labels, weights)) < 2:
            raise ValueError("y has only one class with any weight; a kernel machine needs two")
        kept, group = _distinct(rows, labels, weights, sample_weight is not None)
        merged = np.bincount(group[weights > 0], weights[weights > 0]).astype(np.float64)
        atoms, self._columns = select(rows, kept), kept if is_given else None
        if is_given:
            check_given(rows)
            atoms = atoms[:, kept]
        kind = "kernel" if is_given else "features"
        targets = Classes(labels[kept], self.classes_, merged)
        fitted = method._fit(plain_training(atoms, targets, kind))
        fitted.prepare(self._running())
        self._publish(fitted, rows, labels, group, weights / merged[group])
        self._report(fitted)
        self._fitted = fitted
        return self

    def _publish(
        self, fitted: Any, rows: Rows, labels: Integers, group: Integers, share: Vector
    ) -> None:
        """Set scikit-learn's attributes. Row i has ``share[i]`` of atom ``group[i]``'s weight."""
        kernel = (atoms := kernel_and_atoms(fitted.data, fitted.method)).kernel
        by_atom, offsets = self._dual(fitted)
        # Two classes have one decision, which is positive for the second.
        kept, sign = (slice(1), -1) if len(self.classes_) == 2 else (slice(None), 1)
        used = np.flatnonzero((np.count_nonzero(by_atom, axis=1)[group] > 0) & (share > 0))
        self.support_ = support = used[np.argsort(labels[used], kind="stable")]
        self.support_vectors_ = np.empty((0, 0)) if kernel.name == "given" else rows[support]
        self.n_support_ = np.bincount(labels[support], minlength=len(self.classes_))
        self.dual_coef_ = by_atom[group[support], kept].T
        self.dual_coef_ *= sign * share[support]
        self.intercept_ = sign * offsets[kept]
        self.__dict__.pop("coef_", None)
        if kernel.name == "linear":
            self.coef_ = self._primal(fitted, atoms.points.rows)[kept]
            self.coef_ *= sign
            if kernel.shift is not None:
                self.intercept_ -= self.coef_ @ kernel.shift

    def _answer(self, fitted: Fitted[Any], Q: Rows) -> Predictions:
        with silenced():  # fit has warned of a solve that did not converge
            return super()._answer(fitted, Q if self._columns is None else Q[:, self._columns])

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _two_class_decision(self, scores: Matrix) -> Vector:
        return (scores[:, 1] - scores[:, 0]) / 2

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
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

    _options = SVM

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
        self.tol, self.max_iter, self.class_weight = tol, max_iter, class_weight
        self.n_jobs = n_jobs

    def _report(self, fitted: Any) -> None:
        from sklearn.exceptions import ConvergenceWarning

        machines, pairs = fitted.solution, _pairs(fitted)
        self.duality_gap_, self.n_iter_ = machines.gaps[pairs], machines.iterations[pairs]
        if machines.unconverged.any():
            warn(SVM._remedy, ConvergenceWarning)

    def _dual(self, fitted: Any) -> tuple[Matrix, Vector]:
        weights, labels = fitted.solution.weights, fitted.data.targets.labels
        is_other = np.arange(len(self.classes_)) != labels[:, None]
        return weights[is_other].reshape(len(labels), -1), fitted.solution.offsets[_pairs(fitted)]

    def _primal(self, fitted: Any, rows: Rows) -> Matrix:
        is_pair, labels = _pairs(fitted), fitted.data.targets.labels
        count, classes = np.count_nonzero(is_pair), np.unique(labels)
        what = f"coef_ for {count:,} pairs of classes"
        require_memory(8 * count * rows.shape[1], what, "use LSSVMClassifier or fewer classes")
        coef, row_of = np.zeros((count, rows.shape[1])), np.zeros(is_pair.shape, np.int64)
        row_of[is_pair] = row_of.T[is_pair] = np.arange(count)
        for k in classes:
            own, others = np.flatnonzero(labels == k), classes[classes != k]
            coef[row_of[k, others]] += fitted.solution.weights[np.ix_(own, others)].T @ rows[own]
        return coef


def _pairs(fitted: Any) -> Flags:
    """Classes × classes: where an SVM has a machine."""
    has_atoms = fitted.data.targets.sizes > 0
    return np.triu(np.outer(has_atoms, has_atoms), 1)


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

    _options = LSSVM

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

    def _dual(self, fitted: Any) -> tuple[Matrix, Vector]:
        return fitted.solution.weights, fitted.solution.level

    def _primal(self, fitted: Any, rows: Rows) -> Matrix:
        return fitted.solution.weights.T @ rows
