"""Vertices and edges with attributes, as GML, GraphML and GEXF hold them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fastsrc._checks import keyword, listed
from fastsrc._files.edges import Edges
from fastsrc._files.source import File, line_error
from fastsrc._inputs.texts import WEIGHT_NAMES, key


class Link(NamedTuple):
    """An edge, by the ids of its ends."""

    line: int
    source: str
    target: str
    is_directed: bool
    attributes: dict[str, Any]


@dataclass
class Network:
    """What a file holds, before the caller's options pick from it."""

    file: File
    is_directed: bool = False
    vertices: dict[str, dict[str, Any]] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)

    def add_vertex(self, line: int, name: Any, attributes: dict[str, Any]) -> None:
        """Add a vertex under a new id."""
        if name is None or str(name) in self.vertices:
            raise line_error(self.file, line, "a node has no id, or another's; give it its own")
        self.vertices[str(name)] = attributes

    def edges(self, label_field: Any, weight: Any) -> Edges:
        """The edges with their weights, and the labels."""
        if not self.vertices:
            raise ValueError(f"{self.file} has no nodes; check that it is the right file")
        place = {name: i for i, name in enumerate(self.vertices)}
        for link in self.links:
            if link.source not in place or link.target not in place:
                raise line_error(self.file, link.line, "an end of this edge is no node; add it")
        pairs = [(place[link.source], place[link.target]) for link in self.links]
        sources, targets = np.array(pairs, np.int64).reshape(-1, 2).T
        two_way = np.array([not link.is_directed for link in self.links], bool)
        is_directed = not two_way.all() if self.links else self.is_directed
        edges = Edges(self.file, list(place), sources, targets, None, is_directed, two_way)

        names = sorted({name for link in self.links for name in link.attributes} - {"id"})
        if weight is None:
            weight = next((name for name in names if key(name) in WEIGHT_NAMES[:3]), False)
        if weight is not False:
            self._check_attribute("weight", weight, names)
            edges.weights = np.array([self._weight(link, weight) for link in self.links])
        if ignored := [name for name in names if name != weight]:
            edges.notes.append(f"ignored the edges' {listed(ignored)}")
        for name in ("name", "label"):
            values = [each.get(name) for each in self.vertices.values()]
            texts = [_as_id(value) for value in values]
            if name != label_field and None not in values and len(set(texts)) == len(texts):
                edges.aliases[name] = texts
        if label_field is not None:
            edges.labels = self._labels(label_field)
        return edges

    def _labels(self, name: str) -> dict[str, Any]:
        known = sorted({each for attributes in self.vertices.values() for each in attributes})
        self._check_attribute("label_field", name, known)
        labels = {vertex: attributes.get(name) for vertex, attributes in self.vertices.items()}
        if several := [vertex for vertex, label in labels.items() if isinstance(label, list)]:
            raise ValueError(f"{self.file} gives node {several[0]} several {name!r}; keep one")
        return labels

    def _weight(self, link: Link, name: str) -> float:
        try:
            return float(link.attributes.get(name, 1))
        except (TypeError, ValueError, OverflowError):
            problem = (
                f"the edge's {name!r} is not a number; mend it, or pass {keyword('weight', False)}"
            )
            raise line_error(self.file, link.line, problem) from None

    def _check_attribute(self, option: str, wanted: Any, names: list[str]) -> None:
        if wanted not in names:
            remedy = f"use one of {listed(names)}" if names else "it has none, so omit the option"
            raise ValueError(f"{keyword(option, wanted)} is no attribute in {self.file}; {remedy}")


def _as_id(value: Any) -> str:
    """igraph writes every number as a float."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
