"""One id written in two ways."""

from itertools import filterfalse

import numpy as np

from fastsrc._checks import keyword
from fastsrc._files.edges import Edges
from fastsrc._inputs.texts import alike, as_whole_number, folded, tidied


def unify_ids(edges: Edges, exact_ids: bool | None) -> None:
    """Merge ids that no reader could tell apart, and 2.0 with 2 where all are whole numbers."""
    if exact_ids or not all(isinstance(each, str) for each in edges.ids):
        return
    others = list(filterfalse(str.isdecimal, edges.ids))
    if not others and "".join(edges.ids).isascii():  # digits have one spelling
        return
    wholes = [as_whole_number(each.strip()) for each in others]
    if all(each.removeprefix("-").isdecimal() for each in wholes):
        if wholes != others and len(others) < len(edges.ids):
            edges.notes.append("ids such as 2.0 read as 2")
            _rename(edges, dict(zip(others, wholes, strict=True)))
            return
    if not (twins := alike(edges.ids)):
        return
    fold, spelling = tidied if exact_ids is None else folded, dict[str, str]()
    for name in sorted(twins, key=len):
        spelling.setdefault(fold(name), name)
    if twins_left := alike(spelling.values()):
        raise ValueError(
            f"{edges.origin} has the ids {twins_left[0]!a} and {twins_left[1]!a}; pass "
            f"{keyword('exact_ids', False)} if they are one vertex, "
            f"or {keyword('exact_ids', True)} if they are two"
        )
    edges.notes.append(f"{len(twins) - len(spelling)} ids merged with others typed alike")
    _rename(edges, {name: spelling[fold(name)] for name in twins})


def _rename(edges: Edges, respelt: dict[str, str]) -> None:
    place: dict[str, int] = {}
    places = [place.setdefault(respelt.get(name, name), len(place)) for name in edges.ids]
    edges.rename(list(place), np.array(places))
