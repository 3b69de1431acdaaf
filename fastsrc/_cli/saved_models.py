"""The commands' side of ``--model``: more labels, and the files of new vertices."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import fastsrc
from fastsrc._checks import listed
from fastsrc._cli.inputs import call_options, is_marked, subset_of
from fastsrc._features.graph import is_symmetric
from fastsrc._files.attribute_tables import read_rows
from fastsrc._files.edge_columns import EdgeOptions
from fastsrc._files.label_lists import label_table, read_labels
from fastsrc._files.reading import read_files
from fastsrc._inputs.matrices import as_sparse
from fastsrc._inputs.tables import Attributes
from fastsrc._inputs.vertices import Graph
from fastsrc._training.training import Training


def scheduler(arguments: Namespace) -> dict[str, Any]:
    """The keywords that a model's own methods take."""
    return {"n_jobs": arguments.n_jobs} if "n_jobs" in arguments else {}


def to_save(arguments: Namespace) -> tuple["fastsrc.Model", list[str]]:
    """The model with its further labels, and what to say of it."""
    if arguments.graph or arguments.features or not arguments.labels:
        raise ValueError("fit --model only adds labels; pass --labels FILE, and no other file")
    return _opened(arguments)


def predict(
    arguments: Namespace, promises: dict[str, Any]
) -> tuple["fastsrc.Result", str, list[str]]:
    """The predictions, what they are of, and what to say of the inputs."""
    if arguments.plot:
        raise ValueError("--plot does not apply with --model; omit it")
    model, lines = _opened(arguments)
    data, keywords = model._fitted.data, promises | scheduler(arguments)
    if not (arguments.graph or arguments.features):
        ids = _by_text(data)
        named = subset_of(arguments, set(ids)).get("vertices")
        vertices = named and [ids.get(each, each) for each in named]
        return model.predict_vertices(vertices, **keywords), "unlabelled vertices", lines
    if arguments.vertices:
        raise ValueError("--vertices picks among the model's own; omit it for new ones")
    if not data.reading.is_graph:
        if arguments.graph and arguments.features:
            raise ValueError("this is a model of a table; name one file of new rows")
        fields = arguments.id_field, arguments.header, arguments.comments
        table = _known_columns(
            read_rows(arguments.graph or arguments.features, *fields), data, lines
        )
        return model.predict(table, **keywords), "new rows", lines
    graph, features = _new_edges(arguments, data), None
    lines.append(f"New edges: {graph.description}")
    if arguments.features:
        reading = {"id_field": arguments.id_field, "comments": arguments.comments}
        features = fastsrc.io.read_table(arguments.features, ids=graph.ids or None, **reading)
        features = _known_columns(features, data, lines)
    return model.predict_new(graph, features, **keywords), "new vertices", lines


def _opened(arguments: Namespace) -> tuple["fastsrc.Model", list[str]]:
    model = fastsrc.load(arguments.model)
    free = {"n_jobs", "unlabeled", *["task"] * (arguments.task == model._fitted.data.targets.task)}
    if fixed := call_options(arguments).keys() - free:
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"the model has its method and options already; omit --{flag}")
    if arguments.labels:
        y = _more_labels(arguments.labels, arguments, model._fitted.data)
        model = model.with_labels(y, **scheduler(arguments))
    data = model._fitted.data
    return model, [f"Model: {data.n_rows} vertices, of which {len(data.atom_rows)} are labelled"]


def _by_text(data: Training) -> dict[str, Any]:
    """A model that was fitted in Python may have ids of any type, where a file has text."""
    return {str(each): each for each in data.observations.ids.of(np.arange(data.n_rows)).tolist()}


def _more_labels(path: Path, arguments: Namespace, data: Training) -> dict[Any, Any]:
    """A blank adds nothing, and the ``--unlabeled`` marker withdraws a label."""
    ids, classes = _by_text(data), {str(each): each for each in data.targets.names.tolist()}
    table = label_table(path, arguments.comments, type(data.targets))
    fields = arguments.id_field, arguments.label_field, arguments.comments
    y = read_labels(table, ids.keys(), *fields, type(data.targets))

    def own(label: Any) -> Any:
        return [*map(own, label)] if isinstance(label, tuple) else classes.get(label, label)

    marker = getattr(arguments, "unlabeled", None)
    return {
        ids.get(name, name): None if is_marked(label, marker) else own(label)
        for name, label in y.items()
        if label != ""
    }


def _new_edges(arguments: Namespace, data: Training) -> Graph:
    """With direction and with weights where the model's graph has those, unless flags differ."""
    if arguments.graph is None:
        return Graph(sparse.csr_array((0, 0)), [], "none")
    directed, weight = arguments.directed, arguments.weight
    if weight is None and (as_sparse(data.observations.matrix).data == 1).all():
        weight = False
    return read_files(
        arguments.graph,
        None,
        EdgeOptions(arguments.header, arguments.source, arguments.target, weight),
        id_field=None,
        label_field=None,
        directed=True if directed is None and not is_symmetric(data.features) else directed,
        matrix=arguments.matrix,
        comments=arguments.comments,
        known=_by_text(data),
    )[0]


def _known_columns(table: Attributes, data: Training, lines: list[str]) -> Attributes:
    """The file may have further columns, such as one for the labels."""
    encoder = data.observations.encoder
    others = [name for name in table.names if encoder is not None and name not in encoder.names]
    if not 0 < len(others) < len(table.names):
        return table
    lines.append(f"Attributes: ignored {listed(others, 5)}, which the model lacks")
    kept = [place for place, name in enumerate(table.names) if name not in others]
    return replace(
        table, names=[table.names[i] for i in kept], columns=[table.columns[i] for i in kept]
    )
