import pytest

from kgtool_support.errors import KgtoolError
from kgtool_support.output_files import output_file


def test_an_existing_file_is_replaced_only_by_force(write):
    target = write("out.csv", "old")
    with pytest.raises(KgtoolError, match="--force"):
        output_file(target, force=False)
    with output_file(target, force=True) as draft:
        draft.write_text("new")
    assert target.read_text() == "new"


def test_an_input_is_never_replaced_even_under_another_name(tmp_path, write):
    source, link = write("in.csv", "data"), tmp_path / "link.csv"
    link.symlink_to(source)
    with pytest.raises(KgtoolError, match="is an input"):
        output_file(link, force=True, inputs=[None, source])


@pytest.mark.parametrize("name", ["ledger.sqlite", "ledger.sqlite-journal", "Knowledge.json", "graph/x", "layers/x"])
def test_the_stores_are_never_replaced_even_through_a_link(home, tmp_path, name):
    home.mkdir()
    (tmp_path / "link").symlink_to(home)
    for folder in (home, tmp_path / "link"):
        with pytest.raises(KgtoolError, match="stores your work"):
            output_file(folder / name, force=True)
    with output_file(home / "mine.csv", force=False) as draft:
        draft.touch()


def test_a_ledger_or_an_adapter_elsewhere_is_never_replaced(write):
    for file in (write("shared.db", b"SQLite format 3\0..."), write("mine/adapter.json", "{}")):
        with pytest.raises(KgtoolError, match="stores your work"):
            output_file(file, force=True)
