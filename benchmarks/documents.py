"""Write measured tables into the documentation."""

import re
from pathlib import Path

from fastsrc._display.tables import markdown_table

DOCS = Path(__file__).parents[1] / "docs"


def replace_section(page, name, text):
    """Replace what stands between ``<!-- name -->`` and ``<!-- end -->``, and print it."""
    print(f"\n{name}\n{text}", flush=True)
    path = DOCS / f"{page}.md"
    pattern = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    content, count = pattern.subn(lambda m: f"{m[1]}{text}\n{m[2]}", path.read_text("utf-8"))
    if count != 1:
        raise ValueError(f"{path} needs one section <!-- {name} -->")
    path.write_text(content, "utf-8")


def publish(page, name, header, rows, note=""):
    """Replace a section with a table and a note."""
    replace_section(page, name, f"{markdown_table(header, rows)}\n\n{note}".strip())
