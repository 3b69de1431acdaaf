"""What a fit would take, estimated from the data's size before any of it is done."""

from typing import NamedTuple

import numpy as np

from fastsrc._features.adjacency import walk_reach
from fastsrc._features.base import Table
from fastsrc._features.descriptions import relations_read
from fastsrc._features.graph import Edges
from fastsrc._inputs.matrices import as_sparse, density
from fastsrc._training.training import Training

MOST_ENTRIES = 2e7  # of the features of one default member


class Cost(NamedTuple):
    """An estimate, or a budget."""

    kernel_rows: float = 0  # of a dense square matrix
    entries: float = 0  # of the features that must be made
    products: float = 0  # to compare rows that hold edges alone, or attributes alone
    mixed_products: float = 0  # to compare rows that hold both
    tree_cells: float = 0  # rows × columns × trees in a round

    def fits(self, budget: "Cost") -> bool:
        return all(needed <= most for needed, most in zip(self, budget, strict=True))


def cost_of_comparing_rows(data: Training) -> Cost:
    """The cost of comparing each row with all the atoms that share a column with it."""
    reading, n, t, cost = data.reading, data.n_rows, len(data.atom_rows), Cost()
    has_attributes = data.observations.attributes is not None and reading.feature_weight > 0
    if has_attributes or reading.is_table:
        table = data.features.rows(Table())
        filled = min(density(table) * (1 + 5 * reading.smooth), 1)
        products = n * t * filled * (filled * table.shape[1] + 20)
        # Without edges the rows go through BLAS, which is some twenty times faster.
        cost = Cost(mixed_products=products) if data.reads_edges else Cost(products=products / 20)
    if not reading.is_graph:
        return cost
    of_vertices, of_things = relations_read(reading, data.observations)
    graphs = [
        as_sparse(data.features.rows(Edges("undirected", True, "add", each)))
        for each in of_vertices
    ]
    if reading.hops > 1:
        return cost._replace(entries=sum(walk_reach(each, reading.hops).sum() for each in graphs))
    sizes = [np.diff(each.indptr) for each in graphs]
    sizes += [np.bincount(data.observations.relation(each).matrix.indices) for each in of_things]
    return cost._replace(products=max(cost.products, (np.concatenate(sizes) ** 2.0).sum() * t / n))
