"""Run the benchmarks and remake the tables of docs/performance.md.

``python -m benchmarks.report`` passes its arguments to pytest: ``--long`` adds the large
graphs, and ``-k`` picks some benchmarks. A table whose cases did not run is kept.
"""

import json
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean, mean, median

from threadpoolctl import threadpool_info

from benchmarks.documents import publish, replace_section
from benchmarks.test_blend import CASES
from benchmarks.test_classes import SIZES
from benchmarks.test_process import METHODS
from benchmarks.workloads import HUBS, WORKLOADS

PAGE = "performance"


class Figures(dict):
    """By (group, case): the facts, with the ``seconds`` of a whole run and of its ``rival``."""

    def __init__(self, benchmarks):
        for each in benchmarks:
            facts, stats = dict(each["extra_info"]), each["stats"]
            turns, scale = facts.get("turns"), facts.get("scale", 1)
            seconds = stats["mean"] * facts["count"] if "count" in facts else stats["median"]
            facts.setdefault("seconds", scale * seconds)
            if turns:
                facts.setdefault("rival", scale * (mean if "count" in facts else median)(turns))
            self[facts.get("workload", each["group"]), facts["case"]] = facts

    def ratio(self, group, case):
        """How many times longer a case took than its rival."""
        return self.seconds(group, case) / self[group, case]["rival"]

    def seconds(self, group, case):
        return self[group, case]["seconds"]


def duration(seconds):
    scaled, unit = (
        (1e3 * seconds, "ms")
        if seconds < 1
        else (seconds, "s")
        if seconds < 200
        else (seconds / 60, "min")
    )
    return f"{float(f'{scaled:.3g}'):g} {unit}"


def side_by_side(first, second):
    return duration(first), duration(second), f"{second / first:.1f}×"


def against(figures, group, case):
    return side_by_side(figures[group, case]["rival"], figures.seconds(group, case))


def mean_ratio(figures, peer):
    ratios = [figures.ratio(name, peer) for name in WORKLOADS]
    return f"Geometric mean: **{geometric_mean(ratios):.1f}×**."


def screening(figures):
    rows = [
        (
            name,
            *against(figures, name, "numpy"),
            f"{1 / figures.ratio(name, 'screen, 2 threads'):.2f}×",
        )
        for name in WORKLOADS
    ]
    header = "workload", "`loo_error`", "NumPy loop", "faster by", "gain from 2 threads"
    return header, rows, mean_ratio(figures, "numpy")


def screening_with_scores(figures):
    rate, rows = figures["machine", "dgemm"]["flops"] / figures.seconds("machine", "dgemm"), []
    for name in WORKLOADS:
        peer = figures[name, "numpy, scores"]
        limit, _, above = side_by_side(peer["flops"] / rate, peer["rival"])
        rows.append((name, *against(figures, name, "numpy, scores"), limit, above))
    note = f"{mean_ratio(figures, 'numpy, scores')} dgemm ran at {rate / 1e9:.0f} GFlop/s."
    return ("workload", "`loo`", "NumPy loop", "faster by", "limit", "above the limit"), rows, note


def l1(figures):
    rows = [
        (
            name,
            *against(figures, name, "spams_lasso"),
            duration(figures.seconds(name, "lars_path")),
        )
        for name in WORKLOADS
    ]
    return (
        ("workload", "fastsrc", "SPAMS", "faster by", "`lars_path`"),
        rows,
        mean_ratio(figures, "spams_lasso"),
    )


def omp(figures):
    rows = [(name, *against(figures, name, "orthogonal_mp_gram")) for name in WORKLOADS]
    return ("workload", "fastsrc", "`orthogonal_mp_gram`", "faster by"), rows


def patches(figures):
    jobs = {
        "lasso": "lasso, λ = 0.1",
        "omp": "OMP, 8 atoms",
        "one query": "one lasso, by a `Coder`",
    }
    rows = [(job, *against(figures, "patches", case)) for case, job in jobs.items()]
    return ("job", "fastsrc", "SPAMS", "faster by"), rows


def by_hand(figures):
    jobs = {"rows": "`sparse_code(X)` on `orl`", "robust": "`robust=True` on `yaleb`"}
    rows = [(job, *against(figures, "coding", case)) for case, job in jobs.items()]
    note = "The error is {:.0%} without `robust`, {:.0%} with it, and {:.0%} by hand."
    errors = figures["coding", "robust"]["errors"]
    return ("job", "fastsrc", "by hand", "faster by"), rows, note.format(*errors)


def screening_and_l1(figures):
    rows = [
        (name, *against(figures, name, "l1, scores"), *against(figures, name, "l1, defaults"))
        for name in WORKLOADS
    ]
    header = "`loo`: screening", "l1", "ratio", "`loo_error`: screening", "l1", "ratio"
    return ("workload", *header), rows


def machines(figures):
    jobs = {
        "usps": "`usps`: SVM fit and predict",
        "classes": "400 classes: SVM fit and predict",
        "ripley svm": "`ripley`: SVM leave-one-out",
        "ripley lssvm": "`ripley`: LS-SVM leave-one-out",
    }
    rows = [
        (
            job,
            *against(figures, group, "peer"),
            *(f"{figures[group, case]['error']:.2%}" for case in ("fastsrc", "peer")),
        )
        for group, job in jobs.items()
    ]
    return ("job", "fastsrc", "peer", "faster by", "our error", "its error"), rows


def model(figures):
    query, fit = figures.seconds("model", "query"), figures["model", "query"]["rival"]
    return ("one query", "the fit", "queries in the time of a fit"), [side_by_side(query, fit)]


