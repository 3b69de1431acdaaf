"""The calls that classify. Each makes a `Model` and asks it once."""

from typing import Any

from fastsrc._api.loo_results import LOOResult
from fastsrc._api.models import Model
from fastsrc._api.results import Result
from fastsrc._checks import check_choice
from fastsrc._methods.base import Method
from fastsrc._methods.keywords import Call, method_to_study, split_options
from fastsrc._promises import take_promises
from fastsrc._training import requests
from fastsrc._training.training import Training


def loo_error(A: Any, y: Any, method: str | Method | None = None, **options: Any) -> float:
    """The share of the labelled vertices that are wrong when each is held out in turn.

    It is ``loo(...).error``. Screening finds it faster, since it needs no scores.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(200, [[0.4, 0.05], [0.05, 0.4]], [0.5, 0.5], rng=0)
    >>> fastsrc.loo_error(A, y, method="screen", s=10)
    0.0
    """
    call = split_options(method_to_study(A, options) if method is None else method, options)
    return _model(call, call.training(A, y))._loo_error(call.vertices, **vars(call.scheduler))


def loo(A: Any, y: Any, method: str | Method | None = None, **options: Any) -> LOOResult:
    """Predict each labelled vertex from all the others.

    Parameters
    ----------
    A : array, sparse matrix, graph, or dict of those
        An adjacency matrix with a row per vertex, or a graph from networkx, igraph, AnnData or
        PyTorch Geometric. It is never changed. A dict has several relations by name, and one that
        is not square is two-mode: vertices × things.
    y : sequence, dict, Series or str
        Sortable labels, in row order or by vertex id, or their name inside ``A``. None, NaN,
        blank text and an absent key mean unlabelled.
    method : str or method, optional
        A name, whose options are further keywords, or an instance such as ``Screen(s=10)``. By
        default "screen"; but "blend" beside ``features``, another task, or a DataFrame as a table.
    task : {"classes", "multilabel", "numeric"}, default "classes"
        With "multilabel", a vertex has a list of labels, a text such as "a|b", or a row of 0 and 1.
    kind : {"graph", "features", "kernel"}, default "graph"
        What ``A`` is.
    direction : {"out", "in", "both", "undirected"}, default "out"
        Whether a vertex is its row, its column, the two side by side, or their larger weights.
    weighted : bool, default True
        False turns every edge into 1.
    loops : {"keep", "drop", "add"}, default "keep"
        "add" sets the diagonal to the mean weight of each vertex's other edges.
    hubs : {"keep", "damp"}, default "keep"
        "damp" divides each edge by the square root of the total weight at each of its ends.
    hops : int, default 1
        Describe a vertex by the walks of this many edges that leave it.
    relation : optional
        Read only the relation of this name.
    features : array, sparse matrix, DataFrame, Attributes or names, optional
        The vertices' attributes: a row for each, a table by vertex id, or names inside ``A``. They
        may hold numbers, categories, dates, free text and gaps.
    feature_weight : float, default 0.5
        The attributes' share of a vertex's squared norm, from 0 to 1.
    smooth : int, default 0
        Average the attributes over the neighbours this many times.
    unlabeled : default "auto"
        Another value in ``y`` that means unlabelled, a list of those, or None if none does. "auto"
        takes -1 among classes that count from 0, and refuses such labels as "NA" or "unknown".
    vertices : sequence of ids, or a mask, optional
        Evaluate only these, in this order.
    n_jobs : int, default -1
        Threads; -1 is every core that this process may use.
    progress : bool or "auto", default "auto"
        "auto" shows a bar on a terminal or in a notebook after two seconds.
    client : dask.distributed.Client, optional
        Run a sparse method, "auto" or "blend" on this cluster.

    Returns
    -------
    LOOResult

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(200, [[0.4, 0.05], [0.05, 0.4]], [0.5, 0.5], rng=0)
    >>> fastsrc.loo(A, y, vertices=[0, 1])
    <LOOResult: error 0.00%, 2 entries, 2 classes, 2 ok; Screen(s='auto', ...); always naming ...>
    """
    call = split_options(method_to_study(A, options) if method is None else method, options)
    return _model(call, call.training(A, y)).loo(call.vertices, **vars(call.scheduler))


