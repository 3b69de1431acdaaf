"""Read only the few atoms that can matter of a column that very many have.

The atoms whose entries in such *common* columns are proportional form a *group*. Of those that
share nothing else with a vector, the one with the larger entry is the more correlated with it, and
of equals the lowest index goes first. A common column is sorted by group and then in that order,
so that a group's first few atoms stand for the rest.
"""

from fastsrc._constants import NEAR_TIE, Vector
from fastsrc._jit.decorators import kernel, step_kernel
from fastsrc._kernels.dictionary.types import Atoms, Pair, Workspace
from fastsrc._kernels.support.buffers import as_int

GROUP, TIED, CLASS = range(3)  # the columns of ``Atoms.runs``


@step_kernel
def has_common(atoms: Atoms) -> bool:
    """Whether any column is common."""
    return len(atoms.runs) > 0


@step_kernel
def is_common(atoms: Atoms, c: int) -> bool:
    """Whether this one is."""
    starts = atoms.columns.starts
    return has_common(atoms) and starts[c] < starts[c + 1] and atoms.runs[starts[c], GROUP] > 0


@step_kernel
def common_end(atoms: Atoms, j: int) -> int:
    """Where the entries of row j in common columns end. They come first."""
    p = as_int(atoms.rows.starts[j])
    while p < atoms.rows.starts[j + 1] and is_common(atoms, as_int(atoms.rows.indices[p])):
        p += 1
    return p


@step_kernel
def common_product(atoms: Atoms, j: int, vector: Vector) -> float:
    """The product of those entries with a vector."""
    product = 0.0
    for p in range(atoms.rows.starts[j], common_end(atoms, j)):
        product += atoms.rows.values[p] * vector[atoms.rows.indices[p]]
    return product


@step_kernel
def list_atom(j: int, work: Workspace, count: int) -> int:
    """Mark an atom as seen, and list it after the first ``count`` if it was not."""
    work.found[count] = j
    count += not work.seen[j]
    work.seen[j] = True
    return count


@step_kernel
def list_rescaled(atoms: Atoms, held_out: Pair, work: Workspace, count: int) -> int:
    """List the atoms that holding out has moved from their places in the groups."""
    for c in range(held_out[0], held_out[1]):
        for p in range(atoms.columns.starts[c], atoms.columns.starts[c + 1]):
            count = list_atom(as_int(atoms.columns.indices[p]), work, count)
    return count


@kernel
def list_foremost(atoms: Atoms, c: int, s: int, work: Workspace, count: int) -> int:
    """List the first s + 1 atoms not yet seen of each of a column's groups, and any near ties."""
    columns, p = atoms.columns, as_int(atoms.columns.starts[c])
    while p < columns.starts[c + 1]:
        end, first, least = p + as_int(atoms.runs[p, GROUP]), count, 0.0
        while p < end:
            entry = abs(columns.values[p]) * atoms.scale[columns.indices[p]]
            if entry < least:
                break
            count = _list_tied(atoms, p, s, work, count)
            if least == 0.0 and count - first > s:
                least = entry * (1.0 - NEAR_TIE)
            p += as_int(atoms.runs[p, TIED])
        p = end
    return count


@step_kernel
def _list_tied(atoms: Atoms, p: int, s: int, work: Workspace, count: int) -> int:
    """The first s + 1 from entry p on; and if they are of one class, one of another."""
    end, first, label, is_mixed = p + as_int(atoms.runs[p, TIED]), count, 0, False
    while p < end and not (is_mixed and count - first > s):
        j = as_int(atoms.columns.indices[p])
        if count - first > s and atoms.labels[j] == label:
            p += as_int(atoms.runs[p, CLASS])
            continue
        if not work.seen[j] and work.scale[j] > 0.0:
            is_mixed |= count > first and atoms.labels[j] != label
            label, count = atoms.labels[j], list_atom(j, work, count)
        p += 1
    return count
