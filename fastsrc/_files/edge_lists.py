"""Graphs in delimited text: edge lists and adjacency tables."""

import re
from collections.abc import Container
from itertools import filterfalse

import numpy as np

from fastsrc._checks import keyword, listed
from fastsrc._constants import Integers
from fastsrc._files.edge_columns import EdgeOptions, end_columns, split_edges
from fastsrc._files.edges import Edges, relations_among
from fastsrc._files.formats import TYPED, open_table, table_text
from fastsrc._files.source import File, line_error
from fastsrc._files.splitting import split_table
from fastsrc._files.tables import Row, Table, are_numbers, is_pandas_default
from fastsrc._inputs.texts import WEIGHT_NAMES

_ATTRIBUTES = re.compile(r"(?m)([ \t,;|])\{(|'.*)\}[ \t]*$")  # as networkx ends each line
_KONECT = re.compile(r"% ?(sym|asym|bip) [a-z]+")
_SNAP = re.compile(r"# ?(directed|undirected) graph")


def read_edge_list(file: File, options: EdgeOptions, known: Container[str]) -> Edges:
    """Read two columns of ids and perhaps one of weights; ``known`` are ids from elsewhere."""
    table, options = (open_table(file), options) if file.suffix in TYPED else _split(file, options)
    is_plain = options.source is None and options.relation is None and not options.two_mode
    if is_plain and (edges := _adjacency_table(table, options)):
        return edges
    declared = _declaration(table)
    if declared in ("sym", "asym", "bip") and options.header is None:
        # KONECT's columns are the two ends, the weight and the time.
        weight = 3 if options.weight is None and table.widths[0] > 2 else options.weight
        options = options._replace(
            header=False, source=options.source or 1, target=options.target or 2, weight=weight
        )
    header, body = split_edges(table, options, known)
    ends = end_columns(header, body, options)
    _check_rows(header, body, ends, options)

    places = np.cumsum(body.used(*ends)) - 1
    sources, targets = (places[body.column(end)] for end in ends)
    directed = {"sym": False, "bip": False, "undirected": False, "": None}.get(declared, True)
    edges = Edges(file, body.distinct(*ends), sources, targets, None, directed)
    table.check_comments(header, edges.ids, len((header or body.top[0]).cells))
    if declared == "bip" and not options.two_mode:
        _part_the_sides(edges)
    taken: tuple[int, ...] = ends
    if options.relation is not None:
        taken = *ends, body.place_of(header, options.relation, "relation")
        edges.relations = _relations(body, taken[2], ends)
    column = _weight_column(header, body, options, taken)
    if column is not None:
        edges.weights = body.numbers(
            column, "the weight", f"write it as 1234.5, or pass {keyword('weight', False)}"
        )
    if header and "type" in header.keys:
        _read_directions(edges, body, header.keys.index("type"))
    edges.notes.append(f"header on line {header.line}" if header else "no header")
    names = header.cells if header else []
    if ends != (0, 1) and names:
        edges.notes.append(f"edges from {names[ends[0]]!r} to {names[ends[1]]!r}")
    if ignored := [name for i, name in enumerate(names) if i not in (*taken, column)]:
        edges.notes.append(f"ignored {listed(ignored)}")
    return edges


def read_sif(file: File) -> Edges:
    """Cytoscape's lines: a vertex, alone or with a relation and any number of targets."""
    text = file.read_text()
    separator = "\t" if "\t" in text else None
    place: dict[str, int] = {}
    pairs: list[tuple[int, int]] = []
    for number, line in enumerate(text.split("\n"), 1):
        words = [word.strip() for word in line.split(separator) if word.strip()]
        if len(words) == 2:
            raise line_error(file, number, "expected a source, a relation and a target; mend it")
        ends = [place.setdefault(word, len(place)) for word in words[:1] + words[2:]]
        pairs += [(ends[0], target) for target in ends[1:]]
    if not place:
        raise ValueError(f"{file} holds no rows; check that it is the right file")
    sources, targets = np.array(pairs, np.int64).reshape(-1, 2).T
    return Edges(file, list(place), sources, targets, None, None)


def _split(file: File, options: EdgeOptions) -> tuple[Table, EdgeOptions]:
    if _ATTRIBUTES.search((text := table_text(file))[:10_000]):
        text, options = _without_attributes(file, text, options)
    return split_table(file, text), options


def _without_attributes(file: File, text: str, options: EdgeOptions) -> tuple[str, EdgeOptions]:
    """Let the weight, or nothing, take the place of each line's dict."""
    name = "weight" if options.weight is None else options.weight
    value = re.compile(rf"(?:^|, )'{re.escape(str(name))}': (?:np\.\w+\(|')?([^,')]*)")
    is_weighted = any(value.search(match[2]) for match in _ATTRIBUTES.finditer(text))
    if options.weight and not is_weighted:
        raise ValueError(
            f"{keyword('weight', name)} is no attribute in {file}; name one, or omit it"
        )

    def replacement(match: re.Match[str]) -> str:
        found = value.search(match[2])
        return match[1] + (found[1] if found else "1") if is_weighted else ""

    return _ATTRIBUTES.sub(replacement, text), options._replace(
        header=False, source=1, target=2, weight=None
    )


def _declaration(table: Table) -> str:
    """What KONECT's or SNAP's opening comments say of the graph."""
    for row in table.comments[:20]:
        line = " ".join(row.cells).casefold()
        if row.line < table.lines[0] and (found := _KONECT.match(line) or _SNAP.match(line)):
            return found[1]
    return ""


