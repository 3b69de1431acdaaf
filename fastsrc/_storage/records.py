"""What the names in a saved model stand for in today's code.

The stored names never change. After a rename, write ``stored=today`` here. A new field or record,
or a change to what a transformer computes, needs a new format version.
"""

from fastsrc._features import base, columns, graph, propagation, relation_rows, spectrum, words
from fastsrc._features.encoding import Encoder, Rule
from fastsrc._inputs.observations import Observations, Relation
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._inputs.vertices import Ids
from fastsrc._methods.keywords import class_named
from fastsrc._methods.names import METHODS
from fastsrc._options import names_of
from fastsrc._promises.calibration import Calibration
from fastsrc._promises.measures import ArrivingLabels, Concentration, NearestAtoms
from fastsrc._promises.novelty import CalibratedMeasure
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel
from fastsrc._storage.values import Record

RECORDS = {
    "Observations": Record(
        Observations,
        "matrix ids columns attributes encoder has_attributes preparation kept_columns "
        "edge_options is_rescaled relations texts",
    ),
    "Relation": Record(Relation, "name matrix things"),
    "Ids": Record(Ids, "count names"),
    "Reading": Record(
        ReadingOptions, "kind direction weighted loops hubs hops feature_weight smooth relation"
    ),
    "Encoder": Record(Encoder, "names rules"),
    "Rule": Record(Rule, "kind note fill scale marks_gaps levels form"),
    "Kernel": Record(Kernel, "name gamma degree coef0 shift"),
    "HeldOut": Record(Calibration, "misfit certainty is_wrong predicted"),
    "Nearness": Record(CalibratedMeasure, "measure values"),
    "Reach": Record(ArrivingLabels, "spread"),
    "Closeness": Record(NearestAtoms, "rows"),
    "Concentration": Record(Concentration, ""),
    "Table": Record(base.Table, "weighted"),
    "UnitRows": Record(base.UnitRows, "source"),
    "ColumnKinds": Record(
        columns.ColumnKinds, "source", learnt="counts fullest measurements usual"
    ),
    "Counts": Record(columns.Counts, "source most", learnt="columns usual"),
    "Measurements": Record(columns.Measurements, "source", learnt="columns ranks scaler"),
    "Scaler": Record(columns.Scaler, "mean factor"),
    "Standardised": Record(columns.Standardised, "source like", learnt="scaler"),
    "SideBySide": Record(columns.SideBySide, "sources factors is_sparse"),
    "WithOnes": Record(columns.WithOnes, "source"),
    "LogDegree": Record(columns.LogDegree, "edges"),
    "Edges": Record(graph.Edges, "direction weighted loops relation"),
    "Things": Record(relation_rows.Things, "relation weighted"),
    "EqualSquares": Record(relation_rows.EqualSquares, "source", learnt="norm"),
    "LogTotals": Record(relation_rows.LogTotals, "source", learnt="unit"),
    "Hubs": Record(graph.Hubs, "edges damp"),
    "NeighboursMean": Record(graph.NeighboursMean, "edges"),
    "Walks": Record(graph.Walks, "source hops"),
    "Eigenvectors": Record(spectrum.Eigenvectors, "edges count", learnt="sent"),
    "MainEigenvectors": Record(spectrum.MainEigenvectors, "source"),
    "Propagated": Record(propagation.Propagated, "source step times"),
    "NeighboursMaximum": Record(propagation.NeighboursMaximum, "source edges"),
    "TfIdf": Record(words.TfIdf, "source", learnt="rarity"),
    "TextPart": Record(words.TextPart, "source is_text"),
    "Projected": Record(words.Projected, "table count", learnt="axes"),
    "Topics": Record(words.Topics, "table count", learnt="mean"),
}
# The names of the methods and of their options are public, and so never change either.
RECORDS |= {name: Record(kind := class_named(name), " ".join(names_of(kind))) for name in METHODS}
