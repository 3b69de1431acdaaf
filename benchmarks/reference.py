"""Write docs/reference.md from the docstrings and the flags: ``python -m benchmarks.reference``.

With ``--check`` it changes nothing, and fails if the page is out of date.
"""

import argparse
import inspect
import re
import sys
import textwrap

import fastsrc
from benchmarks.documents import DOCS
from fastsrc._cli.arguments import parser

MODULES = "io", "estimators", "plot", "simulate", "backend"
HEAD = """# Reference

Every public name, argument and flag. `python -m benchmarks.reference` makes this page from the
docstrings, each of which also has an example: try `help(fastsrc.loo)`.
"""


def signature(item):
    """The parameters and their defaults, without types."""
    given = inspect.signature(item).parameters.values()
    kept = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return str(inspect.Signature(kept))


def prose(item):
    """A NumPy-style docstring as Markdown, without its examples."""
    summary, *rest = re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(item.__doc__))
    parts = [summary]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title != "Examples":
            parts.append(f"{title}:\n\n" + "\n".join(map(bullet, re.split(r"\n(?=\S)", body))))
    return "\n\n".join(parts).replace("``", "`")


def bullet(entry):
    head, _, text = entry.partition("\n")
    name, _, kind = head.partition(" : ")
    line = f"- `{name}`" + f" ({kind})" * bool(kind) + f": {' '.join(text.split())}" * bool(text)
    return textwrap.fill(line, 110, subsequent_indent="  ", break_on_hyphens=False)


def sections(name, item):
    """A function, or a class and its own methods."""
    is_returned = inspect.isclass(item) and "Parameters\n" not in item.__doc__
    yield f"### `{name}{'' if is_returned else signature(item)}`\n\n{prose(item)}\n"
    for member in sorted(dir(item)) if inspect.isclass(item) else ():
        value = inspect.getattr_static(item, member)
        function = value.fget if isinstance(value, property) else value
        is_own = inspect.isfunction(function) and function.__module__.startswith("fastsrc")
        if is_own and member[0] != "_" and function.__doc__ and not member.startswith("set_"):
            call = "" if isinstance(value, property) else signature(function)
            yield f"#### `{item.__name__}.{member}{call}`\n\n{prose(function)}\n"


def flags():
    """Each flag once, with the commands that take it."""
    commands = next(
        a for a in parser()._actions if isinstance(a, argparse._SubParsersAction)
    ).choices
    users = {}
    for command, own in commands.items():
        for action in own._actions[1:]:
            names = ", ".join(f"`{each}`" for each in action.option_strings or [action.metavar])
            choices = f"one of {', '.join(action.choices)}" if action.choices else ""
            text = "; ".join(filter(None, [(action.help or "").replace("%%", "%"), choices]))
            users.setdefault((names, text), []).append(command)
    yield "## Commands\n\n`fastsrc --version` prints the version, and every command has `--help`.\n"
    yield "\n".join(f"- `fastsrc {name}`: {own.description}" for name, own in commands.items())
    yield "\n| argument | commands | meaning |\n| --- | --- | --- |"
    yield from (
        f"| {names} | {', '.join(used)} | {text} |" for (names, text), used in users.items()
    )


def page():
    parts = [HEAD]
    for module in (fastsrc, *(getattr(fastsrc, name) for name in MODULES)):
        parts.append(f"## `{module.__name__}`\n")
        items = {name: getattr(module, name) for name in module.__all__}
        for name in sorted(items, key=lambda name: (inspect.isclass(items[name]), name)):
            parts += [] if inspect.ismodule(items[name]) else sections(name, items[name])
    return "\n".join([*parts, *flags(), ""])


if __name__ == "__main__":
    path = DOCS / "reference.md"
    if "--check" not in sys.argv:
        path.write_text(page(), "utf-8")
    elif path.read_text("utf-8") != page():
        sys.exit(f"{path} is out of date; run python -m benchmarks.reference")
