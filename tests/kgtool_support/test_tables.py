import io

import numpy as np
import pytest

from kgtool_support.errors import KgtoolError
from kgtool_support.tables import SEPARATORS, Table, as_typed, write_csv


def has_x(columns):
    return "x" in columns


@pytest.mark.parametrize("separator", SEPARATORS)
def test_rows_are_found_under_a_title_and_keep_their_line_numbers(write, separator):
    text = "Pilot\n\nX~Y\n1~2\n\n#note\n3\n".replace("~", separator)
    table = Table.find(write("t.csv", text), has_x)
    assert list(table.rows("y", "x", "absent")) == [(4, ["2", "1", ""]), (7, ["", "3", ""])]


def test_a_file_without_the_header_has_no_table(write):
    assert Table.find(write("t.csv", "a,b\n1,2\n"), has_x) is None


@pytest.mark.parametrize("text", ["0,5 2\nNA 3\n", "0.5, 2\nNA, 3\n", "0,5;2;\n;3;\n"])
def test_a_headless_table_tells_decimal_commas_from_separators(write, text):
    table = Table.headless(write("t.txt", text))
    np.testing.assert_equal(list(table.number_rows(*table.columns)), [[0.5, 2], [np.nan, 3]])


@pytest.mark.parametrize(
    ("above", "is_header"), [("", False), ("Pilot\n", False), ("# a,b\n", False), ("a,b\n\n", True)]
)
def test_a_line_with_a_cell_for_each_column_is_an_unknown_header(write, above, is_header):
    assert Table.headless(write("t.txt", f"{above}1,2\n")).has_unknown_header == is_header


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,x\n1,2\n", "two columns are named 'x'"),
        ("x,y\n1,2,3\n", "line 2: it has 3 cells for 2 columns"),
        ("x,y\nleft,2\n", "line 2: x is 'left'"),
        ('x,y\n"1,234",2\n', "thousands or decimals"),
    ],
)
def test_a_bad_table_names_its_cause(write, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        list(Table.find(write("t.csv", text), has_x).number_rows("x"))


def test_formulas_are_written_as_text_and_read_back_as_typed():
    file = io.StringIO()
    write_csv([{"a": "=1+1", "b": "'=1", "c": -1}], file, ["a", "b", "c", "d"])
    cells = file.getvalue().splitlines()[1].split(",")
    assert cells == ["'=1+1", "''=1", "-1", ""]
    assert [as_typed(cell) for cell in cells] == ["=1+1", "'=1", "-1", ""]
