"""Weigh several methods by their held-out scores, into probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsrc._checks import keyword, warn
from fastsrc._ensembles.defaults import blend_members
from fastsrc._ensembles.ensemble import Ensemble, FittedEnsemble
from fastsrc._ensembles.fitted_blend import STORED, FittedBlend
from fastsrc._ensembles.least_squares_weights import least_squares_blend
from fastsrc._ensembles.member_fits import MemberFits
from fastsrc._ensembles.members import Member
from fastsrc._ensembles.softmax_weights import softmax_blend
from fastsrc._runtime.memory import require_memory
from fastsrc._runtime.progress import Advance
from fastsrc._tasks.base import Columns, Targets, Task
from fastsrc._training.training import Training

_WORKING_TABLES = 6  # that fitting the weights takes, of the scores' size
_FEWEST_TO_CALIBRATE = 20


@dataclass(frozen=True, kw_only=True)
class Blend(Ensemble):
    """Give each class a probability: the softmax of a weighted sum of the candidates' scores.

    The weights are not negative, and are fitted by stratified cross-validation on the labels. In
    `loo`, each vertex is predicted by a blend that was fitted with its whole fold hidden.

    For numbers the blend is a least-squares mix of the candidates' leave-one-out predictions. For
    several labels it is the same, and a logistic curve then gives each label's probability.

    Parameters
    ----------
    candidates : sequence of dict, optional
        As for `Auto`. A blend of one candidate calibrates that method.
    metric : {"error", "balanced"}
        "balanced" gives the probabilities that would hold if the classes were equally common.

    Examples
    --------
    >>> import fastsrc
    >>> A, y = fastsrc.simulate.sbm(60, [[0.7, 0.05], [0.05, 0.7]], [0.5, 0.5], rng=0)
    >>> result = fastsrc.predict_vertices(A, dict(enumerate(y[:40])), "blend")
    >>> bool(result.probabilities[range(20), y[40:]].min() > 0.8)
    True
    """

    _name = "blend"
    _needs_classes = False
    _gives_probabilities = True
    _remedy = "a member hit its cap on steps, so leave it out of the candidates"

    def _check_task(self, task: Task) -> None:
        if not task.has_classes and self.metric != "error":
            raise ValueError(
                f"{keyword('metric', self.metric)} does not apply to {keyword('task', task.task)}; "
                "omit it"
            )
        for candidate in self.candidates or ():
            Member(candidate).method._check_task(task)

    def _defaults(self, data: Training) -> list[Member]:
        return blend_members(data)

    def _learn(self, fits: MemberFits, targets: Targets, advance: Advance) -> FittedBlend:
        if isinstance(targets, Columns):
            return least_squares_blend(fits, targets, advance)
        tables = 2 * len(fits.members) + _WORKING_TABLES
        validation = self._validation(targets, tables, fits.level)
        shape = len(validation.rows), int(np.count_nonzero(targets.sizes))
        what = (
            f"blending {len(fits.members)} members for {shape[0]:,} labels in {shape[1]:,} classes"
        )
        remedy = f"pass fewer candidates, or use {keyword('method', 'auto')}"
        require_memory(8 * tables * shape[0] * shape[1], what, remedy)
        return softmax_blend(fits, validation, self.metric == "balanced", advance)

    def _fit(self, data: Training) -> FittedEnsemble:
        sizes = data.targets.sizes[data.targets.sizes > 0]
        if len(sizes) > 1 and (usable := sizes[sizes > 1].sum()) < _FEWEST_TO_CALIBRATE:
            warn(
                f"only {usable} labels can be held out to check the blend, so its probabilities "
                f"are rough; give {_FEWEST_TO_CALIBRATE} or more, with at least two in each class"
            )
        return super()._fit(data)

    def _restored(
        self, members: list[Member], data: Training, state: dict[str, Any]
    ) -> FittedBlend:
        used = {
            number: members[number].fit_from(data, fit) for number, fit in state["fits"].items()
        }
        for fitted in used.values():
            fitted.may_round = data.targets.has_classes
        return FittedBlend(
            data, members, data.targets, used=used, **{k: state[k] for k in STORED if k in state}
        )

    def _about_folds(self, abouts: list[Any]) -> dict[str, Any]:
        absent = np.full(len(self.candidates or ()), np.nan)
        shares = [each["relations"] for each in abouts if each and each["relations"]]
        names = dict.fromkeys(name for each in shares for name in each)
        return {
            "weights": np.array([each["weights"] if each else absent for each in abouts]),
            "relations": {k: float(np.mean([each.get(k, 0) for each in shares])) for k in names}
            or None,
        }
