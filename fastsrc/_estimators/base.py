"""What the estimators share: scikit-learn's checks, and this package's decision rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import import_extra

import_extra("sklearn", "scikit-learn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

from fastsrc._constants import SCORE  # noqa: E402
from fastsrc._features.base import NewRows  # noqa: E402
from fastsrc._inputs.matrices import Rows, checked_matrix  # noqa: E402
from fastsrc._methods.base import Fitted  # noqa: E402
from fastsrc._methods.decision import answer  # noqa: E402
from fastsrc._runtime.scheduler import Scheduler  # noqa: E402
from fastsrc._tasks.scores import Predictions  # noqa: E402
from fastsrc._training.requests import all_of  # noqa: E402


class Classifier(ClassifierMixin, BaseEstimator):
    """A fitted method behind scikit-learn's interface."""

    n_jobs: int | None
    _fitted: Fitted[Any]

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The class scores; for two classes, a vector that is positive for the second.

        Parameters
        ----------
        X : array or sparse matrix, queries × features

        Returns
        -------
        ndarray

        Examples
        --------
        >>> from fastsrc.estimators import SVMClassifier
        >>> SVMClassifier(kernel="linear").fit([[0], [2]], ["a", "b"]).decision_function([[3]])
        array([2.])
        """
        predictions = self._decide(X)
        scores, tied = predictions.scored.scores, np.flatnonzero(predictions.margin <= 2 * SCORE)
        scores[tied, predictions.predicted[tied]] += 2 * SCORE  # the winner of a tie scores highest
        return self._two_class_decision(scores) if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row.

        Parameters
        ----------
        X : array or sparse matrix, queries × features

        Returns
        -------
        ndarray

        Examples
        --------
        >>> from fastsrc.estimators import SVMClassifier
        >>> SVMClassifier(kernel="linear").fit([[0], [2]], ["a", "b"]).predict([[3]]).tolist()
        ['b']
        """
        predicted = self._decide(X, labels_only=True).predicted
        return self.classes_[predicted]

    def _two_class_decision(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return scores[:, 1] - scores[:, 0]

    def _decide(self, X: Any, labels_only: bool = False) -> Predictions:
        check_is_fitted(self)
        Q = checked_matrix(
            validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False), "X"
        )
        return self._answer(self._fitted.for_labels() if labels_only else self._fitted, Q)

    def _answer(self, fitted: Fitted[Any], Q: Rows) -> Predictions:
        return answer(fitted, all_of(NewRows(Q)), self._running())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _training_data(self, X: Any, y: Any) -> tuple[Rows, NDArray[np.int64]]:
        self.__dict__.pop("_fitted", None)  # so that a fit that fails leaves none
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, copy=True)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return checked_matrix(X, "X"), labels

    def _running(self) -> Scheduler:
        return Scheduler(n_jobs=1 if self.n_jobs is None else self.n_jobs, progress=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
