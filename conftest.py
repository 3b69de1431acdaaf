"""Settings for the tests, the docstrings' examples and the manual's."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"
collect_ignore = ["benchmarks/gcn.py"]  # it needs PyTorch


def pytest_collection_modifyitems(items):
    """The longest test starts first. A long one next in line could not move to an idle worker."""
    items.sort(key=lambda item: "bounds_checks" not in item.nodeid)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    """Examples write files, and draw figures."""
    monkeypatch.chdir(tmp_path)
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
