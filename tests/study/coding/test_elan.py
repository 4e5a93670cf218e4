import pympi

from study import import_rows
from study.coding.elan import Tiers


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
