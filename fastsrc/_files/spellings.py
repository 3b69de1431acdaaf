"""One id written in two ways."""

import unicodedata
from itertools import filterfalse

import numpy as np

from fastsrc._checks import warn
from fastsrc._files.edges import Edges
from fastsrc._inputs.texts import as_whole_number


def unify_numbers(edges: Edges) -> None:
    """Let 2 and 2.0 be one vertex where every id is a whole number, and otherwise warn."""
    others = list(filterfalse(str.isdecimal, edges.ids))
    plain = {name: whole for name in others if (whole := as_whole_number(name)) != name}
    if not plain or len(plain) == len(edges.ids):
        return
    if all(name in plain or name.removeprefix("-").isdecimal() for name in others):
        place: dict[str, int] = {}
        places = [place.setdefault(plain.get(name, name), len(place)) for name in edges.ids]
        edges.rename(list(place), np.array(places))
        name, whole = next(iter(plain.items()))
        edges.notes.append(f"ids such as {name} read as {whole}")
    else:
        _warn_of_pairs(edges, plain)


def warn_of_lookalikes(edges: Edges) -> None:
    """Warn of two ids that differ only in how an accent is encoded."""
    accented = filterfalse(str.isascii, edges.ids)
    _warn_of_pairs(edges, {name: unicodedata.normalize("NFC", name) for name in accented})


def _warn_of_pairs(edges: Edges, respelt: dict[str, str]) -> None:
    ids = set(edges.ids) if respelt else set()
    for name, other in respelt.items():
        if other != name and other in ids:
            warn(
                f"{edges.origin} has {name!a} and {other!a}, which look alike and count as two "
                "vertices; if they are one, write them alike"
            )
            return
