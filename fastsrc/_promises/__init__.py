"""The promises. Each is one class, which owns its keyword, its fields and its columns."""

from typing import Any

from fastsrc._checks import check_flag, keyword
from fastsrc._promises.base import Promise
from fastsrc._promises.confidence import Confidence
from fastsrc._promises.max_error import MaxError
from fastsrc._promises.novelty import Novelty
from fastsrc._promises.reasons import ShortReasons

PROMISES: list[Promise] = [MaxError(), Confidence(), Novelty(), ShortReasons()]

Asked = list[tuple[Promise, Any]]


def take_promises(keywords: dict[str, Any]) -> tuple[Asked, bool]:
    """Remove the promises' keywords. Return those that ask for something, and ``per_class``."""
    given = [(each, keywords.pop(each.keyword)) for each in PROMISES if each.keyword in keywords]
    asked = [(promise, value) for promise, value in given if promise.is_asked(value)]
    check_flag("per_class", per_class := keywords.pop("per_class", False))
    if per_class and not any(promise.is_rate for promise, _ in asked):
        raise ValueError(
            f"{keyword('per_class', True)} applies to {keyword('confidence')} and "
            f"{keyword('max_error')}; pass one of those, or omit it"
        )
    return asked, bool(per_class)
