"""A blend as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsrc._ensembles.blend import Blend
from fastsrc._estimators.base import Classifier
from fastsrc._tasks.classes import Classes
from fastsrc._training.training import plain_training


class AutoClassifier(Classifier):
    """A classifier for tables with nothing to tune, which gives probabilities.

    Parameters
    ----------
    candidates, metric
        As for `fastsrc.Blend`.
    n_jobs : int, default 1

    Attributes
    ----------
    classes_, n_features_in_
    candidates_ : list of dict
    weights_ : ndarray
        Each candidate's weight.

    Examples
    --------
    >>> from fastsrc.estimators import AutoClassifier
    >>> AutoClassifier().fit([[0], [1], [8], [9]], list("aabb")).predict([[7]]).tolist()
    ['b']
    """

    def __init__(
        self,
        *,
        candidates: Sequence[Mapping[str, Any]] | None = None,
        metric: str = "error",
        n_jobs: int | None = 1,
    ) -> None:
        self.candidates, self.metric, self.n_jobs = candidates, metric, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the candidates, and weigh them by cross-validation.

        Parameters
        ----------
        X : array or sparse matrix, observations × features
        y : array

        Returns
        -------
        self

        Examples
        --------
        >>> from fastsrc.estimators import AutoClassifier
        >>> bool(AutoClassifier().fit([[0], [1], [8], [9]], list("aabb")).weights_.min() >= 0)
        True
        """
        rows, labels = self._training_data(X, y)
        data = plain_training(rows, Classes(labels, self.classes_), "features")
        fitted = Blend(candidates=self.candidates, metric=self.metric)._fit(data)
        fitted.prepare(self._running())
        self.candidates_, self._fitted = fitted.method.candidates, fitted
        self.weights_ = self._answer(fitted, rows[:1]).scored.about["weights"]
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability.

        Parameters
        ----------
        X : array or sparse matrix, queries × features

        Returns
        -------
        ndarray, queries × classes

        Examples
        --------
        >>> from fastsrc.estimators import AutoClassifier
        >>> AutoClassifier().fit([[0], [1], [8], [9]], list("aabb")).predict_proba([[7]]).shape
        (1, 2)
        """
        return self._decide(X).scored.scores
