"""Files of attributes. What cannot be read is refused, never dropped or made a category."""

import numpy as np
import pandas as pd
import pytest

from fastsrc._files.attribute_tables import read_observations
from fastsrc.io import read_table


def read(tmp_path, cells, last_line=""):
    rows = [f"p{i};{i * i};{cell};{'ab'[i % 2]}\n" for i, cell in enumerate(cells)]
    path = tmp_path / "table.csv"
    path.write_text("id;age;pay;group\n" + "".join(rows) + last_line, encoding="utf-8")
    return read_observations(path, None, None, "group", None, None)[0]


@pytest.mark.parametrize(
    "form",
    [
        "{},234.5",
        "{}.234,5",
        "{} 234,5",
        "{}\u00a0234",
        "{}'234",
        "${}",
        "{} €",
        "{}.5%",
        "{} kg",
        "¥{}00",
        "{}cm",
    ],
)
@pytest.mark.parametrize("distinct", [3, 12])
def test_formatted_numbers_are_neither_names_nor_categories(form, distinct, tmp_path):
    with pytest.raises(ValueError, match=r"line 2.*in 'pay'.*write it as 1234.5"):
        read(tmp_path, [form.format(1 + i % distinct) for i in range(12)])


def test_plain_numbers_are_read_and_ranges_are_categories(tmp_path):
    assert read(tmp_path, ["1234.5", "2", "3", "4"]).columns[1][0] == 1234.5
    for levels in (["18-25", "26-35", "65+"], ["1st", "2nd", "3rd"]):
        assert read(tmp_path, levels * 4).columns[1].tolist() == levels * 4


def test_a_total_is_not_an_observation(tmp_path):
    with pytest.raises(ValueError, match=r"line 6.*a total; remove"):
        read(tmp_path, range(3, 7), "Total;14;18;\n")
    assert read(tmp_path, range(3, 7), "sum;14;18;a\n").ids[-1] == "sum"


@pytest.mark.parametrize("ids", [None, ["1", "2", "3", "4"]])
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_saved_frame_is_keyed_by_its_ids(form, ids, tmp_path):
    frame = pd.DataFrame({"id": [1.0, 2.0, 3.0, 4.0], "age": [40, None, 30, 35]}).sort_values("age")
    getattr(frame, f"to_{form}")(tmp_path / f"t.{form}")
    table = read_table(tmp_path / f"t.{form}", ids=ids)
    assert table.ids == ["3", "4", "1", "2"]
    np.testing.assert_array_equal(table.to_frame().age, [30, 35, 40, np.nan])


@pytest.mark.parametrize("name", ["#b", "# b", "#a"])
def test_a_row_that_starts_with_a_hash_is_not_dropped(name, tmp_path):
    (tmp_path / "t.csv").write_text(f"id,age\na,1\n{name},2\nc,3\n")
    with pytest.raises(ValueError, match=r"line 3.*comments=False"):
        read_table(tmp_path / "t.csv", ids=["a", "c"])
    assert read_table(tmp_path / "t.csv", comments=False).ids == ["a", name, "c"]
