"""Name a file that is not a table, so that it is never parsed as one."""

import re
from pathlib import Path

from fastsrc._files.parquet import parquet_text
from fastsrc._files.source import as_text, read_bytes, suffix

# A format's endings, and how its content starts.
_UNREAD = {
    "a spreadsheet": (".xlsx .xls .xlsm .ods", rb"\xd0\xcf\x11\xe0"),
    "an archive": (".zip .bz2 .xz .zst .7z .tar .tgz", rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ"),
    "JSON": (".json .jsonl .cyjs .cx .cx2", rb'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\['),
    "Graphviz DOT": (".dot .gv", rb"(?i:strict\s+)?(?i:(di)?graph)\b[^\n,;{]{0,80}\s?\{"),
    "Arrow": (".feather .arrow", rb"ARROW1\0"),
    "a pickle": (".pkl .pickle .gpickle .pt", rb"\x80[\x02-\x05]"),
    "R's own format": (".rds .rda .rdata", rb"RDX[23]\n"),
    "HDF5": (".h5 .hdf5", rb"\x89HDF"),
    "an adjacency list": (".adjlist .metis .lgl", rb"#[^\n]*\n# GMT [^\n]*\n#"),
    "UCINET DL": (".dl", rb"(?i:dl[\s,]+n[rm]?\s*=)"),
    "GDF": (".gdf", rb"nodedef>"),
    "DIMACS": (".dimacs .col .clq .gr", rb"(c\b[^\n]*\n)*p (edge|col|sp|max) \d+ \d+"),
    "LEDA": (".gw .leda", rb"LEDA\.GRAPH"),
    "graph6": (".g6 .s6", rb">>(graph|sparse)6<<"),
    "Trivial Graph Format": (".tgf", rb"(?!)"),
    "XGMML, Tulip or VNA": (".xgmml .tlp .vna", rb"\(tlp |(?i:\*node data)"),
}
# What a graph's file must be called, by how its content starts.
_MISNAMED = {
    ".gz": rb"\x1f\x8b",
    ".mtx": rb"(?i:%%?MatrixMarket)",
    ".graphml or .gexf": rb"<(\?xml|graphml|gexf)",
    ".gml": rb"((Creator|Version)\b[^\n]*\s+)*graph\s*\[",
    ".net": rb"(%[^\n]*\n)*(?i:\*(vertices|network)\s)",
    ".parquet": rb"PAR1\x15",
    ".npy": rb"\x93NUMPY",
    ".mat": rb"MATLAB \d\.\d MAT-file",
}


def table_text(path: Path) -> str:
    """The text of a file that should hold a table."""
    if suffix(path) == ".parquet":
        return parquet_text(path)
    content = read_bytes(path)
    start = content[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    by_name = [name for name, (endings, _) in _UNREAD.items() if suffix(path) in endings.split()]
    by_start = [name for name, (_, mark) in _UNREAD.items() if re.match(mark, start)]
    if names := by_name + by_start:
        raise ValueError(
            f"{path} is {names[0]}, which fastsrc does not read; unpack or export it as CSV"
        )
    for ending, mark in _MISNAMED.items():
        if re.match(mark, start):
            raise ValueError(
                f"{path} holds no table but a {ending} file; give it that ending, "
                "and pass it as the graph"
            )
    return as_text(path, content)
