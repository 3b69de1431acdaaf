"""Every command of the tutorial runs, and prints what the page shows."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from fastsrc.cli import _main
from tests.helpers import ROOT


@pytest.mark.slow
def test_the_tutorials_commands(capsys):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    names = {}
    for example in doctest.DocTestParser().get_examples(page.split("\n## The same")[0]):
        exec(example.source, names)
    sessions = re.findall(r"```console\n\$ fastsrc (.*?)\n(.*?)```", page, re.DOTALL)
    assert len(sessions) == page.count("$ fastsrc") > 0
    for command, shown in sessions:
        assert _main(shlex.split(command)) == 0
        printed, flags = capsys.readouterr().out, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, printed, flags), printed
        assert all(Path(name).exists() for name in re.findall(r"\w+\.(?:csv|png|fastsrc)", command))
