"""A fitted method, to ask again and again, to add labels to, and to keep."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._api.explanations import Explanation, explanation
from fastsrc._api.loo_results import LOOResult
from fastsrc._api.results import Result
from fastsrc._checks import check_flag, listed
from fastsrc._constants import STATUS_NAMES
from fastsrc._features.base import Features
from fastsrc._methods.base import Fitted, Method
from fastsrc._methods.decision import answer, threshold_for
from fastsrc._methods.keywords import check_client, split_options
from fastsrc._options import names_of
from fastsrc._promises import PROMISES, take_promises
from fastsrc._promises.base import Answers
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._storage.writing import check_model_path
from fastsrc._training import requests
from fastsrc._training.arrivals import arrivals
from fastsrc._training.growth import enlarged
from fastsrc._training.leaks import check_for_leaks
from fastsrc._training.requests import Request, Trial
from fastsrc._training.training import Training


class Model:
    """A method fitted to labelled data, as `fit` and `load` return it.

    Several threads may use one model at once. To keep it, use `save`; a pickle is only for the
    release that wrote it.

    Attributes
    ----------
    method
        The method, with its defaults filled in.
    classes : ndarray
        The labels, as in a `Result`.
    task, kind : str
        As they were passed to `fit`.
    vertices, labelled : ndarray
        The ids of all the rows, and of those that have a label.
    preparation : dict or None
        As in a `Result`.

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.fit([[0], [2]], ["a", "b"], "linear", kind="features")
    <Model: 2 atoms, 2 classes; Linear(ridge=0)>
    """

    def __init__(self, _fitted: Fitted[Any], _asked: Method, _unlabeled: Any) -> None:
        # The method as it was asked for, since its default members depend on the labels' number.
        self._fitted, self._asked, self._unlabeled = _fitted, _asked, _unlabeled

    @property
    def method(self) -> Method:
        return deepcopy(self._fitted.method)

    @property
    def classes(self) -> NDArray[Any]:
        return self._fitted.data.targets.classes()

    @property
    def task(self) -> str:
        return self._fitted.data.targets.task

    @property
    def kind(self) -> str:
        return self._fitted.data.reading.kind

    @property
    def vertices(self) -> NDArray[Any]:
        return self._fitted.data.observations.ids.of(np.arange(self._fitted.data.n_rows))

    @property
    def labelled(self) -> NDArray[Any]:
        return self._fitted.data.observations.ids.of(self._fitted.data.atom_rows.copy())

    @property
    def preparation(self) -> dict[Any, str] | None:
        return copy(self._fitted.data.observations.preparation)

    def predict_vertices(self, vertices: Any = None, **options: Any) -> Result:
        """Predict each unlabelled vertex, as `fastsrc.predict_vertices` does.

        Parameters
        ----------
        vertices : sequence of ids, optional
        confidence, max_error, per_class, novelty, reasons
            As for `fastsrc.predict_vertices`.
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
        return Result(**self._fields(requests.unlabelled(self._fitted.data, vertices), options))

    def predict(self, Q: Any, vertices: Any = None, **options: Any) -> Result:
        """Predict each row of Q, as `fastsrc.predict` does.

        Parameters
        ----------
        Q : array or sparse matrix, queries × features
        vertices, confidence, max_error, per_class, novelty, reasons, **options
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
        if self._fitted.data.reading.is_graph:
            raise ValueError(
                "this is a model of a graph; use predict_vertices or predict_new, "
                'or fit with kind="features"'
            )
        return Result(**self._fields(requests.new_rows(self._fitted.data, Q, vertices), options))

    def predict_new(
        self, links: Any, features: Any = None, incoming: Any = None, **options: Any
    ) -> Result:
        """Predict vertices that came after the fit, and leave the model as it is.

        One without links to other new vertices is scored as if it came alone.

        Parameters
        ----------
        links : dict, matrix, DataFrame or Graph
            ``{new id: ids}``, ``{new id: {id: weight}}``, or a row for each new vertex with a
            column for each of the model's. In a `Graph`, any id that the model lacks is new.
            For several relations, a dict of those by name. Things may be new.
        features : array, sparse matrix, DataFrame or Attributes, optional
            Their attributes, if the model has any: a row for each, or in a table, by id.
        incoming : dict or matrix, optional
            In a directed graph, the edges toward the new vertices, in the form of ``links``.
        confidence, max_error, per_class, novelty, reasons, **options
            As for `predict_vertices`.

        Returns
        -------
        Result

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> model = fastsrc.fit(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"))
        >>> result = model.predict_new({"zoe": [3, 4]})
        >>> result.vertices.tolist(), result.predicted.tolist()
        (['zoe'], ['b'])
        """
        if not self._fitted.data.reading.is_graph:
            raise ValueError("this is no model of a graph; pass the new rows to predict")
        request = arrivals(self._fitted.data, links, features, incoming)
        return Result(**self._fields(request, options))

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
        self._scheduler(options)  # refuses the promises, which rest on these very predictions
        return self._tested(requests.trial(self._fitted.data, vertices), options)

    def explain(self, vertex: Any, **options: Any) -> Explanation:
        """Show what counts for one vertex, as `fastsrc.explain` does, from the fit that there is.

        A labelled vertex is held out, which takes a fit without it, or once without its fold.

        Parameters
        ----------
        vertex : id
        **options
            As for `predict_vertices`.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> model = fastsrc.fit(np.kron(np.eye(2), 1 - np.eye(3)), {0: "a", 4: "b"}, "screen")
        >>> model.explain(1).atoms.tolist()
        [0]
        """
        self._fitted.data.targets.require_classes("explain", "use loo or compare")
        with self._first_alone("explain"):
            return explanation(self._fitted, vertex, self._scheduler(options))

    def with_labels(self, y: Any, **options: Any) -> "Model":
        """A new model, as `fit` would give it on the merged labels. It shares this one's features.

        Parameters
        ----------
        y : dict or Series
            Labels by id, to add or to change. None or NaN withdraws one. A sequence has an item
            for every row, and so replaces them all.
        **options
            As for `predict_vertices`.

        Returns
        -------
        Model

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> model = fastsrc.fit(np.kron(np.eye(2), 1 - np.eye(3)), {0: "a", 1: "a", 4: "b"})
        >>> model.with_labels({1: None, 3: "b"}).predict_vertices().vertices.tolist()
        [1, 2, 5]
        """
        data, scheduler = self._fitted.data, self._scheduler(options)
        targets = data.targets.merged(y, data.observations.ids, self._unlabeled)
        targets.check_contrast()
        check_for_leaks(data.observations, targets)
        return _model(self._asked, replace(data, targets=targets), self._unlabeled, scheduler)

    def with_vertices(
        self, links: Any, features: Any = None, incoming: Any = None, **options: Any
    ) -> "Model":
        """A new model, as `fit` would give it on the enlarged graph. New vertices come last.

        Parameters
        ----------
        links, features, incoming
            As for `predict_new`, but they may also add edges among the model's own vertices. One
            that is there already counts once if the graph has no weights, and else its weights add
            up; but if all of a relation's are given again, they replace it.
        **options
            As for `predict_vertices`.

        Returns
        -------
        Model

        Examples
        --------
        >>> import numpy as np, fastsrc
        >>> model = fastsrc.fit(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"), "screen")
        >>> model.with_vertices({6: [3, 4], 0: [5]}).with_labels({6: "b"}).labelled.tolist()
        [0, 1, 2, 3, 4, 5, 6]
        """
        data, scheduler = self._fitted.data, self._scheduler(options)
        if not data.reading.is_graph:
            raise ValueError("this is no model of a graph; fit it again on all the rows")
        data = enlarged(data, links, features, incoming)
        return _model(self._asked, data, self._unlabeled, scheduler)

    def save(self, path: str | os.PathLike[str], *, calibrate: bool = True, **options: Any) -> None:
        """Write the model to one file, which this release and later ones can `load`.

        The file holds the graph, the attributes and the labels. It is replaced whole or not at all.

        Parameters
        ----------
        path : path
        calibrate : bool, default True
            Work out now what ``confidence``, ``max_error`` and ``novelty`` need, which takes up to
            as long as `loo`. Otherwise a loaded model does so when it is first asked for one.
        **options
            As for `predict_vertices`.

        Examples
        --------
        >>> import fastsrc
        >>> fastsrc.fit([[0], [2]], ["a", "b"], "linear", kind="features").save("line.fastsrc")
        """
        from fastsrc._storage.models import Stored, write_model

        check_flag("calibrate", calibrate)
        scheduler = self._scheduler(options)
        check_model_path(Path(path))
        if calibrate:
            for promise in PROMISES:
                promise.prepare(self._fitted, scheduler)
        write_model(Path(path), Stored(self._fitted, self._asked, self._unlabeled), scheduler)

    def _fields(self, request: Request, options: dict[str, Any]) -> dict[str, Any]:
        """Those of a result. Every prediction comes this way."""
        fitted, (asked, per_class) = self._fitted, take_promises(options)
        scheduler = self._scheduler(options)
        for promise, _ in asked:
            promise.check(fitted)
        if per_class:
            fitted.data.targets.require_classes("per_class", "omit it")
        with self._first_alone(request.call):
            predictions, targets = answer(fitted, request, scheduler), fitted.data.targets
        promised: dict[str, Any] = {}
        if any(value and promise.is_rate for promise, value in asked):
            request.warn_of_shift(fitted.data)
        for promise, value in asked:
            keep = promise.keep_per_class if per_class else promise.keep
            with self._first_alone(promise.keyword, per_class):
                promised |= keep(value, Answers(fitted, request, predictions, scheduler))
        scored = predictions.scored
        has_probabilities = fitted.method._gives_probabilities and not targets.is_quantity
        return {
            "vertices": request.ids(fitted.data),
            "predicted": targets.as_given(predictions.predicted),
            "classes": targets.classes(),
            "task": targets.task,
            "scores": scored.scores,
            "margin": predictions.margin,
            "status": np.array(STATUS_NAMES)[scored.status],
            "method": fitted.method,
            "concentration": scored.concentration,
            "duality_gap": scored.duality_gap,
            "probabilities": scored.scores.clip(0) if has_probabilities else None,
            "preparation": self.preparation,
            **scored.about,
            "_promised": promised,
        }

    @contextmanager
    def _first_alone(self, *kind: Any) -> Iterator[None]:
        """The first call of a kind prepares what later ones share, so other threads wait for it."""
        memo = self._fitted.memo
        if kind not in memo:
            with memo.lock:
                if kind not in memo:
                    yield
                    memo[kind] = True
                    return
        yield

    def _tested(self, trial: Trial, options: dict[str, Any]) -> LOOResult:
        truth, is_split = trial.data.targets.as_given(trial.truth), not trial.request.is_held_out
        return LOOResult(**self._fields(trial.request, options), truth=truth, is_split=is_split)

    def _loo_error(self, vertices: Any, **options: Any) -> float:
        """The error of `loo`. For classes, that needs only the decisions."""
        if not self._fitted.data.targets.has_classes:
            return self.loo(vertices, **options).error
        _, request, truth = requests.trial(self._fitted.data, vertices)
        predicted = answer(self._fitted.for_labels(), request, self._scheduler(options)).predicted
        return int(np.count_nonzero(predicted != truth)) / len(truth)

    def _scheduler(self, options: dict[str, Any]) -> Scheduler:
        if unknown := options.keys() - set(names_of(Scheduler)):
            known = ", ".join(names_of(Scheduler))
            raise TypeError(f"a model takes only {known}; pass {listed(unknown)} to fit")
        scheduler = Scheduler(**options)
        check_client(self._fitted.method, scheduler)
        return scheduler

    def __repr__(self) -> str:
        targets, method = self._fitted.data.targets, self._fitted.method
        what = targets.summary(targets.count)
        return f"<Model: {len(targets.rows)} atoms, {what}; {method!r}>"


def fit(A: Any, y: Any, method: str | Method = "blend", **options: Any) -> Model:
    """Do once the work that all predictions share.

    Parameters
    ----------
    A, y, method, **options
        As for `predict_vertices`, without ``vertices``. The model keeps copies, so later edits to
        these do not change it.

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
    data = replace(data, features=Features(data.observations.copy(), call.scheduler.n_jobs))
    return _model(deepcopy(call.method), data, call.unlabeled, call.scheduler)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` wrote. Nothing is fitted again, and nothing is unpickled.

    Parameters
    ----------
    path : path

    Returns
    -------
    Model

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.fit([[0], [2]], ["a", "b"], "linear", kind="features").save("line.fastsrc")
    >>> fastsrc.load("line.fastsrc").predict([[3]]).predicted.tolist()
    ['b']
    """
    from fastsrc._storage.models import read_model

    return Model(*read_model(Path(path)))


def _model(method: Method, data: Training, unlabeled: Any, scheduler: Scheduler) -> Model:
    fitted = method._fit(data)
    fitted.prepare(scheduler)
    if data.targets.has_lists and not method._gives_probabilities:
        threshold_for(fitted, requests.unlabelled(data, []), scheduler)
    return Model(fitted, method, unlabeled)
