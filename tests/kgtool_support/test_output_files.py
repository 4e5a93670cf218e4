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
