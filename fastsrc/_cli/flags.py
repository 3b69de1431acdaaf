"""The flags that the methods and the reading declare as their options."""

from dataclasses import fields
from typing import Any

from fastsrc._inputs.reading_options import ReadingOptions
from fastsrc._methods.keywords import class_named
from fastsrc._methods.names import METHODS

Flags = dict[str, dict[str, Any]]  # argparse's settings, by option


def number_or_word(text: str) -> Any:
    if text.lower() == "none":
        return None
    return text if text.isalpha() else int(text) if text.lstrip("-").isdecimal() else float(text)


number_or_word.__name__ = "number"  # argparse names the type in its error


def reading_flags() -> Flags:
    """How the graph is read, and how the call runs."""
    return _declared({"": ReadingOptions}) | {
        "unlabeled": {
            "metavar": "LABEL",
            "action": "append",
            "help": "a label that means none, such as NA; or ''",
        },
        "n_jobs": {"type": int, "help": "threads (default: every core)"},
    }


def method_flags() -> Flags:
    """One flag for all the methods' options of one name."""
    return _declared({name: class_named(name) for name in METHODS})


def _declared(owners: dict[str, Any]) -> Flags:
    flags: Flags = {}
    meanings: dict[str, dict[str, list[str]]] = {}
    for owner, kind in owners.items():
        for field in (each for each in fields(kind) if each.metadata):
            flag, choices = flags.setdefault(field.name, {}), field.metadata["choices"]
            if field.type is bool:
                flag["action"] = "store_true"
            elif choices:
                flag["choices"] = list(dict.fromkeys([*flag.get("choices", ()), *choices]))
            else:
                is_plain = field.type in (int, float) and flag.get("type") in (None, field.type)
                flag["type"] = field.type if is_plain else number_or_word
            users = meanings.setdefault(field.name, {})
            users.setdefault(field.metadata["help"], []).append(owner)
            helps = (f"{', '.join(names)}: {text}".lstrip(": ") for text, names in users.items())
            flag["help"] = "; ".join(helps)
    return flags
