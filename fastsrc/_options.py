"""An option is a dataclass field that declares its default, its meaning and its valid values."""

from collections.abc import Callable, Collection
from dataclasses import field, fields
from functools import cache, partial
from typing import Any

from fastsrc._checks import check_choice

Check = Callable[[str, Any], None]


def option(
    default: Any, meaning: str, check: Check | None = None, choices: Collection[str] | None = None
) -> Any:
    """Declare an option. The command line gives it a flag, with ``meaning`` as the help."""
    if check is None and choices is not None:
        check = partial(check_choice, choices=choices)
    return field(default=default, metadata={"help": meaning, "check": check, "choices": choices})


class Options:
    """A dataclass that checks its options when it is made."""

    def __post_init__(self) -> None:
        kind: Any = type(self)
        for name, default, check in _checks_of(kind):
            if (value := getattr(self, name)) is not default:
                check(name, value)


@cache
def _checks_of(kind: Any) -> list[tuple[str, Any, Check]]:
    checked = (each for each in fields(kind) if each.metadata.get("check"))
    return [(each.name, each.default, each.metadata["check"]) for each in checked]


@cache
def names_of(kind: Any) -> tuple[str, ...]:
    """The field names of a dataclass."""
    return tuple(each.name for each in fields(kind))


def numeric_options(kind: Any) -> list[str]:
    """The options that take a number."""
    types = {each.name: getattr(each.type, "__args__", [each.type]) for each in fields(kind)}
    return [name for name, allowed in types.items() if {int, float} & set(allowed)]
