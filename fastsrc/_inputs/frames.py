"""The columns of a DataFrame from pandas, polars, Arrow or another library that narwhals reads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsrc._inputs.vertices import is_instance


class Frame(NamedTuple):
    """Numbers have NaN for a gap, durations are seconds, and the rest are objects with None."""

    ids: list[Any]  # only pandas has an index; other frames count their rows
    names: list[Any]
    columns: list[NDArray[Any]]
    categorical: frozenset[Any]


def is_frame(data: Any) -> bool:
    """Whether `read_frame` takes it."""
    return is_instance(data, "pandas", "DataFrame") or _in_narwhals(data) is not None


def read_frame(data: Any) -> Frame:
    """Outside pandas, whole numbers without gaps stay whole, since edges take them as ids."""
    if is_instance(data, "pandas", "DataFrame"):  # whose names need not be text, nor distinct
        categorical = frozenset(name for name, kind in data.dtypes.items() if kind == "category")
        columns = [pandas_values(column) for _, column in data.items()]
        return Frame(data.index.tolist(), data.columns.tolist(), columns, categorical)
    frame = _in_narwhals(data)
    kinds = {name: type(kind).__name__ for name, kind in frame.schema.items()}
    categorical = frozenset(name for name in kinds if kinds[name] in ("Categorical", "Enum"))
    columns = [_values(column) for column in frame.iter_columns()]
    return Frame(list(range(len(frame))), frame.columns, columns, categorical)


def pandas_values(column: Any) -> NDArray[Any]:
    """A Series as a column of a `Frame`."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    values = column.to_numpy(object, copy=True)
    values[column.isna().to_numpy()] = None
    return values


def plain_items(values: Any) -> Any:
    """An Arrow array as a list, since its own items compare with nothing; else as it is."""
    is_arrow = any(is_instance(values, "pyarrow", name) for name in ("Array", "ChunkedArray"))
    return values.to_pylist() if is_arrow else values


def _values(column: Any) -> NDArray[Any]:
    import narwhals

    if column.dtype == narwhals.Duration:
        return _values(column.dt.total_microseconds()) / 1e6
    if column.dtype.is_integer() and not column.null_count():
        return column.to_numpy()
    if column.dtype.is_numeric() or column.dtype == narwhals.Boolean:
        return column.cast(narwhals.Float64).to_numpy()
    return np.fromiter(column.to_list(), object, len(column))


def _in_narwhals(data: Any) -> Any:
    if not hasattr(type(data), "columns"):  # spares an array the import
        return None
    import narwhals

    wrapped = narwhals.from_native(data, pass_through=True)
    return wrapped if isinstance(wrapped, narwhals.DataFrame) else None
