import pytest

from study import PRESETS, Workspace, evaluate, read_manifest, read_vocabulary
from study.evaluation.scores import Guess, commonest_pair
from tests.builders import assertions, vectors
from tests.scripted import WORDS, scripted


@pytest.fixture
def manifest(write):
    write("a.rec", "take jar\ntake jar\n-\n-\ncut bread knife\ncut bread knife\npour milk\npour milk\n")
    return write(
        "m.csv",
        "file,start_s,end_s,verb,noun,other_nouns\na.rec,0,2,Take,jar,\na.rec,4,6,cut,bread,knife\na.rec,6,8,pour,cup,\n",
    )


def test_evaluate_scores_beside_its_baselines(manifest):
    with Workspace() as workspace:
        scores = evaluate(
            workspace, scripted(settings=PRESETS["best"].changed(second_object_cost=1)), read_manifest(manifest)
        )
        whole = evaluate(workspace, scripted(), read_manifest(manifest), whole=True)
    assert [scores[name] for name in ("verb", "noun", "word", "exact", "verb_macro", "second_object")] == [
        100,
        66.67,
        83.33,
        66.67,
        100,
        100,
    ]
    assert scores["intervals"]["exact"][0] < 66 < scores["intervals"]["exact"][1]
    assert (scores["baselines"]["majority"]["verb"], scores["baselines"]["no_graph"]["verb"]) == (33.33, 100)
    assert {"preset best, not paper", "no refinement", "second_object_cost is 1.0, not 2.0"} < set(scores["departures"])
    assert [
        whole[name] for name in ("verb_frame_accuracy", "verb_f1_50", "activity_frame_accuracy", "activity_f1_25")
    ] == [100, 100, 75, 66.67]


def test_whole_videos_are_scored_by_class_id_as_in_charades(write):
    activities = write("classes.csv", "class_id,verb,noun\nc0,take,jar\nc1,cut,bread\nc2,pour,milk\n")
    write("a.rec", "take jar\ntake jar\ncut bread\ncut bread\n"), write("b.rec", "pour milk\npour milk\n")
    rows = read_manifest(write("m.csv", "file,start_s,end_s,label\na.rec,0,2,c0\na.rec,2,4,c1\nb.rec,0,2,c2\n"))
    with Workspace() as workspace:
        assert evaluate(workspace, scripted(read_vocabulary(activities=activities)), rows, whole=True)["map"] == 100


def test_the_paper_maps_a_free_choice_to_the_nearest_activity(write):
    with Workspace() as workspace:
        workspace.graph.load_conceptnet(
            write("a.csv", assertions()), numberbatch=write("n.txt", vectors("cut=slice bread=loaf pour milk"))
        )
    listed = read_vocabulary(activities=write("a.txt", "pour milk\nslice loaf\n")).activities
    (segment,) = scripted(type(WORDS)(("cut",), WORDS.nouns, activities=listed), "paper").recognize(
        write("a.rec", "bread")
    )
    assert (segment.noun, segment.activity) == ("bread", "slice loaf")


def test_the_baseline_is_a_pair_that_occurs(write):
    rows = "file,verb,noun\na,take,jar\na,take,cup\na,take,pan\na,cut,bread\na,Cut,bread\na,,\n"
    assert commonest_pair(read_manifest(write("m.csv", rows))) == Guess("cut", "bread")