def curve(figures):
    return ("one value", "all 93 values", "single runs"), [against(figures, "curve", "curve")]


def start_up(figures):
    runs = [figures["start-up", method] for method in METHODS]
    rows = [(each["case"], *side_by_side(each["imports"], each["script"])) for each in runs]
    compiling = (duration(figures.seconds("compiling", method)) for method in ("screen", "l1"))
    note = "Where it must compile, it takes {} for screening and {} for l1. ".format(*compiling)
    note += f"Screening `pubmed` peaks at {figures['memory', 'pubmed']['bytes'] / 1e9:.2f} GB."
    return ("method", "`import numba, scipy`", "first script", "ratio"), rows, note


def many_classes(figures):
    rows = []
    for method, (n, n_classes) in SIZES.items():
        scores, model, peak = (
            figures["many classes", method][k] for k in ("scores", "model", "peak")
        )
        sizes = (f"{size / 1e6:,.0f} MB" for size in (scores, model, peak, 2 * scores + model))
        rows.append((method, f"{n:,}", f"{n_classes:,}", *sizes))
    return ("method", "vertices", "classes", "scores", "model", "peak", "bound"), rows


def reading(figures):
    runs = {edges: figures["reading", edges] for edges in (10**6, 10**7)}
    rows = [
        (
            f"{edges:,}",
            *side_by_side(each["rival"], each["seconds"]),
            f"{each['bytes'] / 1e9:.2f} GB",
        )
        for edges, each in runs.items()
    ]
    return ("edges", "pandas", "fastsrc", "ratio", "peak memory"), rows


def single(figures):
    jobs = {
        "tiny": "`loo_error` on 12 vertices, which is Python's share of a call",
        "star 14000": "l1 with `s=10`, for one leaf of a star of 14,000",
        "star 56000": "the same, of 56,000",
        "correlations": "`loo` by `auto` on a 600 × 600 correlation matrix, half labelled",
        "cluster": "screening a million vertices on two Dask workers",
    }
    return ("job", "takes"), [
        (job, duration(figures.seconds("single", k))) for k, job in jobs.items()
    ]


def ctrl_c(figures):
    methods = ("screen", "l1", "omp", "svm", "lssvm", "linear")
    return ("method", *methods), [
        ("wait", *(duration(figures.seconds("ctrl-c", m)) for m in methods))
    ]


def growth(figures):
    rows = []
    for method in ("screen", "l1", "omp"):
        times = side_by_side(*(figures.seconds("growth", f"{method} {n}") for n in (10**5, 10**6)))
        rows.append(
            (method, *times, f"{figures['growth', f'{method} 1000000']['bytes'] / 1e9:.2f} GB")
        )
    drawing = figures["growth", "screen 1000000"]["drawing"]
    note = f"Drawing the larger graph takes {duration(drawing)}."
    return ("method", "100,000 vertices", "1,000,000", "ratio", "peak memory"), rows, note


def blend(figures):
    rows = []
    for size, threads in CASES:
        run = figures["blend", f"{size} {threads}"]
        graph = size if isinstance(size, str) else f"{size:,} vertices"
        memory = f"{run['bytes'] / 1e9:.2f} GB"
        rows.append((graph, threads, duration(run["seconds"]), memory, f"{run['accuracy']:.1%}"))
    return ("graph", "threads", "takes", "peak memory", "accuracy"), rows


def hubs(figures):
    rows = [
        (group, *against(figures, group, "peer"), f"{1 / figures.ratio(group, 'labels'):.1f}×")
        for group in (f"{name}, ridge={ridge}" for name in HUBS for ridge in (0, 1))
    ]
    return ("graph", "`loo`", "LSQR loop", "faster by", "`loo_error` gains a further"), rows


def github(figures):
    runs = [figures["github", threads] for threads in (1, 2)]
    rows = [
        (
            each["case"],
            duration(each["seconds"]),
            f"{each['bytes'] / 1e9:.2f} GB",
            f"{each['error']:.2%}",
        )
        for each in runs
    ]
    return ("threads", "takes", "peak memory", "error"), rows


def blas():
    libraries = [each for each in threadpool_info() if each["user_api"] == "blas"]
    return (
        f"BLAS: {libraries[0]['internal_api']} for {libraries[0].get('architecture', 'any CPU')}."
    )


def main(arguments):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "run.json")
        command = ["pytest", "-q", Path(__file__).parent, f"--benchmark-json={output}", *arguments]
        subprocess.run([sys.executable, "-m", *command], check=True)
        run = json.loads(output.read_text())
    figures, cpu = Figures(run["benchmarks"]), run["machine_info"]["cpu"]
    for table in (
        screening,
        screening_with_scores,
        l1,
        omp,
        patches,
        by_hand,
        screening_and_l1,
        machines,
        model,
        curve,
        start_up,
        ctrl_c,
        growth,
        blend,
        hubs,
        github,
        many_classes,
        reading,
        single,
    ):
        try:
            content = table(figures)
        except KeyError as missing:
            print(f"kept the table {table.__name__}: {missing} did not run")
        else:
            publish(PAGE, table.__name__, *content)
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "scikit-learn")
    )
    simd = ", with AVX-512" if "avx512f" in cpu.get("flags", []) else ""
    python = run["machine_info"]["python_version"]
    replace_section(
        PAGE,
        "machine",
        f"{cpu['brand_raw']}, {cpu['count']} cores{simd}; Python {python}, {packages}. {blas()}",
    )


if __name__ == "__main__":
    main(sys.argv[1:])
