"""A short reason in words for each entry."""

from collections import Counter
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import check_flag
from fastsrc._constants import NO_EVIDENCE, Integers
from fastsrc._features.base import NewRows
from fastsrc._features.graph import Edges
from fastsrc._inputs.matrices import as_sparse
from fastsrc._methods.base import Fitted
from fastsrc._methods.effects import effects
from fastsrc._promises.base import Answers, Promise
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._training.requests import NewRequest, in_chunks
from fastsrc._training.training import Training

_VALUES_TRIED, _MOST_PARTS, _MOST_NAMED = 10, 3, 2
_LEAST_SHARE = 0.2  # of the largest effect


class ShortReasons(Promise):
    """The relations and the columns that count most for each entry's class."""

    keyword, fields = "reasons", ("reasons",)
    flag: ClassVar = {"action": "store_true", "help": "add a short reason to each row"}

    def is_asked(self, value: Any) -> bool:
        check_flag(self.keyword, value)
        return bool(value)

    def check(self, fitted: Fitted[Any]) -> None:
        fitted.data.targets.require_classes(self.keyword, "omit it")
        fitted.data.reading.require_rows(fitted.method.name)

    def keep(self, value: Any, answers: Answers) -> dict[str, Any]:
        fitted, request, predictions, scheduler = answers
        data, texts = fitted.data, list[str]()
        copies = 2 + len(data.observations.relations) + _VALUES_TRIED
        for chunk in in_chunks(data, len(request.rows), copies // 4) if len(request.rows) else ():
            new = request.part(chunk).as_new(data)
            texts += _reasons(
                fitted, new, predictions.predicted[chunk], scheduler.quiet().locally()
            )
        reasons = np.array(texts, object)
        if isinstance(request, NewRequest) and request.linked is not None:
            reasons[request.linked[0]] += "; and its links to other new vertices"
        reasons[predictions.scored.status == NO_EVIDENCE] = "no evidence, so a guess"
        return {"reasons": reasons}

    def columns(self, result: Any) -> dict[str, NDArray[Any] | None]:
        return {"reason": result.reasons}


def _reasons(
    fitted: Fitted[Any], new: NewRows, labels: Integers, scheduler: Scheduler
) -> list[str]:
    data, found = fitted.data, effects(fitted, new, labels, _VALUES_TRIED, scheduler)
    parts: list[list[tuple[float, str]]] = [[] for _ in labels]
    for name, falls in found.of_relations.items():
        edges = as_sparse(data.features.transform(Edges("undirected", relation=name), new))
        for query in np.flatnonzero(falls > 0).tolist():
            own = slice(*edges.indptr[query : query + 2])
            text = _neighbours(
                data, edges.indices[own][np.argsort(-abs(edges.data[own]), kind="stable")]
            )
            parts[query].append((falls[query], text if name is None else f"by {name}, {text}"))
    for query, column, direction, fall in found.of_values:
        name = column if isinstance(column, str) else f"column {column}"
        parts[query].append((fall, f"{name} is {direction}" if direction else name))
    return [_joined(sorted(each, reverse=True)[:_MOST_PARTS]) for each in parts]


def _joined(parts: list[tuple[float, str]]) -> str:
    texts = [text for fall, text in parts if fall > max(_LEAST_SHARE * parts[0][0], 0)]
    return "; ".join(texts) or "nothing unusual speaks for it"


def _neighbours(data: Training, rows: Integers) -> str:
    """What the labelled ones among them are, with the first few of their commonest class."""
    labels = data.targets.numbers[rows := rows[data.targets.is_known[rows]]]
    if not len(rows):
        return "no neighbour is labelled, but its place in the graph speaks for it"
    label, count = Counter(labels.tolist()).most_common(1)[0]
    named = ", ".join(map(str, data.observations.ids.of(rows[labels == label][:_MOST_NAMED])))
    verb = "is" if count == 1 else "are"
    return (
        f"{count} of {len(rows)} labelled neighbours {verb} {data.targets.names[label]} ({named})"
    )
