"""What decides whether a default member suits the data. No label's value has a say."""

from functools import cached_property
from typing import Any

from fastsrc._ensembles.members import Candidate
from fastsrc._features.columns import ColumnKinds
from fastsrc._features.descriptions import column_kinds, has_every_column, kinds_beside_text
from fastsrc._features.graph import Edges, is_symmetric
from fastsrc._features.relations import adjacency
from fastsrc._inputs.matrices import as_sparse, density
from fastsrc._training.training import Training

# Wider tables get the members for words, and narrower ones those for columns. Between, a table
# gets both, so that one more column never swaps them.
_FEWEST_WORDS, _MOST_INDICATORS = 20, 300

_DENSE, _COMPLETE = 0.3, 0.9  # shares of all the possible edges
# A larger graph gets only the members whose cost for each vertex is small.
_LARGE = 50_000
# Spreading far is left out where the labels are many, and many are within two edges of a vertex.
_MANY_LABELS, _ENOUGH_NEAR = 3000, 20


class Conditions:
    """Each is an attribute, which an entry of a table of members may name."""

    always = True

    def __init__(self, data: Training, weighs_classes: bool, relation: Any = None) -> None:
        given, self.data, self.relation = data.observations, data, relation
        self.filled = density(
            adjacency(data.features, relation) if given.relations else given.matrix
        )
        self.things, self.whole = given.has_things(relation), relation is None
        # Walks among those that share things soon reach everyone, as long ones in a union do.
        self.walks_pay = not self.things
        self.long_walks_pay = self.walks_pay and not (self.whole and given.relations)
        self.attributes, self.relations = given.attributes is not None, bool(given.relations)
        self.classes, self.large = data.targets.has_classes, data.n_rows > _LARGE
        self.small, self.dense = not self.large, self.filled > _DENSE
        self.few_labels = len(data.atom_rows) < _MANY_LABELS
        # One edge reaches every vertex of a complete graph, and going far blurs the classes.
        self.incomplete = self.filled <= _COMPLETE
        # Attributes say much of what comparing the edges would.
        self.edges_pay = self.small or data.observations.attributes is None
        self.softmax, self.no_softmax = weighs_classes, not weighs_classes

    def hold(self, names: str) -> bool:
        """Whether all of these do."""
        return all(getattr(self, name) for name in names.split())

    @property
    def labels_are_far(self) -> bool:
        if self.few_labels:
            return True
        degree = self.data.features.rows(Edges(relation=self.relation)).nnz / self.data.n_rows  # type: ignore[union-attr]
        return degree**2 * len(self.data.atom_rows) / self.data.n_rows < _ENOUGH_NEAR

    @property
    def columns(self) -> bool:
        kinds = self.data.features.fitted(
            kinds_beside_text(self.data.reading, self.data.observations)
        )
        return len(kinds.measurements) > 0 or len(kinds.counts) <= _MOST_INDICATORS

    @property
    def dense_columns(self) -> bool:
        return self.columns or density(self.data.rows) > 0.1

    @property
    def words(self) -> bool:
        is_wide = len(self._kinds.counts) + len(self._kinds.measurements) > _FEWEST_WORDS
        is_costly = self.data.reading.is_graph and self.large
        return is_wide and not (is_costly and has_every_column(self._kinds))

    @cached_property
    def _kinds(self) -> ColumnKinds:
        return self.data.features.fitted(column_kinds(self.data.reading))


def readings(data: Training, relation: Any = None) -> list[Candidate]:
    """The readings that differ for this graph, or for one of its relations."""
    given, is_directed = data.observations, not is_symmetric(data.features, relation)
    read = given.relations if relation is None else [given.relation(relation)]
    weights = [each.matrix.data for each in read] or [as_sparse(given.matrix).data]
    is_weighted = any(len(each) and each.min() != each.max() for each in weights)
    directions: list[Candidate] = (
        [{"direction": "undirected"}, {"direction": "both"}] if is_directed else [{}]
    )
    weightings: list[Candidate] = [{}, {"weighted": False}] if is_weighted else [{}]
    named = {} if relation is None else {"relation": relation}
    return [direction | weighting | named for direction in directions for weighting in weightings]
