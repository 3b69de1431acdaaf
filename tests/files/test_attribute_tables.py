"""A spreadsheet's formatted numbers and totals are refused, never dropped or classified."""

import pytest

from fastsrc._files.attribute_tables import read_observations


def read(tmp_path, cells, last_line=""):
    rows = [f"p{i};{i * i};{cell};{'ab'[i % 2]}\n" for i, cell in enumerate(cells)]
    path = tmp_path / "table.csv"
    path.write_text("id;age;pay;group\n" + "".join(rows) + last_line, encoding="utf-8")
    return read_observations(path, None, None, "group", None, None)[0]


@pytest.mark.parametrize(
    "form", ["{},234.5", "{}.234,5", "{} 234,5", "{}\u00a0234", "{}'234", "${}", "{} €", "{}.5%"]
)
@pytest.mark.parametrize("distinct", [3, 12])
def test_formatted_numbers_are_neither_names_nor_categories(form, distinct, tmp_path):
    with pytest.raises(ValueError, match=r"line 2.*in 'pay'.*write it as 1234.5"):
        read(tmp_path, [form.format(1 + i % distinct) for i in range(12)])


def test_plain_numbers_are_read_and_ranges_are_categories(tmp_path):
    assert read(tmp_path, ["1234.5", "2", "3", "4"]).table[0, 1] == 1234.5
    assert read(tmp_path, ["18-25", "26-35", "65+"] * 4).table.shape == (12, 4)


def test_a_total_is_not_an_observation(tmp_path):
    with pytest.raises(ValueError, match=r"line 6.*a total; remove"):
        read(tmp_path, range(3, 7), "Total;14;18;\n")
    assert read(tmp_path, range(3, 7), "sum;14;18;a\n").ids[-1] == "sum"
