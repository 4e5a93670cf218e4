import pytest

from kg import KgtoolError
from study import Adapter, Recognizer, read_manifest, train
from study.inputs.vocabulary import choose_vocabulary
from tests.scripted import WORDS, ScriptedLooks, scripted

SEEN = ("take jar", "open milk", "cut knife")


def manifest(write, labels, count=18):
    write("a.rec", "".join(f"{line}\n" for line in SEEN) * 6)
    rows = "".join(f"a.rec,{second},{second + 1},{labels[second % 3]}\n" for second in range(count))
    return read_manifest(write("m.csv", f"file,start_s,end_s,verb,noun\n{rows}"))


@pytest.mark.parametrize("count", [6, 18])
def test_nouns_are_learned_with_no_verb_anywhere(write, tmp_path, count):
    train(scripted(), manifest(write, (",cup", ",bread", ",jar"), count)).save(tmp_path / "adapter")
    adapter = Adapter.load(tmp_path / "adapter")
    (segment,) = scripted(adapter=adapter).recognize(write("new.rec", "take jar"))
    assert (segment.verb, segment.noun) == ("take", "cup")
    assert (adapter.verbs, adapter.training["labelled"]) == ([], count)
    assert "verb" not in adapter.training
    vocabulary = choose_vocabulary(adapter=adapter)
    assert vocabulary.nouns == ("jar", "bread", "cup")
    assert vocabulary.verbs == choose_vocabulary().verbs


def test_rows_with_and_without_verbs_train_together(write):
    adapter = train(scripted(), manifest(write, ("put,cup", ",bread", "close,jar")))
    assert adapter.verbs == ["close", "put"]
    assert [adapter.training[name] for name in ("labelled", "segments", "noun")] == [18, 12, 100]
    (segment,) = scripted(adapter=adapter).recognize(write("new.rec", "open milk"))
    assert segment.noun == "bread"


def test_a_lone_noun_must_be_in_the_vocabulary(write):
    rows = manifest(write, (",cup", ",kettle", ","))
    assert choose_vocabulary(labelled=rows).nouns == ("cup", "kettle")
    with pytest.raises(KgtoolError, match="its noun 'kettle' is not in the vocabulary"):
        train(scripted(), rows)


def test_fixations_alone_need_no_evidence_of_actions(write):
    class OnlyLooks(ScriptedLooks):
        def evidence(self, recording, query):
            raise AssertionError("actions were looked for")

    write("a.rec", "take jar\n")
    rows = "file,start_s,end_s,gaze_x,gaze_y,noun\na.rec,0,0.4,0.5,0.5,cup\na.rec,0.5,0.9,0.5,0.5,cup\n"
    adapter = train(Recognizer(WORDS, front_end=OnlyLooks()), read_manifest(write("m.csv", rows)))
    assert (adapter.training["fixations"], adapter.head("noun")) == (2, None)
