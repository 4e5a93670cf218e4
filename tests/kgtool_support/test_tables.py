import io
from datetime import date, time, timedelta
from itertools import product

import numpy as np
import openpyxl
import pytest

from kgtool_support.errors import KgtoolError
from kgtool_support.tables import SEPARATORS, Table, as_typed, parse_number, write_csv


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


def rows_of(path, *names):
    return [cells for _, cells in Table.find(path, has_x).rows(*names)]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *product(["utf-8", "utf-8-sig", "utf-16", "cp1252"], ["sauté jalapeño", "5 µl, 5 °C", "Käse", "l\u2019œuf"]),
        ("mac_roman", "crème brûlée"),
        ("cp1251", "резать хлеб"),
        ("cp1250", "wziąć łyżkę"),
        ("cp932", "パンを切る ナイフを取る"),
    ],
)
def test_the_encodings_that_excel_writes(write, encoding, word):
    assert rows_of(write("t.csv", f"x;y\r\n1;{word}\r\n".encode(encoding)), "y") == [[word]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_only_accent_may_come_at_the_end_of_a_long_table(write, encoding):
    text = "x,note\n" + "0.123456789012345678,\n" * 8_000 + "1,café\n"
    assert rows_of(write("t.csv", text.encode(encoding)), "note")[-1] == ["café"]


@pytest.mark.parametrize("content", [b"\x00\x00\x00\x18ftypmp42", b"PK\x03\x04 cut short", b"\xd0\xcf\x11\xe0 locked"])
def test_a_binary_file_is_called_one(write, content):
    with pytest.raises(KgtoolError, match="binary file"):
        Table.find(write("t.xlsx", content), has_x)


def test_a_workbooks_table_is_found_on_any_sheet_and_its_cells_read_as_shown(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this study"])
    sheet = workbook.create_sheet("Data")
    sheet["B3"] = "X"
    values = [3.0, True, time(0, 1, 2, 500_000), timedelta(hours=25), date(2024, 1, 2), "#DIV/0!", '"a", b']
    for value in values:
        sheet.append([None, value])
    workbook.save(path := tmp_path / "t.xlsx")
    rows = list(Table.find(path, has_x).rows("x"))
    texts = ["3", "true", "00:01:02.500000", "25:00:00.000000", "2024-01-02", "#DIV/0!", '"a", b']
    assert rows == [(line, [text]) for line, text in enumerate(texts, 4)]

    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with pytest.raises(KgtoolError, match="'Data' and 'Data Copy' each hold a table"):
        Table.find(path, has_x)


def test_true_false_missing_and_infinite_values(write):
    table = Table.find(write("t.csv", "sep=;\nx;a,b,c\nTRUE\nfalse\n-nan(ind)\n#N/A\n-1.#IND\ninf\n"), has_x)
    np.testing.assert_equal(list(table.number_rows("x")), [[1], [0], *[[np.nan]] * 4])


@pytest.mark.parametrize("later", ["3,c,d\n", '3,"c",d\n', '3,c",d\n'])
def test_an_unclosed_quote_swallows_no_row(write, later):
    with pytest.raises(KgtoolError, match="line 3: a quote opens here"):
        rows_of(write("t.csv", f'x,y,z\n1,a,b\n2,"a,b\n{later}'), "x")


def test_a_quoted_cell_may_hold_a_line_break(write):
    table = Table.find(write("t.csv", 'x,y\n1,"a\nb"\n2,5" nail\n'), has_x)
    assert list(table.rows("y")) == [(2, ["a\nb"]), (4, ['5" nail'])]


def test_a_row_may_start_with_a_number_sign_and_a_doubtful_comment_is_named(write, caplog):
    assert rows_of(write("t.csv", "x,y\n#1,a\n#2\n#b,c\n# note\n# 3,d\n"), "x") == [["#1"], ["#2"], ["#b"]]
    assert "line 6: '# 3' is taken for a comment" in caplog.text


def test_a_cell_merged_downwards_is_in_each_of_its_rows(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ([], [None, "x", "y"], [None, 1, "cut"], [None, 2], [None, 3]):
        workbook.active.append(row)
    workbook.active.merge_cells("C3:C4")
    workbook.save(path := tmp_path / "t.xlsx")
    assert rows_of(path, "y") == [["cut"], ["cut"], [""]]


def test_grouped_thousands_are_read_where_they_are_plain():
    cells = ["1,204.5", "1.204,5", "1 204,5", "1'204.5", "\N{MINUS SIGN}1,5", "1,000,000", "1,20.5", "1.204.5", "1 2"]
    assert list(map(parse_number, cells)) == [1204.5, 1204.5, 1204.5, 1204.5, -1.5, 1e6, None, None, None]