def _part_the_sides(edges: Edges) -> None:
    """Each side of a bipartite graph counts its own vertices from 1."""
    count = len(edges.ids)
    used, places = np.unique(np.append(edges.sources, edges.targets + count), return_inverse=True)
    edges.ids = ["LR"[i // count] + edges.ids[i % count] for i in used.tolist()]
    edges.sources, edges.targets = np.split(places, 2)
    edges.notes.append("bipartite, with ids L1, … and R1, …")


def _relations(body: Table, column: int, ends: tuple[int, int]) -> tuple[list[str], Integers]:
    if column in ends:
        raise ValueError(f"{keyword('relation')} is a column of ids in {body.file}; name another")
    body.refuse(
        body.column(column) == 0, "an edge needs a relation; complete the line, or remove it"
    )
    return relations_among(
        body.distinct(column), (np.cumsum(body.used(column)) - 1)[body.column(column)]
    )


def _read_directions(edges: Edges, body: Table, column: int) -> None:
    """Gephi's edge tables say "Directed" or "Undirected" in a column called Type."""
    kinds = {text.casefold() for text in body.distinct(column)}
    if "directed" in kinds and kinds <= {"directed", "undirected"}:
        edges.directed = True
        edges.two_way = np.array([cell.casefold() == "undirected" for cell in body.cells(column)])


def _check_rows(
    header: Row | None, body: Table, ends: tuple[int, int], options: EdgeOptions
) -> None:
    model = header or body.top[0]
    width = len(model.cells)
    sources, targets = (body.column(end) for end in ends)
    body.refuse(
        (sources == 0) | (targets == 0), "an edge needs two ids; complete the line, or remove it"
    )
    body.refuse(
        body.widths > width if header else body.widths != width,
        f"line {model.line} has {width} columns; "
        "make them agree, and quote ids that hold the separator",
    )
    if header and not options.header and not is_pandas_default(header):
        names = [header.cells[end].casefold() for end in ends]
        words = filterfalse(str.isdecimal, body.texts)
        codes = [body.texts.index(word) for word in words if word.casefold() in names]
        body.refuse(
            np.isin(sources, codes) & np.isin(targets, codes), "this repeats the header; remove it"
        )


def _weight_column(
    header: Row | None, body: Table, options: EdgeOptions, ends: tuple[int, ...]
) -> int | None:
    if options.weight is False:
        return None
    if options.weight is not None:
        column = body.place_of(header, options.weight, "weight")
        if column in ends:
            raise ValueError(
                f"{keyword('weight', options.weight)} is a column of ids in {body.file}; "
                "name another"
            )
        return column
    if header and not is_pandas_default(header):
        return next((i for i, name in enumerate(header.keys) if name in WEIGHT_NAMES), None)
    width = len((header or body.top[0]).cells)
    others = [i for i in range(width) if i not in ends and (i > 0 or not body.counts_rows(0))]
    if len(others) == 1 and others[0] > max(ends[:2]):
        return others[0]
    if any(are_numbers(body.distinct(i)) for i in others):
        raise body.error(
            body.top[0],
            f"cannot tell which column is the weight; pass its number as {keyword('weight')}, "
            f"or {keyword('weight', False)}",
        )
    return None


def _adjacency_table(table: Table, options: EdgeOptions) -> Edges | None:
    """The graph of a square table whose rows and columns have the same names, if this is one."""
    if len(table) > table.codes.shape[1] + len(table.top):
        return None
    for place, top in enumerate(table.top):
        if place and table.widths[:place].max() >= len(top.cells):  # wider than a title
            continue
        body = table[place + 1 :]
        ids, count = body.cells(0), len(body)
        heads = top.cells[len(top.cells) - count :]
        if count < 2 or len(top.cells) not in (count, count + 1) or not body.is_unique(0):
            continue
        if set(heads) != set(
            ids
        ):  # R writes X before a name that starts with a digit, or V1, V2, …
            heads = [head[1:] if head[:1] in ("X", "V") else head for head in heads]
        is_wide = body.widths.max() > 2
        has_corner = not top.cells[0] or (is_wide and (count > 3 or not are_numbers(top.cells)))
        if set(heads) == set(ids) and has_corner and options.header is not False:
            return _from_square(body, ids, heads, options)
    is_square = len(table) > 3 and abs(table.widths.max() - len(table)) <= 1
    if is_square and options.weight is None and table.widths.min() >= len(table) - 1 > 3:
        if are_numbers(table[1:].distinct(*range(1, table.codes.shape[1]))):
            raise table.error(
                table.top[0],
                "this may be a matrix; give its rows and columns the same names, "
                f"or for an edge list pass {keyword('source')} and {keyword('target')}",
            )
    return None


def _from_square(body: Table, ids: list[str], heads: list[str], options: EdgeOptions) -> Edges:
    body.refuse(body.widths > len(ids) + 1, "this has more cells than the header; remove them")
    if options.weight:
        raise ValueError(f"weight does not apply to the adjacency table {body.file}; omit it")
    values = np.zeros((len(ids), len(ids)))
    read = body.numbers(slice(1, len(ids) + 1), "the weight", "write 0 for no edge", gap=0)
    place = {name: i for i, name in enumerate(ids)}
    values[:, [place[head] for head in heads[: read.shape[1]]]] = read
    sources, targets = values.nonzero()
    weights = values[sources, targets]
    is_weighted = options.weight is not False and (weights != 1).any()
    is_directed = bool((values != values.T).any())
    edges = Edges(body.file, ids, sources, targets, weights if is_weighted else None, is_directed)
    edges.notes.append("an adjacency table")
    return edges
