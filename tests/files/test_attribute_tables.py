"""Files of attributes. What cannot be read is refused, never dropped or made a category."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsrc
from fastsrc._features.encoding import Encoder
from fastsrc.io import read_table


def read(tmp_path, cells, last_line=""):
    rows = [f"p{i};{i * i};{cell};{'ab'[i % 2]}\n" for i, cell in enumerate(cells)]
    path = tmp_path / "table.csv"
    path.write_text("id;age;pay;group\n" + "".join(rows) + last_line, encoding="utf-8")
    return fastsrc.io.read_rows(path, label_field="group")[0]


@pytest.mark.parametrize(
    ("form", "factor", "rest"),
    [
        ("{},234.5", 1000, 234.5),
        ("{}.234,5", 1000, 234.5),
        ("{} 234,5", 1000, 234.5),
        ("{}\u00a0234", 1000, 234),
        ("{}'234", 1000, 234),
        ("{},00,234", 100_000, 234),
        ("${},234", 1000, 234),
        ("{}.234 €", 1000, 234),
        ("(${}.50)", -1, -0.5),
        ("−{},5", -1, -0.5),
        ("{}.5%", 1, 0.5),
        ("{} kg", 1, 0),
        ("¥{}00", 100, 0),
        ("{}cm", 1, 0),
    ],
)
@pytest.mark.parametrize("distinct", [3, 12])
def test_amounts_that_can_be_read_in_one_way(form, factor, rest, distinct, tmp_path):
    numbers = [1 + i % distinct for i in range(12)]
    table = read(tmp_path, [form.format(each) for each in numbers])
    assert table.columns[table.names.index("pay")].tolist() == [factor * n + rest for n in numbers]


@pytest.mark.parametrize(
    "cells",
    [
        ["5 kg", "7 kg", "9 lb"],
        ["900", "1.2k", "3k", "4k"],
        ["1,5", "2,5", "3.5"],
        ["$1", "$2", "€3"],
    ],
)
def test_amounts_of_several_forms_are_refused_by_line(cells, tmp_path):
    with pytest.raises(ValueError, match=r"line \d.*in 'pay'.*write it as 1234.5"):
        read(tmp_path, cells)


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


def test_other_columns_show_the_decimal_mark():
    def visits(text):
        Path("table.csv").write_text(text)
        table = fastsrc.io.read_table("table.csv")
        assert Encoder.fit(table).read(table)[0].tolist() == table.columns[0].tolist()
        return table.columns[0].tolist()

    assert visits("id;visits;share\na;2.771;0,5\nb;515;1\n") == [2771, 515]
    assert visits('id,visits,share\na,"2,771",0.5\nb,515,1\n') == [2771, 515]
    with pytest.raises(ValueError, match=r"line 2.*decimals or thousands"):
        visits("id;visits\na;2.771\nb;515\n")
