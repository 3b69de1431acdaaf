"""A fitted method, and the one route from it to a result."""

from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import listed
from fastsrc._constants import STATUS_NAMES
from fastsrc._evaluation.results import LOOResult, Result
from fastsrc._features.base import Features
from fastsrc._inputs.vertices import Ids
from fastsrc._methods.base import Fitted, Method
from fastsrc._methods.decision import answer
from fastsrc._methods.keywords import check_client, split_options
from fastsrc._options import names_of
from fastsrc._runtime.scheduler import Running
from fastsrc._training import requests
from fastsrc._training.requests import Request, Trial


class Model:
    """A method fitted to labelled data, as `fit` returns it.

    Several threads may use one model at once. A pickle of it holds the data, the options and
    any solved coefficients, and is only for the release that wrote it.

    Attributes
    ----------
    method
        The method, with its defaults filled in.
    classes : ndarray
        The labels, sorted.

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.fit([[0], [2]], ["a", "b"], "linear", kind="features")
    <Model: 2 atoms, 2 classes; Linear(ridge=0)>
    """

    def __init__(self, _fitted: Fitted[Any]) -> None:
        self._fitted = _fitted

    @property
    def method(self) -> Method:
        return deepcopy(self._fitted.method)

    @property
    def classes(self) -> NDArray[Any]:
        return self._fitted.data.targets.names.copy()

    def predict_vertices(self, vertices: Any = None, **options: Any) -> Result:
        """Predict each unlabelled vertex, as `fastsrc.predict_vertices` does.

        Parameters
        ----------
        vertices : sequence of ids, optional
        **options
            ``n_jobs``, ``progress`` and ``client``, as for `fastsrc.loo`.

        Returns
        -------
        Result

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> model = fastsrc.fit(np.kron(np.eye(2), 1 - np.eye(3)), {0: "a", 1: "a", 3: "b", 4: "b"})
        >>> model.predict_vertices([5]).predicted.tolist()
        ['b']
        """
        request = requests.unlabelled(self._fitted.data, vertices)
        return result_of(self._fitted, request, self._running(options))

    def predict(self, Q: Any, vertices: Any = None, **options: Any) -> Result:
        """Predict each row of Q, as `fastsrc.predict` does.

        Parameters
        ----------
        Q : array or sparse matrix, queries × features
        vertices, **options
            As for `predict_vertices`; ``vertices`` picks rows of Q.

        Returns
        -------
        Result

        Examples
        --------
        >>> import fastsrc
        >>> model = fastsrc.fit([[0], [2]], ["a", "b"], "svm", kind="features")
        >>> model.predict([[3]]).predicted.tolist()
        ['b']
        """
        if self._fitted.data.reading.kind == "graph":
            raise ValueError(
                'this is a model of a graph; use predict_vertices, or fit with kind="features"'
            )
        request, ids = requests.new_rows(self._fitted.data, Q, vertices)
        return result_of(self._fitted, request, self._running(options), ids)

    def loo(self, vertices: Any = None, **options: Any) -> LOOResult:
        """Predict each labelled vertex from all the others, as `fastsrc.loo` does.

        Parameters
        ----------
        vertices, **options
            As for `predict_vertices`.

        Returns
        -------
        LOOResult

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> fastsrc.fit(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb")).loo().error
        0.0
        """
        return loo_result_of(self._fitted, vertices, self._running(options))

    def _running(self, options: dict[str, Any]) -> Running:
        if unknown := options.keys() - set(names_of(Running)):
            raise TypeError(
                f"a model takes only {', '.join(names_of(Running))}; pass {listed(unknown)} to fit"
            )
        running = Running(**options)
        check_client(self._fitted.method, running)
        return running

    def __repr__(self) -> str:
        targets, method = self._fitted.data.targets, self._fitted.method
        return f"<Model: {len(targets.rows)} atoms, {targets.count} classes; {method!r}>"


def fit(A: Any, y: Any, method: str | Method = "screen", **options: Any) -> Model:
    """Do once the work that all predictions share.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`, without ``vertices``. The model keeps copies, so later edits to these do
        not change it.

    Returns
    -------
    Model

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(60, [[0.7, 0.05], [0.05, 0.7]], [0.5, 0.5], rng=0)
    >>> model = fastsrc.fit(A, dict(enumerate(y[:50])), "lssvm")
    >>> bool(model.predict_vertices([55]).predicted[0] == y[55])
    True
    """
    call = split_options(method, options)
    if call.vertices is not None:
        raise TypeError("fit uses every label; pass vertices to the model's own methods")
    data = call.training(A, y)
    fitted = deepcopy(call.method)._fit(
        replace(data, features=Features(data.observations.copy(), call.running.n_jobs))
    )
    fitted.prepare(call.running)
    return Model(fitted)


def result_of(
    fitted: Fitted[Any], request: Request, running: Running, ids: Ids | None = None
) -> Result:
    """Answer a request; ``ids`` are those of its table, if it has one."""
    return Result(**_fields(fitted, request, running, ids or fitted.data.observations.ids))


def loo_result_of(fitted: Fitted[Any], vertices: Any, running: Running) -> LOOResult:
    """Answer for the labelled vertices, each held out."""
    return scored_result_of(fitted, requests.trial(fitted.data, vertices), running)


def scored_result_of(fitted: Fitted[Any], trial: Trial, running: Running) -> LOOResult:
    """Answer a trial whose data the method was fitted to."""
    data, request, truth = trial
    fields = _fields(fitted, request, running, data.observations.ids)
    return LOOResult(**fields, truth=data.targets.names[truth], is_split=not request.held_out)


def _fields(fitted: Fitted[Any], request: Request, running: Running, ids: Ids) -> dict[str, Any]:
    decided, classes = answer(fitted, request, running), fitted.data.targets.names
    scored = decided.scored
    return {
        "vertices": ids.of(request.rows),
        "predicted": classes[decided.predicted],
        "classes": classes.copy(),
        "scores": scored.scores,
        "margin": decided.margin,
        "status": np.array(STATUS_NAMES)[scored.status],
        "method": fitted.method,
        "concentration": scored.concentration,
        "duality_gap": scored.duality_gap,
        "probabilities": scored.scores.clip(0) if fitted.method._gives_probabilities else None,
        "preparation": copy(fitted.data.observations.preparation),
        **scored.about,
    }
