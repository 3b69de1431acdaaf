"""The options that say how a matrix is read."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from fastsrc._checks import check_choice, check_count, check_flag, check_share, keyword
from fastsrc._inputs.matrices import Rows
from fastsrc._inputs.vertices import FROM_EDGES, TWO_MODE
from fastsrc._options import Options, option


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Options):
    """What ``A`` is, and which part of it stands for each vertex."""

    kind: str = "graph"
    direction: str = option(
        "out", "which edges describe a vertex", choices=("out", "in", "both", "undirected")
    )
    weighted: bool = True
    loops: str = option("keep", "add makes neighbours alike", choices=("keep", "drop", "add"))
    hubs: str = option("keep", "damp weakens the edges of hubs", choices=("keep", "damp"))
    hops: int = option(1, "describe a vertex by walks of this many edges", check_count)
    feature_weight: float = option(0.5, "the attributes' share of a vertex, 0 to 1", check_share)
    smooth: int = option(0, "rounds of averaging the attributes", partial(check_count, least=0))
    relation: Any = None  # the only one of several that is read

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("graph", "features", "kernel"))
        check_flag("weighted", self.weighted)
        super().__post_init__()
        of_graphs = "direction", "loops", "hubs", "hops", "feature_weight", "smooth", "relation"
        for name in of_graphs if not self.is_graph else ():
            if getattr(self, name) != getattr(ReadingOptions, name):
                raise ValueError(
                    f'{name} applies only to {keyword("kind", "graph")}; omit it for "{self.kind}"'
                )
        if self.is_kernel and not self.weighted:
            raise ValueError(
                f"weighted=False does not apply to {keyword('kind', 'kernel')}; omit it"
            )

    @property
    def is_graph(self) -> bool:
        return self.kind == "graph"

    @property
    def is_table(self) -> bool:
        return self.kind == "features"

    @property
    def is_kernel(self) -> bool:
        return self.kind == "kernel"

    def require_rows(self, method: str) -> None:
        """Refuse a kernel, for a method that reads the rows themselves."""
        if self.is_kernel:
            raise ValueError(
                f"{keyword('method', method)} needs the rows, "
                "and so needs features or a graph; pass "
                f'{keyword("kind", "graph")} or "features", '
                f'or for {keyword("kind", "kernel")} use "lssvm"'
            )

    def check_shape(self, matrix: Rows, name: str) -> None:
        """Require a matrix that this kind can be."""
        if 0 in matrix.shape:
            raise ValueError(f"{name} is empty (shape {matrix.shape}); pass a row per observation")
        if not self.is_table and matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"{name} has shape {matrix.shape}, "
                f"but {keyword('kind', self.kind)} needs a square matrix; "
                f"for a table with a row per observation, pass {keyword('kind', 'features')}"
                + (f", and for a list of edges, {FROM_EDGES}" if min(matrix.shape) <= 3 else "")
                + f"; {TWO_MODE}" * self.is_graph
            )
