import pympi
import pytest
from PIL import Image

from kg import KgtoolError
from study import Workspace, agreement, codings_named, find_recordings, import_rows
from tests.scripted import scripted
from tests.study.coding.files import eaf, observation, project

CUT = (1, 2, "", "cut", "bread")
POUR = (1, 2, "", "pour", "milk")


def compare(first, second, **options):
    return agreement(codings_named(str(first)), codings_named(str(second)), **options)


@pytest.mark.parametrize(
    ("changed", "deleted"),
    [(["verb"], ["verb", "noun", "activity"]), (["activity"], ["activity"]), (["verb", "activity"], ["verb"])],
)
def test_an_edit_in_elan_is_exactly_what_agreement_reports(video, kgtool, changed, deleted):
    kgtool("export last --to eaf --out a.eaf")
    document = pympi.Eaf("a.eaf")
    assert set(document.controlled_vocabularies) == set(document.get_tier_names()) == {"verb", "noun", "activity"}
    for tier in changed:
        document.remove_annotation(tier, 500)
        document.add_annotation(tier, 0, 2000, {"verb": "open", "activity": "open jar"}[tier])
    for tier in deleted:
        document.remove_annotation(tier, 7000)
    document.to_file("b.eaf")
    found = kgtool("agreement last b.eaf --out picture.png --format json").json
    assert [(row["kind"], row["start_s"], row["b"]) for row in found["disagreements"]] == [
        ("relabelled", 0, "open jar"),
        ("invented", 6, None),
    ]
    assert (found["agreed"], found["event_kappa"], found["time_kappa"]) == (
        1,
        pytest.approx(0.25),
        pytest.approx(0.385, abs=0.01),
    )
    assert Image.open("picture.png").width > 300
    assert [(row.verb, row.noun) for row in import_rows("b.eaf")] == [("open", "jar"), ("", "")], "a guess is no label"


def test_a_run_is_looked_up_in_the_ledger_that_is_given(tmp_path, write):
    with Workspace(ledger=f"sqlite:///{tmp_path}/team.db") as workspace:
        workspace.infer(scripted(), find_recordings([write("a.rec", "put cup")]))
    (coding,) = codings_named("last", ledger=workspace.ledger)
    assert [entry.activity for entry in coding.entries] == ["put cup"]
    with pytest.raises(KgtoolError, match="no run 'last'"):
        codings_named("last")


@pytest.mark.parametrize("sides", ["last m.csv", "m.csv last"])
def test_the_reference_is_the_persons_coding_on_either_side(video, kgtool, write, sides):
    write("m.csv", f"file,start_s,end_s,verb,noun\n{video},20,21,cut,bread\n")
    found = kgtool(f"agreement {sides} --format json").json
    assert (found["reference"], found["missed"], found["invented"]) == ("m.csv", 1, 3)


def test_a_run_is_matched_by_content_after_its_video_moves(video, write, tmp_path):
    video = tmp_path / video
    video.rename(tmp_path / "renamed.mp4")
    video.write_text("another recording")
    assert compare("last", write("a.csv", "file,start_s,end_s,verb\nrenamed.mp4,20,21,cut\n")).missed == 1
    with pytest.raises(KgtoolError, match="share no recording"):
        compare("last", write("b.csv", f"file,start_s,end_s,verb\n{video},20,21,cut\n"))


@pytest.mark.parametrize("present", [False, True])
def test_videos_of_one_name_are_not_one_recording(tmp_path, write, present):
    for name in ("P01", "P02"):
        eaf(tmp_path / f"{name}.eaf", f"file:///D:/study/{name}/000/world.mp4", [(0, 1000, "cut bread")])
        if present:
            write(f"{name}/000/world.mp4", name)
    with pytest.raises(KgtoolError, match=r"share no recording.*--by-name"):
        compare(tmp_path / "P01.eaf", tmp_path / "P02.eaf")
    assert compare(tmp_path / "P01.eaf", tmp_path / "P02.eaf", by_name=True).agreed == 1


def test_codings_from_two_machines_are_paired_without_their_videos(tmp_path):
    for coder, root in (("anna", "D:/study"), ("ben", "home/ben")):
        for name in ("P01", "P02"):
            activity = "cut bread" if name == "P01" else f"pour {coder}"
            eaf(tmp_path / coder / f"{name}.eaf", f"file:///{root}/{name}/world.mp4", [(0, 1000, activity)])
    found = compare(tmp_path / "anna", tmp_path / "ben")
    assert (found.agreed, [row["file"] for row in found.disagreements]) == (1, ["P02/world.mp4"])


def test_a_project_named_twice_compares_the_two_observations_of_each_video(write):
    once = observation(["b.mp4"], [CUT])
    path = write("a.boris", project(anna=observation(["a.mp4"], [CUT]), ben=observation(["a.mp4"], [POUR]), once=once))
    found = compare(path, path)
    assert (found.agreed, [(row["a"], row["b"]) for row in found.disagreements]) == (0, [("cut bread", "pour milk")])


def test_options_choose_among_three_observations(write, kgtool):
    bouts = {"anna": CUT, "ben": POUR, "cleo": CUT}
    path = write("a.boris", project(**{name: observation(["a.mp4"], [bout]) for name, bout in bouts.items()}))
    assert "--observation-a and --observation-b" in kgtool("agreement", path, path).err
    assert "--observation-b or --coder-b" in kgtool("agreement", path, path, "--observation-a=anna").err
    found = kgtool("agreement", path, path, "--observation-a=anna", "--observation-b=cleo", "--format=json").json
    assert found["agreed"] == 1


def test_subjects_are_compared_one_by_one_or_the_wearer_is_asked_for(write, kgtool):
    bouts = [(1, 2, "me", "cut", "bread"), (1, 2, "you", "pour", "milk")]
    both = write("a.boris", project(o=observation(["a.mp4"], bouts)))
    found = compare(both, write("b.boris", project(o=observation(["a.mp4"], bouts[:1]))))
    assert (found.agreed, found.missed) == (1, 1)
    manifest = write("m.csv", "file,start_s,end_s,verb,noun\na.mp4,1,2,cut,bread\n")
    assert "--wearer" in kgtool("agreement", both, manifest).err
    assert kgtool("agreement", both, manifest, "--wearer=me", "--format=json").json["disagreements"] == []


def test_a_project_agrees_with_its_import_though_its_subjects_act_in_one_chapter_only(write, kgtool):
    path = write("a.boris", project(o=observation(["a.mp4", "b.mp4"], [CUT, (9, 10, "me", "pour", "milk")])))
    kgtool("import", path, "--out", path.with_name("m.csv"))
    found = compare(path.with_name("m.csv"), path)
    assert (found.agreed, found.disagreements) == (2, [])


def test_point_events_alone_give_no_kappa_over_time(write):
    nods = {name: observation(["a.mp4"], [(time_s, time_s, "", "nod", "")]) for name, time_s in (("a", 1), ("b", 5))}
    path = write("a.boris", project(**nods))
    found = compare(path, path)
    assert (found.time_kappa, found.agreed, found.missed, found.invented) == (None, 0, 1, 1)
