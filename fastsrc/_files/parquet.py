"""Parquet, as the text of a table, so that it follows the same rules as CSV."""

import io
from pathlib import Path

from fastsrc._checks import import_extra
from fastsrc._files.source import check_length, parsing, read_bytes

_SAVED_INDEX = "__index_level_0__"  # pandas' name for an index that has none


def parquet_text(path: Path) -> str:
    """The table as CSV, with its text quoted."""
    parquet, csv, arrow = (
        import_extra(f"pyarrow{part}", "pyarrow") for part in (".parquet", ".csv", "")
    )
    content = io.BytesIO(read_bytes(path))
    with parsing(path, "Parquet"):
        file = parquet.ParquetFile(content)
        check_length(path, 2 * file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    for field in table.schema:
        if arrow.types.is_nested(field.type):
            raise ValueError(
                f"the column {field.name!r} of {path} is nested; give each value a column"
            )
    # pandas keeps an index last, or as a range in its metadata; in CSV it would come first.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = sorted(table.column_names, key=lambda name: name not in index)
    table = table.select(names).rename_columns(
        ["" if name == _SAVED_INDEX else name for name in names]
    )
    for each in index:
        if isinstance(each, dict) and each["name"] is not None:
            ids = arrow.array(range(each["start"], each["stop"], each["step"]))
            table = table.add_column(0, str(each["name"]), ids)
    text = io.BytesIO()
    with parsing(path, "Parquet"):
        for number, batch in enumerate(table.to_batches(2**14)):
            csv.write_csv(batch, text, csv.WriteOptions(include_header=number == 0))
            check_length(path, text.tell())
    return text.getvalue().decode()
