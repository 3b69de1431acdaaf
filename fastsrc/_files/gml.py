"""GML. networkx's reader takes 5e-05 for 5, and refuses NaN and repeated edges."""

import html
import re
from typing import Any, NamedTuple

from fastsrc._files.edges import Edges
from fastsrc._files.networks import Link, Network
from fastsrc._files.source import MOST_DEPTH, File, line_error

_TOKEN = re.compile(r'\n|#.*|"[^"]*"|[\[\]]|[^\s\[\]]+')
_KEY = re.compile(r"[^\W\d][\w.]*")
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_REAL = re.compile(r"(?i)[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?|nan)")
_REFERENCE = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w+);")


class _Entry(NamedTuple):
    line: int
    key: str
    value: Any  # a list of entries, where brackets follow the key


def read_gml(file: File, label_field: Any, weight: Any) -> Edges:
    """A vertex's id is its "label", unless that is missing, repeated, or the class itself."""
    graphs = [e for e in _entries(file) if e.key == "graph" and isinstance(e.value, list)]
    if not graphs:
        raise ValueError(f"{file} has no graph [ … ]; save it again as GML")
    if len(graphs) > 1:
        raise line_error(file, graphs[1].line, "a second graph; save each in its own file")
    entries = graphs[0].value
    network = Network(file, any(e.key == "directed" and e.value not in (0, "0") for e in entries))
    for line, key, value in entries:
        if key not in ("node", "edge", "graph"):
            continue
        if key == "graph" or not isinstance(value, list) or any(e.key == "graph" for e in value):
            raise line_error(
                file, line, "expected a node or an edge without a graph in it; mend it"
            )
        attributes = _attributes(value)
        if key == "node":
            network.add_vertex(line, attributes.pop("id", None), attributes)
        else:
            source, target = (str(attributes.pop(end, None)) for end in ("source", "target"))
            network.links.append(Link(line, source, target, network.is_directed, attributes))
    edges = network.edges(label_field, weight)
    if names := edges.aliases.pop("label", None):
        if edges.labels:
            edges.labels = dict(zip(names, edges.labels.values(), strict=True))
        edges.aliases["id"], edges.ids = edges.ids, names
    return edges


def _attributes(entries: list[_Entry]) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for _, key, value in entries:
        attributes[key] = [attributes[key], value] if key in attributes else value
    return attributes


def _entries(file: File) -> list[_Entry]:
    """The file's tree of keys and values."""
    open_lists: list[list[_Entry]] = [[]]
    line, key = 1, ""
    for match in _TOKEN.finditer(file.read_text()):
        token = match[0]
        if token[0] in "\n#":
            pass
        elif not key and token == "]" and len(open_lists) > 1:
            open_lists.pop()
        elif not key and _KEY.fullmatch(token):
            key = token
        elif key and (value := _value(token)) is not None:
            open_lists[-1].append(_Entry(line, key, value))
            key = ""
            if token == "[":
                open_lists.append(value)
            if len(open_lists) > MOST_DEPTH:
                raise line_error(file, line, f"brackets nest over {MOST_DEPTH} deep; flatten them")
        else:
            wanted = "a number, a quoted text or [" if key else "a key"
            raise line_error(file, line, f"expected {wanted}, not {token!r:.40}; mend it")
        line += token.count("\n")
    if key or len(open_lists) > 1:
        raise line_error(file, line, "the file ends early; save it again as GML")
    return open_lists[0]


def _value(token: str) -> Any:
    if token == "[":
        return []
    if len(token) > 1 and token[0] == token[-1] == '"':
        return _REFERENCE.sub(lambda match: html.unescape(match[0]), token[1:-1])
    if _INTEGER.fullmatch(token):
        return int(token)
    if _REAL.fullmatch(token):
        return float(token)
    return token if _KEY.fullmatch(token) else None
