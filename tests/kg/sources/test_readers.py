import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg import KgtoolError
from kg.sources import own
from kg.sources.conceptnet import read_assertions
from kg.sources.numberbatch import read_vectors
from kgtool_support import streams
from tests.builders import assertions, vectors


def test_senses_merge_and_foreign_rows_are_dropped(write):
    text = assertions(
        "/c/en/knife/n/wn/artifact IsA /c/en/tool/n 2; knife IsA tool 1; /c/en/cut/v RelatedTo /c/en/cut/n 1;"
        "knife Synonym /c/fr/couteau 1; knife ExternalURL http://example.org/c/en/knife 1"
    )
    edges, read = read_assertions(write("a.csv", text))
    assert (edges.rows(), read) == ([("knife", "IsA", "tool", 2.0)], 5)


def test_nan_null_and_quotes_are_ordinary_text(write):
    edges, _ = read_assertions(write("a.csv", assertions('nan IsA null 1; 5"_disk IsA "disk 1')))
    assert set(edges.select("start", "end").rows()) == {("nan", "null"), ('5"_disk', '"disk')}


def test_the_official_sample(data):
    edges, read = read_assertions(data / "conceptnet/official-sample.csv")
    assert read == 764
    assert 80 < len(edges) <= 96
    assert not edges["start"].str.contains("/").any()


@pytest.mark.parametrize("saved", [gzip.compress, lambda raw: b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n\r\n")])
def test_other_savings_and_small_chunks_change_nothing(write, monkeypatch, saved):
    plain, _ = read_assertions(write("a.csv", assertions()))
    monkeypatch.setattr(streams, "CHUNK_BYTES", 200)
    assert read_assertions(write("b", saved(assertions().encode())))[0].equals(plain)


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        (read_assertions, gzip.compress(assertions().encode())[:-20], "cut short"),
        (read_assertions, assertions()[:-9], "row 14 is incomplete"),
        (read_assertions, "start,end\na,b\n", "five tab-separated"),
        (read_assertions, assertions().replace("weight", "mass"), "no numeric"),
        (read_assertions, b"x" * (12 << 20), "past the limits"),
        (read_vectors, vectors("a b c").rsplit("\n", 2)[0], "promises 3 vectors and holds 2"),
        (read_vectors, vectors("a b c")[:-200], "incomplete"),
        (read_vectors, assertions(), "not word vectors"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files_name_their_cause(write, reader, content, cause):
    with pytest.raises(KgtoolError, match=cause):
        reader(write("file", content))


def test_both_key_styles_and_glove_give_the_same_unit_vectors(write):
    bare, _ = read_vectors(write("en.txt", vectors("knife nan null")))
    keyed = vectors("knife nan null couteau", prefix="/c/en/").replace("/c/en/couteau", "/c/fr/couteau")
    assert read_vectors(write("all.txt", keyed))[0].equals(bare)
    assert read_vectors(write("glove.txt", vectors("knife nan null").partition("\n")[2]))[0].equals(bare)
    assert bare["name"].to_list() == ["knife", "nan", "null"]
    assert np.linalg.norm(bare["embedding"].to_numpy(), axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    [
        "start,relation,end,weight\npipette,UsedFor,move liquid,1.5\n",
        "\ufeffLab terms\r\n\r\nEnd;Start;Weight;RELATION\r\n;;;\r\nMove the liquid;Pipette;1,5;used for\r\n",
        "/c/en/pipette\t/r/UsedFor\t/c/en/move_liquid\t1.5\n",
    ],
)
def test_knowledge_files_as_people_save_them(write, text):
    assert own.read_changes(write("k.csv", text)) == [("pipette", "UsedFor", "move_liquid", 1.5, "add")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,Likes,b,,", "not a ConceptNet relation"),
        ("a,IsA,a,,", "two different"),
        ("a,IsA,b,-1,", "positive"),
        ("a,IsA,b,,drop", "add, ban or forget"),
    ],
)
def test_a_bad_knowledge_row_is_named(write, row, cause):
    with pytest.raises(KgtoolError, match=f"line 2: .*{cause}"):
        own.read_changes(write("k.csv", f"start,relation,end,weight,action\n{row}\n"))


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
