"""The commands' side of ``--model``: more labels, and the files of new vertices."""

from argparse import Namespace
from typing import Any

from scipy import sparse

import fastsrc
from fastsrc import io
from fastsrc._checks import listed
from fastsrc._cli.inputs import (
    attributes_in,
    call_options,
    flags_for,
    read_attributes,
    read_edges,
    subset_of,
    table_file,
)


def scheduler(arguments: Namespace) -> dict[str, Any]:
    """The keywords that a model's own methods take."""
    return {"n_jobs": arguments.n_jobs} if "n_jobs" in arguments else {}


def to_save(arguments: Namespace) -> tuple["fastsrc.Model", list[str]]:
    """The model with its further vertices, edges and labels, and what to say of it."""
    if not (arguments.graph or arguments.features or arguments.labels):
        raise ValueError("fit --model adds to a model; pass new edges, --features or --labels")
    model, lines = _loaded(arguments), list[str]()
    if arguments.graph or arguments.features:
        if model.kind != "graph":
            raise ValueError("a model of a table takes only --labels; fit it again on all the rows")
        links, features, _, lines = _new_vertices(model, arguments)
        model = model.with_vertices(links, features, **scheduler(arguments))
    model, sizes = _with_labels(model, arguments)
    return model, lines + sizes


def predict(
    arguments: Namespace, promises: dict[str, Any]
) -> tuple["fastsrc.Result", str, list[str], io.Attributes | None]:
    """The predictions, what they are of, what to say of the inputs, and any table among those."""
    model, lines = _with_labels(_loaded(arguments), arguments)
    keywords = promises | scheduler(arguments)
    if not (arguments.graph or arguments.features):
        attributes_in(None, arguments)
        named = subset_of(arguments, model.vertices.tolist())
        return model.predict_vertices(**named, **keywords), "unlabelled vertices", lines, None
    if arguments.vertices:
        raise ValueError("--vertices picks among the model's own; omit it for new ones")
    if model.kind != "graph":
        if len(arguments.graph) + bool(arguments.features) > 1:
            raise ValueError("this is a model of a table; name one file of new rows")
        reading = flags_for(io.read_rows, arguments, "label_field")
        rows = (
            attributes_in(
                table := io.read_rows(
                    table_file(arguments), **reading, as_text=arguments.ignore or ()
                )[0],
                arguments,
            )
            or table
        )
        return model.predict(rows, **keywords), "new rows", lines + _unused(rows, model), table
    links, features, whole, about = _new_vertices(model, arguments)
    return model.predict_new(links, features, **keywords), "new vertices", lines + about, whole


def explain(arguments: Namespace) -> tuple["fastsrc.Explanation", list[str]]:
    """Of one of the model's own vertices, and what to say of the model."""
    if arguments.graph or arguments.features:
        raise ValueError(
            "explain --model takes no new vertices; use predict --model with --reasons"
        )
    model, lines = _with_labels(_loaded(arguments), arguments)
    vertex = {str(each): each for each in model.vertices.tolist()}.get(
        arguments.vertex, arguments.vertex
    )
    return model.explain(vertex, **scheduler(arguments)), lines


def _loaded(arguments: Namespace) -> "fastsrc.Model":
    model = fastsrc.load(arguments.model)
    free = {"n_jobs", "unlabeled", *["task"] * (getattr(arguments, "task", None) == model.task)}
    if fixed := call_options(arguments).keys() - free:
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"the model has its method and options already; omit --{flag}")
    return model


def _with_labels(model: "fastsrc.Model", arguments: Namespace) -> tuple["fastsrc.Model", list[str]]:
    if arguments.labels:
        y = io.read_labels(arguments.labels, model, **flags_for(io.read_labels, arguments))
        model = model.with_labels(y, **scheduler(arguments))
    sizes = f"{len(model.vertices)} vertices, of which {len(model.labelled)} are labelled"
    return model, [f"Model: {sizes}"]


def _new_vertices(
    model: "fastsrc.Model", arguments: Namespace
) -> tuple[Any, io.Attributes | None, io.Attributes | None, list[str]]:
    """Their edges, their attributes, the whole table of those, and what to say of them."""
    links: Any = io.Graph(sparse.csr_array((0, 0)), [], "none")
    if arguments.graph:
        reading = flags_for(io.read_graph, arguments, "label_field", "id_field")
        links = read_edges(arguments, None, **reading, like=model)[0]
    table = read_attributes(arguments, links.ids) if arguments.features else None
    # A table may serve only to --keep columns of.
    features = attributes_in(table, arguments)
    features = None if model.preparation is None and getattr(arguments, "keep", None) else features
    return links, features, table, [f"New edges: {links.description}", *_unused(features, model)]


def _unused(table: io.Attributes | None, model: "fastsrc.Model") -> list[str]:
    own = {str(name).casefold() for name in model.preparation or ()}
    others = [name for name in (table.names if table else ()) if name.casefold() not in own]
    return [f"Attributes: ignored {listed(others, 5)}, which the model lacks"] * bool(others)
