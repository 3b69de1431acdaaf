"""GML and GraphML, through networkx, and Pajek."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from fastsrc._checks import import_extra, listed
from fastsrc._files.edges import Edges
from fastsrc._files.source import check_size, parsing, read_bytes, read_text
from fastsrc._files.tables import NUMBER


def read_gml(path: Path, label_field: Any, weight: Any) -> Edges:
    """A vertex's id is its "label", unless that is missing, repeated, or the class itself."""
    networkx = import_extra("networkx", "networkx")
    # networkx refuses a repeated edge unless the file declares a multigraph, and any non-ASCII.
    text = re.sub(r"(?m)(^|\s)graph\s*\[", r"\g<0> multigraph 1 ", read_text(path), count=1)
    with parsing(path, "GML"):
        graph = networkx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    names = [name for _, name in graph.nodes(data="label")]
    is_named = (
        label_field != "label" and None not in names and len(set(map(str, names))) == len(names)
    )
    return _from_networkx(path, graph, names if is_named else list(graph), label_field, weight)


def read_graphml(path: Path, label_field: Any, weight: Any) -> Edges:
    """A vertex's id is that of its node element."""
    networkx, content = import_extra("networkx", "networkx"), read_bytes(path)
    with parsing(path, "GraphML"):
        graph = networkx.read_graphml(io.BytesIO(content), force_multigraph=True)
    return _from_networkx(path, graph, list(graph), label_field, weight)


def _from_networkx(path: Path, graph: Any, ids: list[Any], label_field: Any, weight: Any) -> Edges:
    place = {vertex: i for i, vertex in enumerate(graph)}
    pairs = np.array([(place[u], place[v]) for u, v in graph.edges()], np.int64).reshape(-1, 2)
    edges = Edges(
        path, [str(name) for name in ids], pairs[:, 0], pairs[:, 1], None, graph.is_directed()
    )
    on_edges = [graph.graph.get("edge_default", {}) | data for *_, data in graph.edges(data=True)]
    names = sorted({name for data in on_edges for name in data} - {"id"})
    if weight is None:
        weight = next((name for name in names if name.casefold() == "weight"), False)
    if weight is not False:
        _check_attribute(path, "weight", weight, names)
        try:
            edges.weights = np.array([float(data.get(weight, 1)) for data in on_edges])
        except (TypeError, ValueError):
            raise ValueError(
                f"the edges' {weight!r} in {path} is not always a number; "
                "mend it, or pass weight=False"
            ) from None
    if ignored := [name for name in names if name != weight]:
        edges.notes.append(f"ignored the edges' {listed(ignored)}")
    if label_field is not None:
        on_nodes = [
            graph.graph.get("node_default", {}) | data for _, data in graph.nodes(data=True)
        ]
        _check_attribute(
            path, "label_field", label_field, sorted({name for data in on_nodes for name in data})
        )
        edges.labels = {
            name: data.get(label_field) for name, data in zip(edges.ids, on_nodes, strict=True)
        }
    return edges


def _check_attribute(path: Path, option: str, wanted: Any, names: list[str]) -> None:
    if wanted not in names:
        remedy = f"use one of {listed(names)}" if names else "it has none, so omit the option"
        raise ValueError(f"{option}={wanted!r} is no attribute in {path}; {remedy}")


def read_pajek(path: Path, weighted: bool) -> Edges:
    """Read the sections *Vertices, *Edges and *Arcs.

    networkx's reader drops the direction of arcs that an *Edges line follows, merges vertices
    that share a name, and takes *Arcslist for *Arcs, all in silence.
    """
    section = ""
    ids: list[str] = []
    links: dict[str, list[tuple[int, int, float]]] = {"*edges": [], "*arcs": []}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if not words or words[0].startswith("%") or words[0].lower() == "*network":
            continue
        places = [
            int(word) - 1 for word in words[:2] if word.isdecimal() and 1 <= int(word) <= len(ids)
        ]
        if words[0].lower() == "*vertices" and not ids and "".join(words[1:2]).isdecimal():
            check_size(path, int(words[1]))
            section, ids = "*vertices", [str(i + 1) for i in range(int(words[1]))]
        elif words[0].lower() in links:
            section = words[0].lower()
        elif (
            section == "*vertices"
            and places
            and words[0].isdecimal()
            and int(words[0]) == places[0] + 1
        ):
            ids[places[0]] = words[:2][-1] or words[0]
        elif (
            section in links
            and len(places) == 2
            and NUMBER.fullmatch(value := [*words, "1"][2])
            and "," not in value
        ):
            links[section].append((places[0], places[1], float(value)))
        else:
            raise ValueError(
                f"{path}, line {number} ({line.strip()!r:.60}): "
                "expected *Vertices n, *Edges, *Arcs, "
                f"or a line of theirs with vertices from 1 to {len(ids) or 'n'}; mend it"
            )
    if len(set(ids)) < len(ids) or not ids:
        raise ValueError(f"{path} has no vertices, or two with one name; give each its own")
    is_directed = bool(links["*arcs"])
    returns = [(v, u, w) for u, v, w in links["*edges"] if u != v and is_directed]
    table = np.array(links["*edges"] + links["*arcs"] + returns).reshape(-1, 3)
    weights = table[:, 2] if weighted and (table[:, 2] != 1).any() else None
    return Edges(
        path, ids, table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), weights, is_directed
    )
