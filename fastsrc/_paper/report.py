"""Run every experiment, and write the table and the pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.io import loadmat

import fastsrc
from fastsrc import simulate
from fastsrc._checks import silenced
from fastsrc._display.drawing import new_figure
from fastsrc._display.tables import markdown_table
from fastsrc._paper import figures
from fastsrc._paper.experiments import FAILING_PRIOR, FAILING_V, RECIPES, Experiments, Graph, Table
from fastsrc._runtime.progress import progress_bar

CELEGANS_SOURCE = (
    "Data/graphCElegans.mat in the GitHub repository cshen6/GraphEmd, "
    "at commit 0258e57e68d00b4717d2e4ded9b87e6cd236e9dc"
)
_PUBLISHED = {"screen": "42.29%", "l1": "48.62%"}
_SIZES = range(30, 301, 30)


class _Effort(NamedTuple):
    replicates: int  # for Figure 1 and the shuffles
    few_replicates: int  # for the others
    rates: Sequence[float]
    growth: Sequence[int]


_FULL = _Effort(100, 20, [k / 10 for k in range(10)], (50, 100, 200, 400, 800, 1600))
_QUICK = _Effort(5, 2, (0, 0.2, 0.5, 0.8), (50, 200, 800))


def reproduce(folder: Path, quick: bool, celegans: Path | None) -> str:
    """Write ``results.md`` and the PNG files into a folder, and return the text."""
    pictures = {"blockmodel": new_figure(1, 2)}  # fails at once without matplotlib
    worm = None if celegans is None else _read_celegans(celegans)
    effort = _QUICK if quick else _FULL
    folder.mkdir(parents=True, exist_ok=True)
    runs = 2 * len(_SIZES) * effort.replicates + 2 * len(effort.growth) * effort.few_replicates
    runs += 6 * len(effort.rates) * effort.few_replicates * (3 if worm else 2)
    runs += len(RECIPES) * (effort.replicates + 1) if worm else 0
    with progress_bar(True, runs) as advance, silenced():
        fastsrc.backend.warmup(["screen", "l1"])
        lab = Experiments(np.random.default_rng(0), advance)
        sections = [
            _figure_1(lab, effort, pictures),
            _theorem_1(lab, effort, pictures),
            _figure_2(lab, effort, pictures, worm),
            _table_1(lab, effort, worm),
        ]
        A, y = lab.blockmodel(150)
        fastsrc.plot.adjacency(A, y, ax=pictures["blockmodel"].axes[0])
        fastsrc.plot.confusion(fastsrc.loo(A, y), ax=pictures["blockmodel"].axes[1])
    for name, figure in pictures.items():
        figure.savefig(folder / f"{name}.png")
    text = "\n\n".join(sections) + "\n"
    (folder / "results.md").write_text(text, encoding="utf-8")
    return text


def _read_celegans(path: Path) -> Graph:
    try:
        with path.open("rb") as file:
            content = loadmat(file)
        return content["Ag"], content["vcols"].ravel()
    except Exception as error:  # SciPy raises many kinds for a file that is not MATLAB's
        raise ValueError(
            f"cannot read the matrices Ag and vcols from {path} ({error}); use {CELEGANS_SOURCE}"
        ) from None


def _means(first: str, settings: Sequence[Any], tables: dict[str, Table], form: str = ".3f") -> str:
    rows = [
        (setting, *(format(table[i].mean(), form) for table in tables.values()))
        for i, setting in enumerate(settings)
    ]
    return markdown_table((first, *tables), rows)


def _figure_1(lab: Experiments, effort: _Effort, pictures: dict[str, Any]) -> str:
    errors, seconds = lab.against_size(_SIZES, effort.replicates)
    pictures["figure1"] = figures.against_size(_SIZES, errors, seconds)
    tables = {f"{method} error": table for method, table in errors.items()}
    tables |= {f"{method} ms": 1e3 * table for method, table in seconds.items()}
    return f"### Figure 1: means of {effort.replicates} blockmodels\n\n" + _means(
        "n", _SIZES, tables
    )


def _theorem_1(lab: Experiments, effort: _Effort, pictures: dict[str, Any]) -> str:
    errors = {}
    for model in [(simulate._PAPER_V, simulate._PAPER_PRIOR), (FAILING_V, FAILING_PRIOR)]:
        name = f"margin {simulate.consistency_margin(*model):+.3f}"
        errors[name] = lab.consistency(*model, effort.growth, effort.few_replicates)
    pictures["consistency"] = figures.consistency(effort.growth, errors)
    title = f"### Theorem 1: screening's mean error on {effort.few_replicates} blockmodels\n\n"
    return title + _means("n", effort.growth, errors)


def _figure_2(
    lab: Experiments, effort: _Effort, pictures: dict[str, Any], worm: Graph | None
) -> str:
    draws = {
        "blockmodel": lambda: lab.blockmodel(150),
        "meaningless labels": lambda: (lab.blockmodel(150)[0], lab.rng.integers(0, 3, 150)),
    }
    if worm is not None:
        draws["C. elegans"] = lambda: worm
    errors = {
        name: lab.against_contamination(draw, effort.rates, effort.few_replicates)
        for name, draw in draws.items()
    }
    pictures["figure2"] = figures.against_contamination(effort.rates, errors)
    return "\n\n".join(
        f"### Figure 2, {name}: mean error of {effort.few_replicates} runs\n\n"
        + _means("rate", effort.rates, {", ".join(key): table for key, table in tables.items()})
        for name, tables in errors.items()
    )


def _table_1(lab: Experiments, effort: _Effort, worm: Graph | None) -> str:
    title = "### Table 1: C. elegans\n\n"
    wikipedia = (
        "\n\nThe labels of the paper's Wikipedia graph could not be had, so it has no error here."
    )
    if worm is None:
        return f"{title}Skipped. Pass --celegans with {CELEGANS_SOURCE}.{wikipedia}"
    rows, n = [], len(worm[1])
    for (method, recipe), errors in lab.shuffled(worm, effort.replicates).items():
        ours = f"{errors[0]:.2%} ({round(errors[0] * n)} of {n})"
        spread = f"{errors[1:].min():.2%} to {errors[1:].max():.2%}"
        rows.append((f"{method}, {recipe}", _PUBLISHED[method], ours, spread))
    header = ("method", "paper", "ours", f"ours over {effort.replicates} shuffles of the vertices")
    return title + markdown_table(header, rows) + wikipedia
