import pympi
import pytest
from PIL import Image

from kg import KgtoolError
from study import Workspace, codings_named, find_recordings, import_rows
from tests.scripted import scripted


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
        ("missed", 6, None),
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
