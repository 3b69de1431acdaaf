"""The command that reproduces the paper."""

from fastsrc.cli import _main
from tests.datasets import shared_file


def test_the_paper_without_its_file(tmp_path, capsys):
    assert _main(["paper", str(tmp_path / "out"), "--quick"]) == 0
    assert "cshen6/GraphEmd" in capsys.readouterr().out
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {
        "results.md",
        "figure1.png",
        "figure2.png",
        "consistency.png",
        "blockmodel.png",
    }


def test_the_papers_table(tmp_path):
    _main(
        [
            "paper",
            str(tmp_path),
            "--quick",
            "--celegans",
            str(shared_file("data/files/graphCElegans.mat")),
        ]
    )
    text = (tmp_path / "results.md").read_text("utf-8")
    assert "| screen, defaults | 42.29% | 41.50% (105 of 253)" in text
    assert "| screen, paper's recipe | 42.29% | 38.34% (97 of 253)" in text
