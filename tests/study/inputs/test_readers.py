import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding import Meaning, Span
from kg import KgtoolError
from study import PRESETS, find_recordings, read_manifest, read_vocabulary
from study.coding.importing import read_codings
from study.inputs.codebook import read_activities, read_labels
from study.inputs.datasets import convert
from study.inputs.manifest import ManifestRow, write_manifest

CLEAN = "file,start_s,end_s,verb,noun\na.mp4,0.5,1.25,Turn-On,crème brûlée\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffStudy 4, coder B\r\n\r\nFile;Start_S;End_s;VERB;Noun;notes\r\n;;;;\r\na.mp4;0,5;1,25;Turn-On;crème brûlée;x\r\n",
        'noun\tverb\tend_s\tstart_s\tfile\n"crème brûlée"\t Turn-On \t1.25\t.5\ta.mp4\t\n\n',
    ],
)
def test_manifests_as_people_save_them(write, tmp_path, text):
    assert read_manifest(write("m.csv", text)) == [
        ManifestRow(tmp_path / "a.mp4", "a.mp4", Span(0.5, 1.25), None, "Turn-On", "crème brûlée")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,start_s\na,1\n", "no row has a `file` column"),
        ("file,start,end\na,1,2\n", "Name it 'start_s'"),
        ("file,start_s,end_s\na,2,1\n", "line 2: .*cannot end before"),
        ("file,start_s,end_s\na,0:01,0:02\n", "line 2: start_s is '0:01'"),
        ("file,start_s,end_s\na,0,5,1,5\n", "5 cells for 3 columns"),
        ('file,start_s,end_s\na,1,"1,234"\n', "thousands or decimals"),
        ("file,gaze_x,gaze_y\na,320,240\n", "fractions"),
        ("file,verb,verb\na,b,c\n", "two columns are named"),
    ],
)
def test_a_bad_manifest_names_its_cause(write, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_manifest(write("m.csv", text))


def test_labels_are_not_read_for_inference(write):
    assert read_manifest(write("m.csv", "file,verb,verb\na.mp4,cut,pour\n"), labels=False)[0].verb == ""


def test_formulas_stay_text_and_come_back_unchanged(write, tmp_path):
    rows = [ManifestRow(tmp_path / "=a.mp4", "=a.mp4", verb="=1+1", noun="'-x", subject="a'b\"c")]
    write_manifest(rows, text := io.StringIO(), tmp_path)
    assert "'=a.mp4" in text.getvalue()
    assert read_manifest(write("m.csv", text.getvalue())) == rows


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.txt", "bell pepper\nPeanut\n"),
        ("n.txt", "\ufeff# My nouns\r\n\r\n bell pepper \r\n\r\nPeanut\r\nBell-Pepper\r\n"),
        ("n.csv", 'Study 4;;\nNouns;;\n"bell pepper";;\n;;\nPeanut;;\n'),
        ("n.csv", "id,Label\n1,bell pepper\n2,Peanut\n"),
    ],
)
def test_lists_as_people_save_them(write, name, text):
    assert list(read_labels(write(name, text), "noun")) == ["bell pepper", "Peanut"]


def test_a_codebook_with_meanings_and_pairs(write):
    nouns = write("n.csv", "label;description;synonyms\npeanut;a jar of peanut butter;\ncup;;mug|beaker\n")
    pairs = write("p.csv", "Verb,Noun,Allowed\nCut,cup,no\n")
    vocabulary = read_vocabulary(write("v.txt", "cut\nopen\n"), nouns, pairs=pairs)
    assert vocabulary.meanings["noun", "peanut"] == Meaning("a jar of peanut butter")
    assert vocabulary.phrases("noun") == [["a jar of peanut butter"], ["cup", "mug", "beaker"]]
    assert vocabulary.banned == (("cut", "cup"),)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("n.txt", "Nouns of study four\n\ncup\njar\n", "may be a title"),
        ("n.csv", "cup,mug\njar,pot\n", "no header"),
        ("n.txt", "# nothing\n", "lists no noun"),
        ("n.txt", "".join(f"thing {number}\n" for number in range(20_001)), "more than 20,000"),
        ("n.txt", "x" * 301, "longer than 300"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_names_its_cause(write, name, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_vocabulary(nouns=write(name, text))


def test_a_config_overrides_a_preset_or_names_the_setting(write):
    settings = PRESETS["paper"].configured(write("c.toml", "decay = 0.5\n[perception]\nviews = [{crop = 0.3}]\n"))
    assert (settings.knowledge.decay, settings.perception.views[0].crop, settings.reasoning.solver) == (
        0.5,
        0.3,
        "anneal",
    )
    for text in (
        "decai = 1",
        "moments_per_s = 0",
        "solver = 'guess'",
        "views = [{crap = 1}]",
        "decay = nan",
        "decay =",
    ):
        with pytest.raises(KgtoolError, match=r"c\.toml"):
            PRESETS["best"].configured(write("c.toml", text))


def test_a_folder_pairs_videos_with_their_gaze(write, tmp_path):
    expected = {
        "a.mp4": "a.txt", "b.MOV": "b_gaze.csv", "c.mp4": None, "neon/scene.mp4": "neon/gaze.csv",
        "g3/scenevideo.mp4": "g3/gazedata.gz", "core/world.mp4": "core/exports/001/gaze_positions.csv",
    }  # fmt: skip
    for name in (*expected, *filter(None, expected.values()), "core/eye0.mp4", "cover.png", "._a.mp4"):
        write(f"study/{name}", "x")
    folder = tmp_path / "study"
    assert {r.path: r.gaze for r in find_recordings([folder])} == {
        folder / v: g and folder / g for v, g in expected.items()
    }


def test_real_annotations_convert(data, tmp_path):
    epic = convert("epic-kitchens", data / "labels/epic100/EPIC_100_validation.csv", tmp_path)
    assert (len(epic), epic[1].path.name, epic[1].span, epic[1].verb, epic[1].noun) == (
        9668,
        "P01_11.mp4",
        Span(1.56, 2.45),
        "put",
        "plate",
    )
    charades = convert("charades-ego", data / "labels/charades_ego/CharadesEgo_v0_egocentric_test.csv", tmp_path)
    classes = read_activities(data / "labels/charades_ego/actions.csv")
    assert (len(classes), classes["c000"]) == (157, ("hold", "clothes"))
    assert {row.label for row in charades} - {""} <= set(classes)


def test_the_gtea_layouts_convert_with_their_gaze(write, tmp_path):
    video, gaze = write("videos/Ann_Pizza.avi", "x"), write("gaze/Ann_Pizza.txt", "x")
    labels = write("labels/Ann_Pizza.txt", "<pour><milk,cup> (25-48) [1]\n<milk> (1-90)\n")
    (row,) = convert("gtea-gaze-plus", labels.parent, video.parent, gaze=gaze.parent)
    assert row == ManifestRow(video, "Ann_Pizza", Span(1, 2), gaze, "pour", "milk", ("cup",), subject="Ann")
    write("verb_idx.txt", "Turn on 1\n"), write("noun_idx.txt", "bell_pepper 7\n")
    (row,) = convert("egtea", write("test_split1.txt", "P01-R01-Salad-1500-2500-F000036-F000060 3 1 7\n"), tmp_path)
    assert (row.name, row.span, row.verb, row.noun, row.subject) == (
        "P01-R01-Salad",
        Span(1.5, 2.5),
        "turn on",
        "bell pepper",
        "P01",
    )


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
