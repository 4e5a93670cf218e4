import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from kg import KgtoolError
from study import PRESETS, read_manifest, read_vocabulary
from study.coding.reading import read_codings
from study.inputs.codebook import read_activities
from study.inputs.datasets import convert

PIECES = [
    "file",
    "start_s",
    "end_s",
    "verb",
    "noun",
    "label",
    "1",
    "-1",
    "nan",
    ",",
    ";",
    "\t",
    "\n",
    '"',
    " ",
    "\0",
    "=",
    "[",
    "é",
]


READERS = {
    "m.csv": read_manifest, "v.csv": read_vocabulary, "a.txt": read_activities, "c.toml": PRESETS["best"].configured,
    "e.csv": lambda path: convert("epic-kitchens", path, path.parent),
}  # fmt: skip


JSON = st.recursive(
    st.sampled_from([None, 1, "a", "1", "State event"]),
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["events", "file", "type", "code", "1"]), inner)
    ),
)


TAGS = [
    '<TIER TIER_ID="verb">',
    "</TIER>",
    "<ANNOTATION><REF_ANNOTATION/></ANNOTATION>",
    "<TIME_SLOT/>",
    "<HEADER/>",
    "<TIER/>",
    "<",
]


@given(st.sampled_from(list(READERS)), st.lists(st.sampled_from(PIECES), min_size=1, max_size=25))
def test_any_text_gives_a_result_or_a_message(tmp_path_factory, name, pieces):
    (path := tmp_path_factory.getbasetemp() / name).write_text("".join(pieces))
    with suppress(KgtoolError):
        assert READERS[name](path)


@given(JSON, JSON, st.lists(st.sampled_from(TAGS), max_size=6))
def test_any_coding_file_gives_codings_or_a_message(tmp_path_factory, behaviours, observation, tags):
    project = json.dumps({"behaviors_conf": behaviours, "observations": {"o": observation}})
    for name, text in (("f.boris", project), ("f.eaf", f"<ANNOTATION_DOCUMENT>{''.join(tags)}</ANNOTATION_DOCUMENT>")):
        (path := tmp_path_factory.getbasetemp() / name).write_text(text)
        with suppress(KgtoolError):
            assert read_codings(path)
