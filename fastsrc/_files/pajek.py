"""Pajek's .net files."""

import re

import numpy as np

from fastsrc._files.edges import Edges
from fastsrc._files.source import File, check_size, line_error
from fastsrc._files.tables import NUMBER

_UNSUPPORTED = ("*arcslist", "*edgeslist", "*matrix", "*partition", "*vector", "*events")


def read_pajek(file: File, weighted: bool) -> Edges:
    """Read the sections *Vertices, *Edges and *Arcs.

    networkx's reader drops the direction of arcs that an *Edges line follows, merges vertices
    that share a name, and takes *Arcslist for *Arcs, all in silence.
    """
    section = ""
    ids: list[str] = []
    relations: set[str] = set()
    links: dict[str, list[tuple[int, int, float]]] = {"*edges": [], "*arcs": []}
    for number, line in enumerate(file.read_text().splitlines(), 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if not words or words[0].startswith("%") or words[0].lower() == "*network":
            continue
        places = [
            int(word) - 1 for word in words[:2] if word.isdecimal() and 1 <= int(word) <= len(ids)
        ]
        if words[0].lower() == "*vertices" and not ids and "".join(words[1:2]).isdecimal():
            check_size(file, int(words[1]))
            section, ids = "*vertices", [str(i + 1) for i in range(int(words[1]))]
        elif words[0].lower() in links:
            section = words[0].lower()
            relations |= set(re.findall(r"^\S+\s*:\s*(\d+)", line.strip()))
            if len(relations) > 1:
                raise line_error(file, number, "a second relation; save each in its own file")
        elif words[0].lower() in _UNSUPPORTED:
            problem = f"{words[0]} is not supported; save the network as *Edges or *Arcs"
            raise line_error(file, number, problem)
        elif re.match(r"\s*\d+\s*:", line) and section in links:
            raise line_error(file, number, "a line's own relation is not supported; remove it")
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
                f"{file}, line {number} ({line.strip()!r:.60}): "
                "expected *Vertices n, *Edges, *Arcs, "
                f"or a line of theirs with vertices from 1 to {len(ids) or 'n'}; mend it"
            )
    if len(set(ids)) < len(ids) or not ids:
        raise ValueError(f"{file} has no vertices, or two with one name; give each its own")
    is_directed = bool(links["*arcs"])
    table = np.array(links["*edges"] + links["*arcs"]).reshape(-1, 3)
    weights = table[:, 2] if weighted and (table[:, 2] != 1).any() else None
    sources, targets = table[:, :2].T.astype(np.int64)
    two_way = np.arange(len(table)) < len(links["*edges"]) if is_directed else None
    return Edges(file, ids, sources, targets, weights, is_directed, two_way)
