"""What a promise provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from fastsrc._checks import check_number, keyword
from fastsrc._methods.base import Fitted
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks.scores import Predictions
from fastsrc._training.requests import Request

Summary = tuple[list[str], dict[str, Any]]  # by a command: its lines, and its figures for JSON


class Answers(NamedTuple):
    """The predictions that a promise is to go with, and how they came about."""

    fitted: Fitted[Any]
    request: Request
    predictions: Predictions
    scheduler: Scheduler


class Promise(ABC):
    """Something that a caller may ask for beside the predictions."""

    keyword: ClassVar[str]
    fields: ClassVar[tuple[str, ...]]  # of a result, where they are None unless it was asked for
    flag: ClassVar[dict[str, Any]]  # argparse's settings
    # It is a rate of right answers, which may be kept by class, and fails if the labels are biased.
    is_rate: ClassVar[bool] = False

    @abstractmethod
    def is_asked(self, value: Any) -> bool:
        """Check the keyword's value."""

    @abstractmethod
    def keep(self, value: Any, answers: Answers) -> dict[str, Any]:
        """Its fields."""

    def keep_per_class(self, value: Any, answers: Answers) -> dict[str, Any]:
        """The same, where it must hold for each class."""
        return self.keep(value, answers)

    def check(self, fitted: Fitted[Any]) -> None:
        """Refuse, before the work, a model that cannot keep it."""
        return

    def prepare(self, fitted: Fitted[Any], scheduler: Scheduler) -> None:
        """Do now, into ``fitted.calibration``, the work that needs no query."""
        return

    def columns(self, result: Any) -> dict[str, NDArray[Any] | None]:
        """The last columns of a result's table."""
        return {name: getattr(result, name) for name in self.fields[:1]}

    def columns_beside_predictions(self, result: Any) -> dict[str, NDArray[Any] | None]:
        """Those that come earlier."""
        return {}

    def summary(self, result: Any) -> Summary:
        """What a command says of a result that has its fields."""
        return [], {}


def check_rate(name: str, value: Any, example: float, *, may_be_zero: bool = False) -> None:
    """Require a share between 0 and 1."""
    check_number(name, value, signed=True)
    if not (0 < value < 1 or (may_be_zero and value == 0)):
        raise ValueError(
            f"{keyword(name, value)} is no share between 0 and 1; pass one such as {example}"
        )
