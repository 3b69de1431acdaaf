"""Tables with a row per vertex: which column holds the ids, and what tells the header."""

import re
from collections.abc import Collection, Set
from itertools import compress

import numpy as np

from fastsrc._checks import keyword, listed
from fastsrc._files.edge_columns import ROW_NAMES
from fastsrc._files.edges import Edges
from fastsrc._files.headers import Clues, is_short, split_header
from fastsrc._files.tables import (
    NUMBER,
    Column,
    Row,
    Table,
    are_numbers,
    is_name,
)
from fastsrc._inputs.cells import kind_of
from fastsrc._inputs.tables import names_ids
from fastsrc._inputs.texts import ID_NAME, key
from fastsrc._inputs.vertices import Ids

LABEL_NAME = re.compile("(class)?label|(modularity)?class|category|group|community|y")


def split_rows(
    table: Table, ids: Set[str] | None, id_field: Column, label_field: Column, header: bool | None
) -> tuple[Row | None, Table, int | None]:
    """The header if there is one, the rows below it, and the column of the ids if there is one.

    ``ids`` are the texts that name a vertex of a graph.
    """
    names = {key(str(field)) for field in (id_field, label_field) if is_name(field)}

    def is_recognised(row: Row) -> bool:
        is_wide = len(row.cells) > 1 or table.widths.max() == 1
        if not (is_wide or is_short(row, table[1:])):
            return False
        if names:
            return names <= set(row.keys)
        return any(
            map((ID_NAME if is_wide else re.compile(f"x|{LABEL_NAME.pattern}")).fullmatch, row.keys)
        )

    def id_columns(row: Row, rest: Table) -> list[int]:
        if ids is None or not len(rest):
            return [] if ids is None else [0]
        own = None if ids.isdisjoint(row.cells) or is_name(id_field) or is_name(label_field) else 0
        return [_id_column(row if own is None else None, rest, ids, id_field, label_field)]

    def is_data(row: Row, rest: Table) -> bool:
        if ids is None or (is_short(row, rest) and row.cells[0] not in ids):
            return False
        column = 0 if names else id_columns(row, rest)[0]
        name, label = (
            [*row.cells, "", ""][min(i, len(row.cells))] for i in (column, int(column == 0))
        )
        is_vertex = name in ids or bool(NUMBER.fullmatch(name))
        return not names and (is_vertex or rest.holds(label, [int(column == 0)]))

    def has_row_names(row: Row, rest: Table) -> bool:
        return (
            is_short(row, rest)
            and row.cells[0] not in (ids or ())
            and not are_numbers(row.cells[:1])
        )

    doubt = (
        "this may be a header or a vertex; make the first line id,label, "
        f"or name a column with {keyword('label_field')}"
    )
    is_sure = ids is None or bool(names) or ids.isdisjoint(table.texts)
    is_sure |= (
        any(map(LABEL_NAME.fullmatch, table.top[0].keys)) and not ids & set(table.top[0].cells)
        if ids
        else True
    )
    clues = Clues(is_recognised, id_columns, is_data, has_row_names, None if is_sure else doubt)
    top, body = split_header(table, clues, header)
    if ids is None:
        return top, body, _own_id_column(top, body, id_field, label_field)
    return top, body, _id_column(top, body, ids, id_field, label_field)


def _own_id_column(
    header: Row | None, body: Table, id_field: Column, label_field: Column
) -> int | None:
    """Without a graph: the one that is called so, or a first column of names or of row numbers."""
    if id_field is not None:
        return body.place_of(header, id_field, "id_field")
    keys = header.keys if header else []
    if named := [i for i, name in enumerate(keys) if ID_NAME.fullmatch(name)]:
        return min(named, key=lambda i: "id" not in keys[i])
    if label_field is not None and body.place_of(header, label_field, "label_field") == 0:
        return None
    is_text = not are_numbers(body.distinct(0)) and kind_of(body.cells(0)) == "text"
    is_text = is_text and body.widths.max() > 1 and not body.top[0].cells[0].startswith("[")
    is_named = keys[:1] == [""] or bool(header and names_ids(header.cells[0]))
    return 0 if (is_text or is_named or body.counts_rows(0)) and body.is_unique(0) else None


