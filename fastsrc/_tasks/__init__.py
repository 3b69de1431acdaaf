"""The tasks. Each is one class, which owns all that differs between them."""

from fastsrc._tasks.base import Task
from fastsrc._tasks.classes import Classes
from fastsrc._tasks.multilabel import Multilabel
from fastsrc._tasks.numeric import Numeric

TASKS: dict[str, Task] = {each.task: each for each in (Classes, Multilabel, Numeric)}
