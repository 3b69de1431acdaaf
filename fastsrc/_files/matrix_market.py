"""Matrix Market. SciPy's reader cuts 1.5D+02 and 2,7 short, and dies on some damaged files."""

import io
import re

import numpy as np
from scipy import sparse

from fastsrc._constants import Matrix
from fastsrc._files.edges import mirrored
from fastsrc._files.source import File, check_size, line_at, line_error

_BANNER = re.compile(
    r"(?i)\s*%%?MatrixMarket[ \t]+matrix[ \t]+(coordinate|array)[ \t]+"
    r"(real|double|integer|unsigned-integer|pattern)[ \t]+"
    r"(general|symmetric|hermitian|skew-symmetric)\b.*"
)
_CONTENT = re.compile(r"(?m)^[ \t]*[^%\s].*")


def read_matrix_market(file: File) -> sparse.csr_array:
    """A square matrix of real numbers."""
    text = file.read_text()
    banner = _BANNER.match(text)
    sizes = banner and _CONTENT.search(text, banner.end())
    if re.match(r"(?i)\s*%%?MatrixMarket[ \t]+\w+[ \t]+\w+[ \t]+complex", text):
        raise line_error(file, 1, "complex weights are not supported; save their magnitudes")
    if not banner or not sizes:
        wanted = "%%MatrixMarket matrix coordinate real general"
        raise line_error(file, 1, f"expected a banner such as {wanted!r}, then sizes; add them")
    layout, field, symmetry = (word.lower() for word in banner.groups())
    is_listed = layout == "coordinate"
    square = re.fullmatch(
        r"\s*([1-9][0-9]{0,17})\s+\1" + r"\s+([0-9]{1,18})" * is_listed + r"\s*", sizes[0]
    )
    if not square:
        problem = f"{sizes[0]!r:.40} is not the size of a square matrix; save an adjacency matrix"
        raise line_error(file, line_at(text, sizes.start()), problem)
    n, is_skew = int(square[1]), symmetry == "skew-symmetric"
    stored = n * n if symmetry == "general" else n * (n + 1) // 2 - n * is_skew
    count = int(square[2]) if is_listed else stored
    check_size(file, n, count)

    width = 1 if not is_listed else 2 if field == "pattern" else 3
    entries = _entries(file, text, sizes.end(), width, n)
    if len(entries) != count:
        raise ValueError(
            f"{file} declares {count:,} entries and has {len(entries):,}; save it again"
        )
    if is_listed:
        rows, columns = entries[:, :2].T.astype(np.int64) - 1
    elif symmetry == "general":
        columns, rows = np.divmod(np.arange(count), n)
    else:
        columns, rows = np.triu_indices(n, is_skew)
    values = np.ones(count) if width == 2 else entries[:, -1]
    matrix = sparse.csr_array((values, (rows, columns)), (n, n))
    if symmetry != "general":
        matrix = matrix - matrix.T if is_skew else mirrored(matrix)
    return matrix.astype(bool) if field == "pattern" else matrix


def _entries(file: File, text: str, start: int, width: int, n: int) -> Matrix:
    """The rows of numbers after ``start``, or an error for the first bad line."""

    def parsed(lines: str) -> Matrix | None:
        if not _CONTENT.search(lines):
            return np.zeros((0, width))
        content = lines.encode().translate(bytes.maketrans(b"Dd", b"ee"))  # Fortran's exponents
        try:
            entries = np.loadtxt(io.BytesIO(content), comments="%", ndmin=2, encoding="latin1")
        except ValueError:
            return None
        if entries.shape[1] != width or not np.isfinite(entries).all():
            return None
        places = entries[:, : 2 * (width > 1)]
        return entries if ((places >= 1) & (places <= n) & (places % 1 == 0)).all() else None

    if (entries := parsed(text[start:])) is not None:
        return entries
    lines = text[start:].split("\n")
    low, high = 0, len(lines)
    while high - low > 1:  # bisect for the line
        middle = (low + high) // 2
        is_sound = parsed("\n".join(lines[low:middle])) is not None
        low, high = (middle, high) if is_sound else (low, middle)
    wanted = {1: "a number", 2: f"two indices from 1 to {n}"}.get(width)
    wanted = wanted or f"two indices from 1 to {n} and a number such as 2.7"
    problem = f"expected {wanted}, not {lines[low].strip()!r:.60}; mend it"
    raise line_error(file, line_at(text, start) + low, problem)
