"""Sort a call's keywords into the method's, the reading's and the run's."""

from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from fastsrc._checks import check_choice, keyword, listed
from fastsrc._features.base import Features
from fastsrc._inputs.frames import is_frame
from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._inputs.tables import Attributes
from fastsrc._methods.base import Method
from fastsrc._methods.names import METHODS
from fastsrc._options import names_of
from fastsrc._runtime.scheduler import Scheduler
from fastsrc._tasks import TASKS
from fastsrc._tasks.base import Task
from fastsrc._tasks.classes import Classes
from fastsrc._training.checking import checked_data
from fastsrc._training.training import Training

GENERAL = (
    *names_of(ReadingOptions),
    "features",
    "unlabeled",
    "task",
    *names_of(Scheduler),
    "vertices",
)


class Call(NamedTuple):
    """A call's checked keywords."""

    method: Method
    reading: ReadingOptions
    given: dict[str, Any]  # the reading options that the caller named
    unlabeled: Any
    scheduler: Scheduler
    vertices: Any
    features: Any
    task: Task

    def training(self, A: Any, y: Any, name: str = "A") -> Training:
        """The checked data of this call."""
        given, targets = checked_data(
            A, y, self.reading, self.unlabeled, name, self.features, self.task
        )
        targets.check_contrast()
        return Training(Features(given, self.scheduler.n_jobs), targets, self.reading, self.given)


def method_to_study(A: Any, keywords: dict[str, Any]) -> str:
    """The default of the calls that study a method: screening, where it serves."""
    is_table = keywords.get("kind") == "features" and (is_frame(A) or isinstance(A, Attributes))
    has_classes = TASKS.get(str(keywords.get("task")), Classes).has_classes
    return (
        "screen" if has_classes and not is_table and keywords.get("features") is None else "blend"
    )


def split_options(method: Any, keywords: dict[str, Any]) -> Call:
    """Check every keyword, before any work is done."""
    rest = dict(keywords)
    given, scheduler = take(rest, ReadingOptions), Scheduler(**take(rest, Scheduler))
    unlabeled, vertices = rest.pop("unlabeled", "auto"), rest.pop("vertices", None)
    features, task = rest.pop("features", None), rest.pop("task", "classes")
    check_choice("task", task, TASKS)
    chosen = build_method(method, rest, GENERAL)
    chosen._check_task(TASKS[task])
    check_client(chosen, scheduler)
    return Call(
        chosen,
        ReadingOptions(**given),
        given,
        unlabeled,
        scheduler,
        vertices,
        features,
        TASKS[task],
    )


def take(keywords: dict[str, Any], kind: type) -> dict[str, Any]:
    """Remove and return the keywords that are fields of a dataclass."""
    return {name: keywords.pop(name) for name in names_of(kind) if name in keywords}


def check_client(method: Method, scheduler: Scheduler) -> None:
    """Refuse a cluster that the method would not use."""
    if scheduler.client is not None and not method._uses_clusters:
        raise ValueError(f'method "{method._name}" runs on one machine; omit client')


def build_method(method: Any, options: dict[str, Any], general: tuple[str, ...] = ()) -> Method:
    """A method from its name and options; ``general`` are the call's other keywords."""
    is_instance = isinstance(method, Method)
    kind: Any = type(method) if is_instance else class_named(method)
    unknown = [name for name in options if name not in names_of(kind)]
    if not unknown and not (is_instance and options):
        return method if is_instance else kind(**options)
    valid = f"its options are {', '.join(names_of(kind))}, and the call's are {', '.join(general)}"
    if unknown:
        owners = (each for each in METHODS if set(unknown) <= set(names_of(class_named(each))))
        if kind._has_candidates and (owner := next(owners, None)):
            valid = f"to use it, pass {keyword('method', owner)}; {valid}"
        raise TypeError(f'method "{kind._name}" has no option {listed(unknown)}; {valid}')
    raise TypeError(f"pass {listed(options)} inside {kind.__name__}(), not beside it; {valid}")


def class_named(name: Any) -> Any:
    """The class of the method of this name."""
    if not isinstance(name, str):
        raise TypeError(
            f"method must be one of {listed(METHODS)} or an instance such as "
            f"Screen({keyword('s', 10)}), "
            f"not {name!r}"
        )
    check_choice("method", name, METHODS)
    return _imported(*METHODS[name])


@cache
def _imported(module: str, class_name: str) -> Any:
    return getattr(import_module(module), class_name)
