"""Tables with a row per vertex: which row is the header, and which column holds the ids."""

import re
from collections.abc import Collection, Set

from fastsrc._checks import listed
from fastsrc._files.edge_columns import ROW_NAMES
from fastsrc._files.edges import Edges
from fastsrc._files.source import suffix
from fastsrc._files.tables import (
    NUMBER,
    Column,
    Row,
    Table,
    are_numbers,
    is_name,
    is_pandas_default,
)
from fastsrc._inputs.texts import ID_NAME, key

LABEL_NAME = re.compile("(class)?label|(modularity)?class|category|group|community|y")


def split_header(
    table: Table, ids: Set[str], id_field: Column, label_field: Column
) -> tuple[Row | None, Table, int]:
    """The header if there is one, the rows below it, and the column of the ids."""
    names = {key(str(field)) for field in (id_field, label_field) if is_name(field)}

    def is_recognised(row: Row) -> bool:
        if names:
            return names <= set(row.keys) and (len(row.cells) > 1 or _is_short(row, table))
        if len(row.cells) == 1:
            return _is_short(row, table) and bool(
                re.fullmatch(f"x|{LABEL_NAME.pattern}", row.keys[0])
            )
        return any(map(ID_NAME.fullmatch, row.keys))

    def keyed(header: Row | None, body: Table) -> tuple[Row | None, Table, int]:
        if not len(body):
            raise ValueError(
                f"{table.path} has a header and no rows; check that it is the right file"
            )
        if header and _is_short(header, body):
            header = Row(header.line, ["", *header.cells])
        return header, body, _id_column(header, body, ids, id_field, label_field)

    if suffix(table.path) == ".parquet":
        return keyed(table.row(0), table[1:])
    place = table.find_header(is_recognised)
    if place is not None and not any(row.cells[0] in ids for row in table.top[: place + 1]):
        return keyed(table.row(place), table[place + 1 :])
    if (hidden := table.commented_header()) and is_recognised(hidden):
        return keyed(hidden, table)
    place = table.find_header(lambda row: len(row.cells) > 1 or row.cells[0] in ids) or 0
    first, rest = table.row(place), table[place + 1 :]
    if names or not first.cells[0] or (_is_short(first, rest) and first.cells[0] not in ids):
        return keyed(first, rest)

    has_id = any(cell in ids for cell in first.cells)
    column = (
        _id_column(None if has_id else first, rest, ids, id_field, label_field) if len(rest) else 0
    )
    name, label = (
        [*first.cells, "", ""][i] if i <= len(first.cells) else "" for i in (column, column == 0)
    )
    label_recurs = rest.holds(label, [int(column == 0)])
    if is_pandas_default(first) and not label_recurs and len(rest) > 1:
        if not all(are_numbers(rest.distinct(i)) for i in range(len(first.cells))):
            return keyed(first, rest)
    if name in ids or label_recurs or NUMBER.fullmatch(name):
        if is_recognised(first) and not label_recurs:
            raise table.error(
                first, "this may be a header or a vertex; name its label column with label_field="
            )
        if place > 0:
            raise table.error(
                table.top[0],
                "this may be a title or a vertex; remove it, or add the header id,label",
            )
        return keyed(None, table)
    others = rest.distinct(column)
    has_numbers = any(are_numbers(rest.distinct(i)) for i in range(min(len(first.cells), 30)))
    if any(map(LABEL_NAME.fullmatch, first.keys)) or (
        has_numbers and not any(map(NUMBER.fullmatch, first.cells))
    ):
        return keyed(first, rest)
    if ids.isdisjoint(others):
        return keyed(None, table)  # the caller's error says more
    raise table.error(
        first, "this may be a header or a vertex without edges; make the first line id,label"
    )


def _is_short(header: Row, table: Table) -> bool:
    """Whether a header lacks the cell above the row names, as R's ``write.table`` leaves it."""
    widths = table.widths[table.lines > header.line]
    return 2 * (widths == len(header.cells) + 1).sum() > len(widths)


def _id_column(
    header: Row | None, body: Table, ids: Set[str], id_field: Column, label_field: Column
) -> int:
    """The column whose values are the graph's ids."""
    label = None if label_field is None else body.place_of(header, label_field, "label_field")
    if id_field is not None:
        column = body.place_of(header, id_field, "id_field")
        if column == label:
            raise ValueError(f"id_field={id_field!r} is also the labels' column; name another")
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
            f"the columns {listed(shown)} all hold ids of the graph; pick one with id_field=",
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
                f"the ids in {table.path} fit both the vertices' ids and their names in "
                f'{edges.origin}; head that column "id" or "name"'
            )
