"""The promises. Each is one class, which owns its keyword, its fields and its columns."""

from typing import Any

from fastsrc._promises.base import Promise
from fastsrc._promises.confidence import Confidence
from fastsrc._promises.max_error import MaxError
from fastsrc._promises.novelty import Novelty

PROMISES: list[Promise] = [MaxError(), Confidence(), Novelty()]

Asked = list[tuple[Promise, Any]]


def take_promises(keywords: dict[str, Any]) -> Asked:
    """Remove the promises' keywords, and return those that ask for something, checked."""
    given = [(each, keywords.pop(each.keyword)) for each in PROMISES if each.keyword in keywords]
    return [(promise, value) for promise, value in given if promise.is_asked(value)]
