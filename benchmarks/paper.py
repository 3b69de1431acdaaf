"""Remake the tables and pictures of docs/paper.md: ``python -m benchmarks.paper``."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.documents import DOCS, replace_section
from fastsrc._paper.report import reproduce
from tests.datasets import shared_file

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        text = reproduce(Path(folder), False, shared_file("data/files/graphCElegans.mat"))
        for name in ("figure1", "figure2", "consistency"):
            shutil.copy(Path(folder, f"{name}.png"), DOCS / "images")
    replace_section("paper", "results", text.strip())
