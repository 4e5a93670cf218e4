import pytest

from study import read_manifest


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
    assert kgtool(f"agreement last blank.{kind} --format json").json["missed"] == 3
