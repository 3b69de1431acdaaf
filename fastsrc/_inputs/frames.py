"""The columns of a DataFrame from pandas, polars, Arrow or another library that narwhals reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._checks import is_instance


class Frame(NamedTuple):
    """Numbers have NaN for a gap, durations are seconds, and the rest are objects with None."""

    ids: list[Any]  # only pandas has an index; other frames count their rows
    names: list[Any]
    columns: list[NDArray[Any]]
    categorical: frozenset[Any]


def is_frame(data: Any) -> bool:
    """Whether `read_frame` takes it."""
    if not hasattr(type(data), "columns"):  # spares an array the import
        return False
    from narwhals.dependencies import is_into_dataframe

    return is_into_dataframe(data)


def column_names(frame: Any) -> list[Any]:
    """Those of a frame."""
    return list(getattr(frame, "column_names", None) or frame.columns)


def read_frame(data: Any) -> Frame:
    """Whole numbers without gaps stay whole, since they may be ids."""
    import narwhals

    names = column_names(data)
    if is_instance(data, "pandas", "DataFrame"):  # whose names need not be distinct
        data = data.set_axis(range(len(names)), axis=1)
    frame = narwhals.from_native(data, eager_only=True)
    index, kinds = narwhals.maybe_get_index(frame), frame.schema.dtypes()
    is_category = (kind in (narwhals.Categorical, narwhals.Enum) for kind in kinds)
    return Frame(
        list(range(len(frame))) if index is None else index.tolist(),
        names,
        [_values(column) for column in frame.iter_columns()],
        frozenset(name for name, flag in zip(names, is_category, strict=True) if flag),
    )


def plain_items(values: Any) -> Any:
    """An Arrow array as a list, since its own items compare with nothing; else as it is."""
    is_arrow = any(is_instance(values, "pyarrow", name) for name in ("Array", "ChunkedArray"))
    return values.to_pylist() if is_arrow else values


def _values(column: Any) -> NDArray[Any]:
    import narwhals

    kind, is_gap = column.dtype, np.asarray(column.is_null().to_numpy(), bool)
    if kind == narwhals.Duration:
        return _values(column.dt.total_microseconds()) / 1e6
    if kind.is_integer() and not is_gap.any():
        return column.to_numpy()
    if kind.is_numeric() or kind == narwhals.Boolean:
        return column.cast(narwhals.Float64).to_numpy()
    values = np.fromiter(column.to_numpy() if kind.is_nested() else column.to_list(), object)
    values[is_gap] = None
    return values
