"""The classes whose fields a saved model holds, by their names in the file.

These names, their fields and what each transformer learns are part of the format. A change to any
of them needs a new version, and a step in `read_model` that migrates the older files.
"""

from fastsrc._features import base, columns, graph, propagation, spectrum, words
from fastsrc._features.encoding import Encoder, Rule
from fastsrc._inputs.observations import Observations
from fastsrc._inputs.reading import Reading
from fastsrc._inputs.vertices import Ids
from fastsrc._methods.keywords import class_named
from fastsrc._methods.names import METHODS
from fastsrc._promises.calibration import HeldOut
from fastsrc._promises.typicality import Closeness, Concentration, Nearness, Reach
from fastsrc._solvers.kernel_machines.kernel_functions import Kernel

_CLASSES: list[type] = [
    *(Observations, Ids, Reading, Encoder, Rule, Kernel, HeldOut, Nearness, Reach, Closeness),
    Concentration,
    *(base.Table, base.UnitRows, columns.ColumnKinds, columns.Counts, columns.Measurements),
    *(columns.Scaler, columns.Standardised, columns.SideBySide, columns.LogDegree),
    *(graph.Edges, graph.Hubs, graph.NeighboursMean, graph.Walks),
    *(spectrum.Eigenvectors, spectrum.MainEigenvectors),
    *(propagation.Propagated, propagation.NeighboursMaximum),
    *(words.TfIdf, words.Projected, words.Topics),
]
RECORDS = {kind.__name__: kind for kind in _CLASSES} | {name: class_named(name) for name in METHODS}
