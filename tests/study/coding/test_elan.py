import re

import pympi
import pytest

from kg import KgtoolError
from study import import_rows
from study.coding.coding import Coding, Entry
from study.coding.elan import Tiers, write_elan
from tests.study.coding.files import eaf, film, imported

GUESSES = (Entry(1, 2, "switch\x0bon", "tap ", is_guess=True), Entry(3, 5, "take out", "bin bag", is_guess=True))


def document(slots, *tiers, header=""):
    """An ELAN file whose slot n has the nth of `slots` as its time, or no time where that is None."""
    values = ["" if time_ms is None else f'TIME_VALUE="{time_ms}"' for time_ms in slots]
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{number}" {value}/>' for number, value in enumerate(values))
    return f"<ANNOTATION_DOCUMENT><HEADER>{header}</HEADER><TIME_ORDER>{order}</TIME_ORDER>{''.join(tiers)}</ANNOTATION_DOCUMENT>"


def tier(name, *annotations, **attributes):
    """A tier of annotations, each its text, which is also its id, and then its two slots, or its parent and previous."""
    elements = []
    for text, first, *rest in annotations:
        if isinstance(first, int):
            tag, links = "ALIGNABLE_ANNOTATION", f'TIME_SLOT_REF1="ts{first}" TIME_SLOT_REF2="ts{rest[0]}"'
        else:
            previous = "".join(f' PREVIOUS_ANNOTATION="{name}"' for name in rest)
            tag, links = "REF_ANNOTATION", f'ANNOTATION_REF="{first}"{previous}'
        value = f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
        elements.append(f'<ANNOTATION><{tag} ANNOTATION_ID="{text}" {links}>{value}</{tag}></ANNOTATION>')
    stated = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f'<TIER TIER_ID="{name}"{stated}>{"".join(elements)}</TIER>'


@pytest.fixture
def exported(tmp_path):
    write_elan(Coding(tmp_path / "a.mp4", GUESSES), [], [], tmp_path / "a.eaf", tmp_path)
    return tmp_path / "a.eaf"


def test_a_coders_own_elan_file_with_other_tiers(tmp_path, kgtool):
    document = pympi.Eaf()
    document.add_linguistic_type("tag", "Symbolic_Association", timealignable=False)
    document.add_tier("Action", part="P07")
    document.add_tier("Thing", "tag", parent="Action")
    document.add_annotation("Action", 1000, 2500, "turn on")
    document.add_ref_annotation("Thing", "Action", 1500, "tap")
    document.add_linked_file("file:///C:/old/laptop/p7.mp4", mimetype="video/mp4")
    document.to_file(tmp_path / "p7.eaf")
    assert "its tiers: default, Action, Thing" in kgtool("import", tmp_path, "--out", tmp_path / "m.csv").err
    (row,) = import_rows(tmp_path, tiers=Tiers("action", "thing"))
    assert (row.path, row.span.end_s, row.verb, row.noun, row.subject) == (
        tmp_path / "p7.mp4",
        2.5,
        "turn on",
        "tap",
        "P07",
    )


def test_a_chain_of_every_tier_type_has_the_times_that_elan_shows(write):
    text = document(
        [0, 20000, 1000, None, None, 13000],
        tier("noun", ("knife", "take"), ("bread", "cut"), ("board", "cut", "bread"), PARENT_REF="verb"),
        tier("verb", ("cut", "middle", "take"), ("take", "middle"), ("wait", "late"), PARENT_REF="step"),
        tier("step", ("late", 4, 5), ("early", 2, 3), ("middle", 3, 4), PARENT_REF="task"),
        tier("task", ("toast", 2, 5), PARENT_REF="meal"),
        tier("meal", ("breakfast", 0, 1), PARTICIPANT="P1", ANNOTATOR="anna"),
    )
    assert imported(write("a.eaf", text), "other_nouns", "subject", "coder") == [
        ("a.mp4", 5, 7, "take", "knife", (), "P1", "anna"),
        ("a.mp4", 7, 9, "cut", "bread", ("board",), "P1", "anna"),
        ("a.mp4", 9, 13, "wait", "", (), "P1", "anna"),
    ]


