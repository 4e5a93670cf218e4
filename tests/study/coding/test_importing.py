import gzip

import pytest

from kg import KgtoolError
from study import Selection, import_rows, read_manifest
from study.coding.boris import write_boris
from study.coding.coding import Coding, Entry
from study.coding.elan import write_elan
from study.coding.reading import read_codings
from tests.study.coding.files import eaf, film, imported, observation, project

CUT = (1, 2, "", "cut", "bread")


@pytest.mark.parametrize("kind", ["eaf", "boris"])
def test_an_export_comes_back_whole_once_it_is_reviewed(video, kgtool, kind):
    kgtool(f"export last --to {kind} --out coding/a.{kind}")
    assert kgtool("import coding --out m.csv --reviewed all --subject 'a&(.)'").code == 0
    rows = read_manifest("m.csv")
    assert [(row.path, row.span.start_s, row.verb, row.noun, row.subject) for row in rows][1:] == [
        (video, 2, "=1+1", "</script>", "b"),
        (video, 6, "a'b\"c", "crème", "b"),
    ]
    assert kgtool("agreement m.csv last --format json").json["event_kappa"] == 1
    kgtool(f"export last --to {kind} --out blank.{kind} --blank")
    assert kgtool(f"agreement last blank.{kind} --format json").json["invented"] == 3


def test_a_coding_of_checked_entries_and_guesses_comes_back_whole(tmp_path):
    entries = (
        Entry(0, 1, "cut|chop", "salt, (coarse)", other_nouns=("knife", "a|b`~")),
        Entry(1, 2, "turn on", "None", is_guess=True, other_nouns=("cup (large)",)),
        Entry(2, 3, "sit down", is_guess=True),
        Entry(4, 5, "wait"),
    )
    coding = Coding(film(tmp_path / "a.mp4"), entries, subject="P|1", coder="anna")
    write_boris([coding], ["take"], ["cup"], tmp_path / "a.boris")
    write_elan(coding, ["take"], ["cup"], tmp_path / "a.eaf", tmp_path)
    for name in ("a.boris", "a.eaf"):
        (read,) = read_codings(tmp_path / name)
        assert (read.video, read.entries, read.subject, read.coder) == (coding.video, entries, "P|1", "anna")
        assert [row.other_nouns for row in import_rows(tmp_path / name)] == [entries[0].other_nouns, (), (), ()]


def test_stray_and_damaged_files_are_named_and_the_rest_imported(tmp_path, write, kgtool):
    eaf(tmp_path / "a.eaf", "a.mp4", [(0, 1000, "cut bread")])
    (tmp_path / "people.csv").write_bytes("name\nRenée\n".encode("cp1252"))
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)))
    for name in ("broken.eaf", "broken.boris", ".trash/old.eaf"):
        write(name, "<")
    outcome = kgtool("import", tmp_path, "--out", tmp_path / "m.csv")
    assert (outcome.code, len(read_manifest(tmp_path / "m.csv"))) == (0, 1)
    assert all(name in outcome.err for name in ("people.csv", "binary.csv", "broken.eaf", "broken.boris"))
    assert "old.eaf" not in outcome.err
    assert "never overwritten" in kgtool("import", tmp_path, "--out", tmp_path / "broken.eaf", "--force").err


def test_a_trackers_gaze_is_paired_as_infer_pairs_it(tmp_path):
    film(tmp_path / "scenevideo.mp4")
    sample = b'{"type":"gaze","timestamp":0.0,"data":{"gaze2d":[0.5,0.5]}}\n'
    (tmp_path / "gazedata.gz").write_bytes(gzip.compress(sample))
    (row,) = import_rows(eaf(tmp_path / "coding.eaf", "file:///D:/scenevideo.mp4", [(0, 1000, "cut bread")]))
    assert row.gaze == tmp_path / "gazedata.gz"


@pytest.mark.parametrize("present", [[], ["world.mp4"], ["P01/world.mp4"], ["P01/world.mp4", "P02/world.mp4"]])
def test_videos_of_one_name_stay_apart(tmp_path, write, present):
    for name in present:
        write(name, "video")
    observations = {name: observation([f"D:\\study\\{name}\\world.mp4"], [CUT]) for name in ("P01", "P02")}
    rows = import_rows(write("a.boris", project(**observations)), subject=r"(P\d+)/world")
    assert [(row.path, row.subject) for row in rows] == [(tmp_path / name / "world.mp4", name) for name in observations]


def test_a_video_is_found_by_the_longest_tail_of_its_path(tmp_path, write):
    write("coding/world.mp4", "another")
    video = write("videos/P01/world.mp4", "video")
    (row,) = import_rows(eaf(tmp_path / "coding/a.eaf", "file:///D:/s/videos/P01/world.mp4", [(0, 1, "cut")]))
    assert row.path == video


def test_rows_keep_their_subject_unless_the_wearer_is_named(write, caplog):
    both = observation(["a.mp4"], [(1, 3, "P1", "cut", "bread"), (2, 5, "partner", "wash", "cup")])
    path = write("a.boris", project(both=both, alone=observation(["b.mp4"], [CUT])))
    assert [row.subject for row in import_rows(path)] == ["P1", "partner", ""]
    assert "--wearer" in caplog.text
    assert [row.subject for row in import_rows(path, selection=Selection(wearers=("p1",)))] == ["P1", ""]
    with pytest.raises(KgtoolError, match="--subject would merge"):
        import_rows(path, subject="a|b")


def test_rows_keep_their_coder_unless_one_is_chosen(write, kgtool, tmp_path):
    second = observation(["a.mp4"], [(3, 4, "", "pour", "milk")], independent_variables={"Observer": "Ben"})
    path = write("a.boris", project(first=observation(["a.mp4"], [CUT]), second=second))
    assert [row[3:] for row in imported(path, "coder")] == [("cut", "bread", "first"), ("pour", "milk", "second")]
    for option in ("--coder=ben", "--observation=sec*"):
        kgtool("import", path, option, "--out", tmp_path / "m.csv", "--force")
        assert [row.verb for row in read_manifest(tmp_path / "m.csv")] == ["pour"]
    with pytest.raises(KgtoolError, match="'first', 'second'"):
        import_rows(path, selection=Selection(observation="third"))
