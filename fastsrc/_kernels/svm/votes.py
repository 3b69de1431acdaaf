"""Count the votes of every two classes for a block of queries, without storing their decisions."""

from typing import NamedTuple

import numpy as np

from fastsrc._constants import SCORE, Integers, Matrix, Vector
from fastsrc._jit.decorators import entry_point, kernel
from fastsrc._kernels.support.buffers import fill


class PairMachines(NamedTuple):
    """A machine for every two classes a < b, whose decision is positive for a."""

    weights: Matrix  # atoms × classes: β in the machine against that class
    offsets: Matrix  # at [a, b]
    classes: Integers  # those that have atoms
    support: Integers  # the atoms that have any weight
    by_class: Integers  # places in ``support``; class a's are from ``starts[a]`` on
    starts: Integers


@entry_point
def count_votes(
    pairs: PairMachines,
    values: Matrix,
    own: Integers,
    refitted: Matrix,
    votes: Matrix,
    sums: Matrix,
) -> None:
    """Add to each class's ``votes`` and ``sums`` of decisions, with a column for each query.

    ``values`` is the kernel of the support with the queries. A query q that is held out of the
    class ``own[q]`` has ``refitted[q, b]`` as that class's decision with b, or NaN for none.
    Both are empty for queries that are not held out.
    """
    decisions = np.empty(values.shape[1], np.float64)
    for i in range(len(pairs.classes)):
        for j in range(i + 1, len(pairs.classes)):
            a, b = pairs.classes[i], pairs.classes[j]
            fill(decisions, pairs.offsets[a, b])
            _add_terms(decisions, pairs, values, a, b)
            _add_terms(decisions, pairs, values, b, a)
            for q in range(len(own)):
                if own[q] == a or own[q] == b:
                    decisions[q] = refitted[q, a + b - own[q]]
            _vote(decisions, votes[a], votes[b], sums[a], sums[b])


@kernel
def _add_terms(
    decisions: Vector, pairs: PairMachines, values: Matrix, side: int, other: int
) -> None:
    for place in pairs.by_class[pairs.starts[side] : pairs.starts[side + 1]]:
        weight, row = pairs.weights[pairs.support[place], other], values[place]
        if weight != 0.0:
            for q in range(len(decisions)):
                decisions[q] += weight * row[q]


@kernel
def _vote(decisions: Vector, wins: Vector, losses: Vector, pro: Vector, contra: Vector) -> None:
    for q in range(len(decisions)):
        wins[q] += decisions[q] >= -SCORE  # so that rounding does not decide an exact draw
        losses[q] += decisions[q] < -SCORE
    for q in range(len(decisions)):
        decision = 0.0 if np.isnan(decisions[q]) else decisions[q]
        pro[q] += decision
        contra[q] -= decision
