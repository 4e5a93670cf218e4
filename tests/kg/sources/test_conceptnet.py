import gzip

import pytest

from kg import KgtoolError
from kg.sources.conceptnet import read_assertions
from kgtool_support import streams
from tests.builders import assertions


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
    ("content", "cause"),
    [
        (gzip.compress(assertions().encode())[:-20], "cut short"),
        (assertions()[:-9], "row 14 is incomplete"),
        ("start,end\na,b\n", "five tab-separated"),
        (assertions().replace("weight", "mass"), "no numeric"),
        (b"x" * (12 << 20), "past the limits"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files_name_their_cause(write, content, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_assertions(write("file", content))