def texts_of(table: Table, ids: Ids) -> set[str]:
    """The ids as text, with the table's texts that are one of them, typed otherwise."""
    known = {*map(str, ids.of(np.arange(ids.count)).tolist())}
    others = [text for text in table.texts[1:] if text not in known]
    return known.union(compress(others, (ids.find(others) >= 0).tolist()))


def _id_column(
    header: Row | None, body: Table, ids: Set[str], id_field: Column, label_field: Column
) -> int:
    """The column whose values are the graph's ids."""
    label = None if label_field is None else body.place_of(header, label_field, "label_field")
    if id_field is not None:
        column = body.place_of(header, id_field, "id_field")
        if column == label:
            raise ValueError(
                f"{keyword('id_field', id_field)} is also the labels' column; name another"
            )
        return column
    keys = header.keys if header else [""] * int(body.widths.max())
    # "id" is a better key than "name".
    named = sorted(
        (i for i, k in enumerate(keys) if ID_NAME.fullmatch(k)), key=lambda i: "id" not in keys[i]
    )
    columns = [i for i in dict.fromkeys([*named, *range(len(keys))]) if i != label] or [0]
    found = {i: len(ids & set(body.distinct(i))) for i in columns}
    best = max(columns, key=found.__getitem__)
    if len(keys) == 2 or found[best] == 0:
        is_swapped = body.is_unique(best) and found[best] > 2 * found[columns[0]]
        return best if is_swapped else columns[0]
    rivals = [best] + [
        i
        for i in columns
        if 2 * found[i] >= found[best] and body.is_unique(i) and len(body) > 2
        if (body.column(i) != body.column(best)).any()
    ]
    if (
        header
        and len(rivals) > 1
        and keys[0] in ROW_NAMES
        and (body.counts_rows(0) or set(rivals) & set(named))
    ):
        rivals = [i for i in rivals if i != 0]
    best, *others = sorted(rivals, key=lambda i: -found[i])
    if others and (
        found[others[0]] == found[best] or (body.counts_rows(best) and best not in named)
    ):
        shown = [header.cells[i] if header else i + 1 for i in sorted(rivals)]
        raise body.error(
            header or body.top[0],
            f"the columns {listed(shown)} all hold ids of the graph; "
            f"pick one with {keyword('id_field')}",
        )
    return best


def adopt_key(edges: Edges, table: Table, id_field: Column) -> None:
    """Call the vertices by whichever of their attributes the table calls them."""
    heads = table.top[table.find_header(lambda row: len(row.cells) > 1) or 0]
    columns = range(table.codes.shape[1])
    if id_field is not None:
        columns = range(*(table.place_of(heads, id_field, "id_field") + i for i in (0, 1)))
    elif len(columns) > 2 and not heads.cells[0] and table[1:].counts_rows(0):
        columns = columns[1:]
    texts = {i: set(table.distinct(i)) for i in columns}

    def fit(ids: Collection[str], name: str) -> tuple[int, bool]:
        """The most of these ids in one column, and whether that column bears their name."""
        return max(
            (len(texts[i].intersection(ids)), heads.keys[i : i + 1] == [name]) for i in texts
        )

    own = fit(edges.ids, "id")
    for name, ids in edges.aliases.items():
        other = fit(ids, name)
        if other > own:
            edges.ids, own = ids, other
            edges.notes.append(f"ids from {name!r}")
        elif other == own and own[0] and not own[1] and name == "name" and ids != edges.ids:
            raise ValueError(
                f"the ids in {table.file} fit both the vertices' ids and their names in "
                f'{edges.origin}; head that column "id" or "name"'
            )