def test_an_annotation_with_no_time_is_left_out_with_a_warning(write, caplog):
    text = document([0, 1000, None, None], tier("activity", ("cut bread", 0, 1), ("pour milk", 2, 3)))
    assert imported(write("a.eaf", text)) == [("a.mp4", 0, 1, "cut", "bread")]
    assert "1 annotations on the tier 'activity' have no time" in caplog.text


def test_each_participant_has_tiers_of_their_own(write):
    tiers = [tier("verb@P1", ("cut", 0, 1)), tier("noun@P1", ("bread", 0, 1)), tier("activity@P2", ("wash cup", 0, 1))]
    rows = imported(write("a.eaf", document([0, 1000], *tiers)), "subject")
    assert [row[3:] for row in rows] == [("cut", "bread", "P1"), ("wash", "cup", "P2")]


def test_a_coder_may_use_the_verb_tier_here_and_the_activity_tier_there(write):
    tiers = [tier("verb", ("cut", 0, 1)), tier("activity", ("make toast", 0, 2), ("wash cup", 2, 3))]
    rows = imported(write("a.eaf", document([0, 1000, 2000, 3000], *tiers)))
    assert [row[3:] for row in rows] == [("cut", ""), ("wash", "cup")]


def test_the_offset_is_that_of_the_video(write):
    header = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/mic.wav" MIME_TYPE="unknown" TIME_ORIGIN="200"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/b.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="1500"/>'
    )
    text = document([1000, 2500], tier("activity", ("cut bread", 0, 1)), header=header)
    assert imported(write("a.eaf", text)) == [("b.mp4", 2.5, 4, "cut", "bread")]


def test_a_link_is_written_literally_and_read_either_way(tmp_path):
    video = film(tmp_path / "Küche #1" / "100%25 a?.mp4")
    write_elan(Coding(video, GUESSES), [], [], tmp_path / "a.eaf", tmp_path)
    (link,) = pympi.Eaf(tmp_path / "a.eaf").media_descriptors
    assert link["MEDIA_URL"] == f"file://{video}"
    for number, url in enumerate((link["MEDIA_URL"], video.as_uri())):
        (row,) = import_rows(eaf(tmp_path / "coding" / f"{number}.eaf", url, [(0, 1000, "cut bread")]))
        assert row.path == video


@pytest.mark.parametrize("tiers", [Tiers(), Tiers(verb="none"), Tiers(noun="none"), Tiers(activity="none")])
def test_a_guess_is_no_label_whichever_tiers_are_read(exported, tiers):
    assert [row.verb for row in import_rows(exported, tiers=tiers)] == ["", ""]


def test_a_guess_is_no_label_after_all_annotations_are_shifted(exported):
    text = re.sub(r'(?<=TIME_VALUE=")\d+', lambda time: str(int(time[0]) + 250), exported.read_text())
    exported.write_text(text)
    assert imported(exported) == [("a.mp4", 1.25, 2.25, "", ""), ("a.mp4", 3.25, 5.25, "", "")]


def test_an_edit_to_the_activity_of_a_checked_entry_counts(tmp_path):
    write_elan(Coding(tmp_path / "a.mp4", (Entry(0, 1, "cut", "bread"),)), [], [], tmp_path / "a.eaf", tmp_path)
    (tmp_path / "a.eaf").write_text((tmp_path / "a.eaf").read_text().replace(">cut bread<", ">cut cake<"))
    assert imported(tmp_path / "a.eaf") == [("a.mp4", 0, 1, "cut", "cake")]


@pytest.mark.parametrize("guesses", ["[" * 100_000, "[[0, 1, [], {}]]", '[[1e999, 1, "a", "b"]]'], ids=len)
def test_damaged_guesses_give_a_message(write, guesses):
    header = f'<PROPERTY NAME="kgtool:guesses">{guesses}</PROPERTY>'
    with pytest.raises(KgtoolError, match="damaged"):
        import_rows(write("a.eaf", document([0, 1], tier("verb", ("cut", 0, 1)), header=header)))
