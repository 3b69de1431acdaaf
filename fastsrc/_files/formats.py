"""Open a table by its ending. A file that is none is named, and never parsed as one."""

import re

from fastsrc._files.source import File
from fastsrc._files.splitting import split_table
from fastsrc._files.tables import Table
from fastsrc._files.typed_tables import read_parquet, read_workbook

# A format's endings, and how its content starts.
_UNREAD = {
    "a spreadsheet, and not in .xlsx": (".xls .xlsm .ods", rb"\xd0\xcf\x11\xe0"),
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


TYPED = {".parquet": read_parquet, ".xlsx": read_workbook}
UNREAD_ENDINGS = {ending for endings, _ in _UNREAD.values() for ending in endings.split()}


def open_table(file: File, has_lists: bool = False) -> Table:
    """The cells of a file that should hold a table; ``has_lists`` if a cell may join labels."""
    if file.suffix in TYPED:
        return TYPED[file.suffix](file)
    return split_table(file, table_text(file), has_lists)


def table_text(file: File) -> str:
    """The text of one that is delimited."""
    content = file.read_bytes()
    start = content[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    by_name = [name for name, (endings, _) in _UNREAD.items() if file.suffix in endings.split()]
    by_start = [name for name, (_, mark) in _UNREAD.items() if re.match(mark, start)]
    if names := by_name + by_start:
        raise ValueError(
            f"{file} is {names[0]}, which fastsrc does not read; unpack or export it as CSV"
        )
    for ending, mark in _MISNAMED.items():
        if re.match(mark, start):
            raise ValueError(
                f"{file} holds no table but a {ending} file; give it that ending, "
                "and pass it as the graph"
            )
    return file.read_text(content)
