"""Sparse representation as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from fastsrc._estimators.base import Classifier
from fastsrc._evaluation.calls import warn_of_status
from fastsrc._evaluation.codes import sparse_method
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.task import Task
from fastsrc._methods.base import Scored
from fastsrc._methods.names import build_method, names_of
from fastsrc._solvers.sparse_coding.dictionary import lay_out_atoms, new_queries, writable


class SRClassifier(Classifier):
    """Sparse representation classification of the rows of a table.

    Parameters
    ----------
    method : {"screen", "l1", "omp"}
    s, ridge, pad, eps, lam, positive, rule
        As for `fastsrc.Screen`, `fastsrc.L1` and `fastsrc.OMP`. For ``eps`` and ``rule``, None is
        the method's default. As in scikit-learn, an option that the method lacks is ignored.
    n_jobs : int, default 1

    Attributes
    ----------
    classes_, n_features_in_
    s_ : int
        The sparsity level in use.

    Examples
    --------
    >>> from fastsrc.estimators import SRClassifier
    >>> model = SRClassifier(method="l1", s=10).fit([[1, 0], [0, 1]], ["a", "b"])
    >>> model.predict([[1, 3]]).tolist()
    ['b']
    """

    def __init__(
        self,
        method: str = "screen",
        *,
        s: int | str | None = "auto",
        ridge: float = 0,
        pad: bool = False,
        eps: float | None = None,
        lam: float = 0,
        positive: bool = False,
        rule: str | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.method, self.s, self.ridge, self.pad, self.eps = method, s, ridge, pad, eps
        self.lam, self.positive, self.rule, self.n_jobs = lam, positive, rule, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Scale the rows and, where it pays, find their inner products.

        Parameters
        ----------
        X : array or sparse matrix, observations × features
        y : array

        Returns
        -------
        self

        Examples
        --------
        >>> from fastsrc.estimators import SRClassifier
        >>> SRClassifier(s=1).fit([[1, 0], [0, 1]], ["a", "b"]).s_
        1
        """
        names = names_of(sparse_method(build_method(self.method, {}, [])))
        options = {
            name: getattr(self, name)
            for name in names
            if name == "s" or getattr(self, name) is not None
        }
        self._method = sparse_method(build_method(self.method, options, []))
        rows, labels = self._training_data(X, y)
        everyone = np.arange(len(labels))
        task = Task("features", rows, everyone, labels, self.classes_, rows, everyone, False)
        self._limits, self.s_ = (
            np.array([self._method._limits(task)], float),
            self._method._sparsity(task),
        )
        self._method._advise(task, self.s_)
        self._atoms = lay_out_atoms(task, self._running())
        return self

    def _score(self, Q: Rows) -> Scored:
        atoms = writable(self._atoms)
        queries = new_queries(atoms, Q, np.full((Q.shape[0], 2), -1))
        solved = self._method._run(
            atoms, queries, self._limits, len(self.classes_), self._running()
        )
        warn_of_status(solved.status, "features", self._method)
        return Scored(solved.scores, solved.status)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Rows count only by direction, which says little in the checks' two dimensions.
        tags.classifier_tags.poor_score = True
        return tags
