"""Checks of option values, and how the package warns and asks for an extra."""

import math
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from numbers import Integral, Real
from types import FrameType, ModuleType
from typing import Any

import numpy as np

_silent = ContextVar("silent", default=False)


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Require one of a few strings."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{keyword(name, value)} is unknown; use one of {listed(choices)}")


def check_flag(name: str, value: Any) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")


def check_count(name: str, value: Any, least: int = 1, otherwise: str = "") -> None:
    """Require a whole number of at least ``least``; ``otherwise`` names the other valid values."""
    whole = isinstance(value, (int, Integral)) and not isinstance(value, bool)
    if not whole or value < least:
        kind = ValueError if whole or isinstance(value, str) else TypeError
        raise kind(f"{name} must be a whole number of at least {least}{otherwise}, not {value!r}")


def check_number(name: str, value: Any, *, positive: bool = False, signed: bool = False) -> None:
    """Require a finite number, which is at least 0 unless ``positive`` or ``signed``."""
    bound = "" if signed else " above 0" if positive else " of at least 0"
    message = f"{name} must be a finite number{bound}, not {value!r}"
    if not isinstance(value, (int, float, Real)) or isinstance(value, bool):
        raise TypeError(message)
    number = float(value)
    if not math.isfinite(number) or (number < 0 and not signed) or (number == 0 and positive):
        raise ValueError(message)


check_positive = partial(check_number, positive=True)


def check_share(name: str, value: Any, *, positive: bool = False) -> None:
    """Require a number from 0 to 1."""
    check_number(name, value, positive=positive)
    if value > 1:
        bounds = "above 0 and at most 1" if positive else "from 0 to 1"
        raise ValueError(f"{name} must be {bounds}, not {value!r}")


def listed(values: Collection[Any], most: int = 30) -> str:
    """The first few values, for a message."""
    shown = [repr(v.item() if isinstance(v, np.generic) else v) for v in list(values)[:most]]
    return ", ".join(shown + ["…"] * (len(values) > most))


def keyword(name: str, *value: Any) -> str:
    """An option, perhaps with a value, as the caller would write it."""
    return spellings[-1](name, *value)


def _in_python(name: str, *value: Any) -> str:
    return f"{name}=" + "".join(
        f'"{each}"'
        if isinstance(each, str)
        else repr(each.item() if isinstance(each, np.generic) else each)
        for each in value
    )


spellings: list[Callable[..., str]] = [_in_python]  # the command line adds its own while it runs


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first line outside this package."""
    if _silent.get():
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("fastsrc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop this thread's warnings, for runs that the caller did not ask for by name."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


def is_instance(value: Any, module: str, class_name: str) -> bool:
    """``isinstance`` for an optional package, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def import_extra(module: str, package: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {package}; install it with: pip install {package}"
        ) from error
