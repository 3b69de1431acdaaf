"""Why one vertex got its label."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsrc._constants import STATUS_NAMES
from fastsrc._display.tables import Tabular, describe, text_table
from fastsrc._inputs.matrices import as_dense, as_sparse, unit_rows
from fastsrc._methods.base import Fitted, Method, decide
from fastsrc._methods.effects import effects
from fastsrc._methods.keywords import method_to_study, split_options
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._training.requests import Request, held_out
from fastsrc._training.training import Training

_SHOWN, _VALUES_TRIED = 10, 50


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Explanation(Tabular):
    """One vertex's prediction, and the atoms behind it, largest coefficient first.

    Attributes
    ----------
    vertex, predicted, status, classes, scores, method
        As in `Result`, for this vertex alone.
    truth
        The label that was held out, or None.
    atoms, labels : ndarray
        The ids and the labels of the atoms that count.
    cosines, coef : ndarray
        Their cosines with the vertex, and how much each counts. For a sparse method that is its
        coefficient at unit norm; for the SVM, its terms in the predicted class's decisions; for
        a blend, the mean of its members', by their support; otherwise the weight of its label.
    chosen : dict or None
        From "auto": the candidate that it used.
    members : list of dict or None
        From "blend": each member's ``candidate``, ``weight``, and ``support``, which is what it
        adds to the predicted class's log-odds. The largest comes first.
    base_rate : float or None
        From "blend": the log-odds where every member gives its mean scores. With the supports it
        adds up to log(p / (1 − p)), for the predicted class's probability p.
    relations, columns : dict or None
        How far those log-odds fall without each relation's edges, and if each of the vertex's 50
        most unusual values were the usual one; the largest first. For a method without
        probabilities it is the class's lead over the next that falls. They need not add up.
    preparation : dict or None
        As in `Result`.

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> why = fastsrc.explain(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"), 0)
    >>> why.atoms.tolist(), why.cosines.round(3).tolist()
    ([1, 2], [0.707, 0.707])
    """

    vertex: Any
    predicted: Any
    truth: Any
    status: str
    classes: NDArray[Any]
    scores: NDArray[np.float64]
    method: Method
    atoms: NDArray[Any]
    labels: NDArray[Any]
    cosines: NDArray[np.float64]
    coef: NDArray[np.float64]
    chosen: dict[str, Any] | None = None
    members: list[dict[str, Any]] | None = None
    preparation: dict[Any, str] | None = None
    base_rate: float | None = None
    relations: dict[Any, float] | None = None
    columns: dict[Any, float] | None = None

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {"atom": self.atoms, "label": self.labels, "cosine": self.cosines, "coef": self.coef}

    def __repr__(self) -> str:
        truth = "" if self.truth is None else f", labelled {self.truth!r}"
        best = np.argsort(-self.scores, kind="stable")[:5]
        columns = self.atoms, self.labels, self.cosines, self.coef
        rows = [
            (a, k, f"{c:.3f}", f"{b:.3f}")
            for a, k, c, b in zip(*(v[:_SHOWN] for v in columns), strict=True)
        ]
        members = [
            (describe(each["candidate"]), f"{each['weight']:.3f}", f"{each['support']:.3f}")
            for each in (self.members or [])[:_SHOWN]
        ]
        if self.base_rate is not None:
            if rest := [each["support"] for each in (self.members or [])[_SHOWN:]]:
                members.append((f"{len(rest)} more", "", f"{sum(rest):.3f}"))
            members.append(("base rate", "", f"{self.base_rate:.3f}"))
        tables = [
            text_table((what, "counts"), [(k, f"{v:.3f}") for k, v in found.items()][:_SHOWN])
            for what, found in (("relation", self.relations), ("column", self.columns))
            if found
        ]
        lines = [
            f"Vertex {self.vertex!r}: predicted {self.predicted!r} ({self.status}){truth}",
            "Scores: " + ", ".join(f"{self.classes[k]} {self.scores[k]:.3f}" for k in best),
            *([f"Candidate: {describe(self.chosen)}"] if self.chosen is not None else []),
            *tables,
            *([text_table(("member", "weight", "support"), members)] if members else []),
            text_table(("atom", "label", "cosine", "coef"), rows)
            if rows
            else "No atom resembles it.",
        ]
        hidden = len(self.atoms) - _SHOWN
        return "\n".join(lines + [f"… and {hidden} more atoms"] * (hidden > 0))


def explain(
    A: Any, y: Any, vertex: Any, method: str | Method | None = None, **options: Any
) -> Explanation:
    """Show the labelled vertices that count most for one vertex; a labelled one is held out.

    Parameters
    ----------
    A, y, method, **options
        As for `loo`.
    vertex : id

    Returns
    -------
    Explanation

    Examples
    --------
    >>> import numpy as np, fastsrc
    >>> fastsrc.explain(np.kron(np.eye(2), 1 - np.eye(3)), list("aaabbb"), 0)
    Vertex 0: predicted 'a' (ok), labelled 'a'
    Scores: a 1.000, b 0.000
    atom  label  cosine   coef
    1         a   0.707  0.707
    2         a   0.707  0.707
    """
    call = split_options(method_to_study(A, options) if method is None else method, options)
    call.task.require_classes("explain", "use loo or compare")
    if call.vertices is not None:
        raise TypeError("explain takes one vertex; omit vertices")
    return explanation(call.method._fit(call.training(A, y)), vertex, call.scheduler)


def explanation(whole: Fitted[Any], vertex: Any, scheduler: Scheduler) -> Explanation:
    """That of one of a fit's own rows."""
    ids, names = whole.data.observations.ids, whole.data.targets.names.tolist()
    request, scheduler = Request(ids.rows([vertex], "vertex")), scheduler.quiet()
    own = whole.data.targets.numbers[row := request.rows[0]]
    fitted = whole if own < 0 else whole.without(held_out(whole.data, [vertex]).rows[0], scheduler)
    data = fitted.data
    predictions, coef, about = fitted.reasons(request, scheduler)
    if own >= 0 and not whole.method._has_candidates:
        # The SVM's own leave-one-out agrees with a new fit only to its tolerance.
        asked = held_out(whole.data, [vertex])
        predictions = decide(whole.data, asked, whole.score_with_status(asked, scheduler))
    used = np.flatnonzero(coef)
    order = used[np.argsort(-abs(coef[used]).round(12), kind="stable")]
    rows = data.atom_rows[order]
    return Explanation(
        vertex=ids.of(request.rows).tolist()[0],
        predicted=names[predictions.predicted[0]],
        truth=names[own] if own >= 0 else None,
        status=STATUS_NAMES[predictions.scored.status[0]],
        classes=data.targets.names,
        scores=predictions.scored.scores[0],
        method=fitted.method,
        atoms=ids.of(rows),
        labels=data.targets.names[data.targets.numbers[rows]],
        cosines=_cosines(data, row, rows),
        coef=coef[order],
        preparation=copy(data.observations.preparation),
        **about,
        **_effects(fitted, request, predictions.predicted, scheduler.locally()),
    )


def _effects(
    fitted: Fitted[Any], request: Request, labels: NDArray[Any], scheduler: Scheduler
) -> dict[str, Any]:
    given = fitted.data.observations
    has_columns = fitted.data.reading.is_table or given.attributes is not None
    if not (has_columns or given.relations):
        return {}
    found = effects(fitted, request.as_new(fitted.data), labels, _VALUES_TRIED, scheduler)
    relations = [("edges" if k is None else k, float(v[0])) for k, v in found.of_relations.items()]
    columns = [(each.column, each.fall) for each in found.of_values]
    return {
        "relations": dict(sorted(relations, key=lambda each: -each[1])) or None,
        "columns": dict(sorted(columns, key=lambda each: -each[1])) if has_columns else None,
    }


def _cosines(data: Training, row: int, others: NDArray[np.int64]) -> NDArray[np.float64]:
    if data.reading.is_kernel:
        norms = np.sqrt(abs(data.rows.diagonal()))
        lengths = norms[row] * norms[others]
        return as_dense(data.rows[[row]])[0, others] / np.where(lengths > 0, lengths, np.inf)
    kept = np.ones(data.features.on_demand(data.description).shape[1], bool)
    kept[[row + offset for offset in data.own_offsets]] = False
    rows = Request(np.append(row, others)).queries(data, data.description)
    unit = unit_rows(as_sparse(rows[:, kept]))[0]
    return as_dense(unit[1:] @ unit[[0]].T).ravel()