def evaluate(
    A: Any,
    y: Any,
    method: str | Method = "blend",
    *,
    test: Any = None,
    train: Any = None,
    **options: Any,
) -> LOOResult:
    """Hide some labels all at once, predict them from the rest, and score the predictions.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`, without ``vertices``, and with the blend as the default.
    test : sequence of ids, or a mask
        The labelled vertices to hide and score; by default, all but ``train``.
    train : sequence of ids, or a mask, optional
        Learn from these labels alone, as published splits ask; by default, from all but ``test``.
    confidence, max_error, per_class, novelty, reasons
        As for `predict_vertices`.

    Returns
    -------
    LOOResult

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(200, [[0.4, 0.05], [0.05, 0.4]], [0.5, 0.5], rng=0)
    >>> fastsrc.evaluate(A, y, "lssvm", test=range(100, 200)).error
    0.0
    """
    call, asking = _with_promises(method, options)
    trial = requests.split(call.training(A, y), test, call.vertices, train)
    return _model(call, trial.data)._tested(trial, asking)


def predict_vertices(A: Any, y: Any, method: str | Method = "blend", **options: Any) -> Result:
    """Predict each unlabelled vertex from the labelled ones.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`, with the blend as the default.
    confidence : float, optional
        Give ``sets`` of classes that hold the truth for this share of the entries, such as 0.9;
        for numbers, give ``intervals``.
    max_error : float, optional
        Mark as ``answered`` only entries that, in nine draws of the labels in ten, err at this
        rate or less.
    per_class : bool, default False
        Let ``confidence`` hold for each true class, and ``max_error`` for each predicted one.
    novelty : bool, default False
        Give each entry's ``typicality``. All these assume that the labelled vertices are a random
        sample of those that are asked about.
    reasons : bool, default False
        Give each entry a short reason in words.

    Returns
    -------
    Result

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> triangles = np.kron(np.eye(2), 1 - np.eye(3))
    >>> result = fastsrc.predict_vertices(triangles, {0: "a", 1: "a", 3: "b", 4: "b"})
    >>> result.vertices.tolist(), result.predicted.tolist()
    ([2, 5], ['a', 'b'])
    """
    call, asking = _with_promises(method, options)
    return _model(call, call.training(A, y)).predict_vertices(call.vertices, **asking)


def predict(X: Any, y: Any, Q: Any, method: str | Method = "blend", **options: Any) -> Result:
    """Predict each row of Q from the labelled rows of X.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame, observations × features
    y : sequence, dict or Series
        The labels of X's rows.
    Q : array, sparse matrix or DataFrame, queries × features
    method, **options
        As for `predict_vertices`, but ``kind`` is "features" (the default) or "kernel", and
        ``vertices`` picks rows of Q.
    confidence, max_error, per_class, novelty, reasons
        As for `predict_vertices`.

    Returns
    -------
    Result

    Examples
    --------
    >>> import fastsrc
    >>> fastsrc.predict([[1, 0, 0], [0, 1, 1]], ["a", "b"], [[3, 1, 0]]).predicted.tolist()
    ['a']
    """
    check_choice("kind", options.setdefault("kind", "features"), ("features", "kernel"))
    call, asking = _with_promises(method, options)
    return _model(call, call.training(X, y, "X")).predict(Q, call.vertices, **asking)


def _model(call: Call, data: Training) -> Model:
    """For one question, so it copies nothing and does no work ahead."""
    return Model(call.method._fit(data), call.method, call.unlabeled)


def _with_promises(method: str | Method, options: dict[str, Any]) -> tuple[Call, dict[str, Any]]:
    """The call, and the keywords to ask its model with."""
    promises, per_class = take_promises(options)
    asked = {promise.keyword: value for promise, value in promises} | {"per_class": per_class}
    call = split_options(method, options)
    return call, asked | vars(call.scheduler)
