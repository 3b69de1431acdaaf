"""The commands' side of ``--model``: more labels, and the files of new vertices."""

from argparse import Namespace
from typing import Any

from scipy import sparse

import fastsrc
from fastsrc import io
from fastsrc._checks import listed
from fastsrc._cli.inputs import call_options, flags_for, read_attributes, subset_of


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
    keywords = promises | scheduler(arguments)
    if not (arguments.graph or arguments.features):
        named = subset_of(arguments, model.vertices.tolist())
        return model.predict_vertices(**named, **keywords), "unlabelled vertices", lines
    if arguments.vertices:
        raise ValueError("--vertices picks among the model's own; omit it for new ones")
    if model.kind != "graph":
        if arguments.graph and arguments.features:
            raise ValueError("this is a model of a table; name one file of new rows")
        reading = flags_for(io.read_rows, arguments, "label_field")
        table = io.read_rows(arguments.graph or arguments.features, **reading)[0]
        return model.predict(table, **keywords), "new rows", lines + _unused(table, model)
    graph = io.Graph(sparse.csr_array((0, 0)), [], "none")
    if arguments.graph:
        reading = flags_for(io.read_graph, arguments, "label_field", "id_field")
        graph = io.read_graph(arguments.graph, **reading, like=model)[0]
    features = read_attributes(arguments, graph.ids) if arguments.features else None
    lines += [f"New edges: {graph.description}", *_unused(features, model)]
    return model.predict_new(graph, features, **keywords), "new vertices", lines


def _opened(arguments: Namespace) -> tuple["fastsrc.Model", list[str]]:
    model = fastsrc.load(arguments.model)
    free = {"n_jobs", "unlabeled", *["task"] * (arguments.task == model.task)}
    if fixed := call_options(arguments).keys() - free:
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"the model has its method and options already; omit --{flag}")
    if arguments.labels:
        y = io.read_labels(arguments.labels, model, **flags_for(io.read_labels, arguments))
        model = model.with_labels(y, **scheduler(arguments))
    sizes = f"{len(model.vertices)} vertices, of which {len(model.labelled)} are labelled"
    return model, [f"Model: {sizes}"]


def _unused(table: io.Attributes | None, model: "fastsrc.Model") -> list[str]:
    own = {str(name).casefold() for name in model.preparation or ()}
    others = [name for name in (table.names if table else ()) if name.casefold() not in own]
    return [f"Attributes: ignored {listed(others, 5)}, which the model lacks"] * bool(others)
