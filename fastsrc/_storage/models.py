"""What a saved model holds: the data, the options, and all that was estimated from them."""

from pathlib import Path
from typing import Any, NamedTuple

from fastsrc._checks import silenced
from fastsrc._features.base import Features, Transformer
from fastsrc._inputs.matrices import checked_matrix
from fastsrc._inputs.observations import Observations
from fastsrc._methods.base import Fitted, Method
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._storage.archive import open_archive, write_archive
from fastsrc._storage.migrations import to_version_3
from fastsrc._storage.records import RECORDS
from fastsrc._storage.values import Packer, Unpacker, attribute_names
from fastsrc._tasks import TASKS
from fastsrc._training.training import Training


class Stored(NamedTuple):
    """A fitted method, and what fitting it to other labels needs."""

    fitted: Fitted[Any]
    asked: Method
    unlabeled: Any


def write_model(path: Path, stored: Stored, scheduler: Scheduler) -> None:
    """Write the current version of the format."""
    fitted, data, pack = stored.fitted, stored.fitted.data, Packer(RECORDS)
    parts = {
        "observations": data.observations,
        "task": data.targets.task,
        "targets": data.targets.state(),
        "reading": data.reading,
        "given": data.given,
        "unlabeled": stored.unlabeled,
        "asked": stored.asked,
        "method": fitted.method,
        "fit": fitted.state(scheduler),
        "calibration": fitted.calibration,
    }
    document, learnt = {name: pack(part) for name, part in parts.items()}, dict[Any, Any]()
    for each in pack.met:
        learnt |= data.features.learnt_by(each) if isinstance(each, Transformer) else {}
    learnt = {
        each: {stored: found[name] for stored, name in _learnt_names(each).items()}
        for each, found in learnt.items()
    }
    write_archive(path, document | {"learnt": pack(learnt)}, pack.arrays)


def read_model(path: Path) -> Stored:
    """Read any version of the format so far."""
    with open_archive(path) as (document, arrays), silenced():
        unpack = Unpacker(RECORDS, arrays)
        parts = {name: unpack(part) for name, part in document.items()}
        if parts["version"] < 3:
            to_version_3(parts)
        features = Features(parts["observations"], Scheduler().n_jobs)
        for each, found in parts["learnt"].items():
            features.learnt[each] = {name: found[k] for k, name in _learnt_names(each).items()}
        targets = TASKS[parts["task"]](*parts["targets"].values())
        data = Training(features, targets, parts["reading"], parts["given"])
        _check_sizes(data)
        fitted = parts["method"]._fit(data)
        fitted.restore(parts["fit"])
        fitted.calibration = parts["calibration"]
        return Stored(fitted, parts["asked"], parts["unlabeled"])


def _learnt_names(transformer: Transformer) -> dict[str, str]:
    record = next(each for each in RECORDS.values() if each.kind is type(transformer))
    return attribute_names(record.learnt)


def _check_sizes(data: Training) -> None:
    """The kernels trust these."""
    given: Observations = data.observations
    data.reading.check_shape(checked_matrix(given.matrix, "the matrix"), "the matrix")
    tables = given.matrix, given.attributes, given.ids.names, data.targets.is_known
    for each in given.relations:
        if each.matrix.shape != (given.ids.count, (each.things or given.ids).count):
            raise ValueError("a relation does not fit its ids")
    if any(each is not None and each.shape[0] != given.ids.count for each in tables):
        raise ValueError("its tables differ in length")
    if data.targets.labels.max() >= data.targets.count:
        raise ValueError("a label is of no class")
