"""GraphML and GEXF. Nested graphs are flattened, and what cannot be kept is refused by line."""

from collections.abc import Callable
from typing import Any, NamedTuple
from xml.parsers import expat

from fastsrc._files.edges import Edges
from fastsrc._files.networks import Link, Network
from fastsrc._files.source import MOST_DEPTH, File, line_error

_TIMES = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: _TRUTHS[text.strip().lower()],
}


class _Key(NamedTuple):
    """A declared attribute."""

    name: str
    type: str
    owner: str  # "node", "edge" or "all"


class _Element(NamedTuple):
    tag: str
    line: int
    attributes: dict[str, str]
    values: dict[str, Any]  # a node's or an edge's data
    text: list[str]


def read_xml(file: File, label_field: Any, weight: Any) -> Edges:
    """A vertex's id is that of its node element."""
    walker = _Walker(file)
    try:
        walker.parser.Parse(file.read_bytes(), True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"cannot read {file} as XML ({error}); save it again") from None
    for link in walker.network.links:  # writers may leave out nodes that have no data
        for end in (link.source, link.target):
            walker.network.vertices.setdefault(end, walker.defaults["node"])
    return walker.network.edges(label_field, weight)


class _Walker:
    def __init__(self, file: File) -> None:
        self.network = Network(file)
        self.keys: dict[tuple[str, str], _Key] = {}
        self.defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
        self.open: list[_Element] = []
        self.has_graph = False
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda text: self.open[-1].text.append(text)
        parser.EntityDeclHandler = lambda *_: self._refuse("an entity; write its text in its place")

    def _refuse(self, problem: str) -> None:
        raise line_error(self.network.file, self.parser.CurrentLineNumber, problem)

    def _nearest(self, *tags: str) -> _Element | None:
        return next((each for each in reversed(self.open) if each.tag in tags), None)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, line = name.rpartition(":")[2], self.parser.CurrentLineNumber
        element = _Element(tag, line, attributes, {}, [])
        if not self.open and tag not in ("graphml", "gexf"):
            self._refuse(f"<{tag}> starts neither GraphML nor GEXF; export one of those")
        elif len(self.open) >= MOST_DEPTH:
            self._refuse(f"elements nest over {MOST_DEPTH} deep; flatten them")
        elif tag == "hyperedge":
            self._refuse("a hyperedge; replace it with edges")
        elif tag == "graph" and len(self.open) == 1:
            if self.has_graph:
                self._refuse("a second graph; save each in its own file")
            self.has_graph, self.network.is_directed = True, _is_directed(attributes, False)
        elif tag in ("key", "attribute"):
            self._declare(attributes)
        elif tag == "node":
            element.values.update(self.defaults[tag])
            element.values.update({key: attributes[key] for key in {"label"} & attributes.keys()})
            self.network.add_vertex(line, attributes.get("id"), element.values)
        elif tag == "edge":
            self._add_edge(element)
        self.open.append(element)

    def _declare(self, attributes: dict[str, str]) -> None:
        group = self._nearest("attributes")
        owner = group.attributes.get("class", "node") if group else attributes.get("for", "all")
        name = attributes.get("attr.name") or attributes.get("title") or attributes.get("id", "")
        key = _Key(name, attributes.get("attr.type") or attributes.get("type", ""), owner)
        for each in self.defaults if owner == "all" else [owner]:
            self.keys[each, attributes.get("id", "")] = key

    def _add_edge(self, edge: _Element) -> None:
        if not {"source", "target"} <= edge.attributes.keys():
            self._refuse("an edge lacks its source or target; add it")
        edge.values.update(self.defaults["edge"])
        if "weight" in edge.attributes:
            edge.values["weight"] = edge.attributes["weight"]
        graph = self._nearest("graph")
        usual = _is_directed(graph.attributes if graph else {}, self.network.is_directed)
        ends = edge.attributes["source"], edge.attributes["target"]
        is_directed = _is_directed(edge.attributes, usual)
        self.network.links.append(Link(edge.line, *ends, is_directed, edge.values))

    def _end(self, _: str) -> None:
        tag, _line, attributes, _values, parts = self.open.pop()
        text = attributes.get("value", "".join(parts))
        if tag == "default" and (declared := self._nearest("key", "attribute")):
            group = self._nearest("attributes")
            for owner, defaults in self.defaults.items():
                key = self.keys.get((owner, declared.attributes.get("id", "")))
                if key and (not group or group.attributes.get("class", "node") == owner):
                    defaults[key.name] = self._typed(key, text)
        elif tag in ("data", "attvalue", "NodeLabel"):
            holder = self._nearest("node", "edge", "graph", "port")
            if holder and holder.tag in ("node", "edge") and text.strip():
                name = attributes.get("key") or attributes.get("for") or attributes.get("id")
                name = "label" if tag == "NodeLabel" else name or ""  # yEd's
                key = self.keys.get((holder.tag, name), _Key(name, "", holder.tag))
                if tag == "attvalue" and _TIMES & attributes.keys():
                    holder.values[key.name] = [text]  # it changes with time, so it is no label
                else:
                    holder.values[key.name] = self._typed(key, text)

    def _typed(self, key: _Key, text: str) -> Any:
        try:
            return _TYPES.get(key.type, str)(text)
        except (ValueError, KeyError):
            return self._refuse(f"{key.name!r} is declared {key.type}, not {text!r:.40}; mend it")


def _is_directed(attributes: dict[str, str], otherwise: bool) -> bool:
    """What a graph or an edge says, in either format's words."""
    for name in ("edgedefault", "defaultedgetype", "directed", "type"):
        if name in attributes:
            return attributes[name].lower() in ("directed", "true", "1")
    return otherwise
