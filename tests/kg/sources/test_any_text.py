"""Every reader of knowledge answers arbitrary text with rows or with a message."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from kg import KgtoolError
from kg.sources import own
from kg.sources.conceptnet import read_assertions
from kg.sources.numberbatch import read_vectors

PIECES = [
    "/c/en/a",
    "/c/en/b",
    "/r/IsA",
    '{"weight": 1}',
    "start,relation,end\n",
    "2 2\n",
    "1",
    "\t",
    " ",
    ",",
    "\n",
    '"',
    "\0",
]


@given(
    st.sampled_from([read_assertions, read_vectors, own.read_changes]), st.lists(st.sampled_from(PIECES), min_size=1)
)
def test_any_text_gives_rows_or_a_message(tmp_path_factory, reader, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed-knowledge"
    path.write_text("".join(pieces))
    with suppress(KgtoolError):
        assert len(reader(path)[0]) > 0
