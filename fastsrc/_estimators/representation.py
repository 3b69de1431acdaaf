"""Sparse representation as a scikit-learn estimator."""

from typing import Any, Self

from fastsrc._estimators.base import Classifier
from fastsrc._methods.keywords import build_method
from fastsrc._methods.sparse_coding import sparse_method
from fastsrc._options import names_of
from fastsrc._tasks.classes import Classes
from fastsrc._training.training import plain_training


class SRClassifier(Classifier):
    """Sparse representation classification of the rows of a table.

    Parameters
    ----------
    method : {"screen", "l1", "omp"}
    s, ridge, pad, eps, lam, positive, rule, robust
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
        robust: bool = False,
        n_jobs: int | None = 1,
    ) -> None:
        self.method, self.s, self.ridge, self.pad, self.eps = method, s, ridge, pad, eps
        self.lam, self.positive, self.rule, self.n_jobs = lam, positive, rule, n_jobs
        self.robust = robust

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
        self.__dict__.pop("_fitted", None)
        names = names_of(type(build_method(self.method, {})))
        given = {name: getattr(self, name) for name in names}
        options = {name: value for name, value in given.items() if name == "s" or value is not None}
        method = sparse_method(build_method(self.method, options))
        rows, labels = self._training_data(X, y)
        fitted = method._fit(plain_training(rows, Classes(labels, self.classes_), "features"))
        fitted.prepare(self._running())
        self._fitted = fitted
        self.s_ = method._sparsity(rows.shape[0], rows.shape[1], is_table=True)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Rows count only by direction, which says little in the checks' two dimensions.
        tags.classifier_tags.poor_score = True
        return tags
