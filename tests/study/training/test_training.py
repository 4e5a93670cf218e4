import shutil

import numpy as np
import pytest
import torch
from torchvision.models.video import s3d

from grounding import S3DG, Vocabulary
from kg import KnowledgeGraph
from reasoning.search.candidates import Candidates
from study import Adapter, Workspace, evaluate, read_manifest, train
from study.training.examples import idle_spans
from study.training.refinement import smoothed_actions
from tests.builders import assertions, vectors
from tests.conftest import COFFEE, COFFEE_WORDS
from tests.scripted import WORDS, scripted

DIALECT = {"take jar": "put,cup", "open milk": "pour,bread", "cut knife": "close,jar"}
"""What the front end sees, and what these coders call it."""


@pytest.fixture
def coded(write):
    lines = ["file,start_s,end_s,verb,noun,subject"]
    for person in range(4):
        write(f"{person}.rec", "".join(f"{line}\n" for line in DIALECT) * 6 + "-\n" * person)
        lines += [
            f"{person}.rec,{second},{second + 1},{[*DIALECT.values()][second % 3] if second < 15 else ','},P{person}"
            for second in range(18)
        ]
    return read_manifest(write("m.csv", "\n".join(lines)))


def test_labels_are_learned_and_unseen_labels_still_work(coded, write, tmp_path):
    train(scripted(), coded).save(tmp_path / "adapter")
    adapter = Adapter.load(tmp_path / "adapter")
    assert (adapter.training["labelled"], adapter.training["left_out"], adapter.training["exact"]) == (
        60,
        "people",
        100,
    )
    assert sorted(path.suffix for path in (tmp_path / "adapter").iterdir()) == [".json", ".safetensors"]
    (segment,) = scripted(adapter=adapter).recognize(write("new.rec", "take jar"))
    assert (segment.verb, segment.noun) == ("put", "cup")
    assert "adapter" in {bond.source for bond in segment.best.bonds}


def test_an_adapter_leaves_room_for_labels_it_never_saw(write):
    write("a.rec", "take jar\nopen jar\nput cup\n" * 4)
    rows = "".join(f"a.rec,{n},{n + 1},{('take,jar', 'open,jar', 'put,cup')[n % 3]}\n" for n in range(12))
    adapter = train(scripted(), read_manifest(write("m.csv", f"file,start_s,end_s,verb,noun\n{rows}")))
    (segment,) = scripted(adapter=adapter).recognize(write("new.rec", "cut bread"))
    assert (segment.verb, segment.noun) == ("cut", "bread")


def test_evaluate_flags_what_the_adapter_saw(coded, caplog):
    adapter = train(scripted(), coded[:36])
    with Workspace() as workspace:
        assert evaluate(workspace, scripted(adapter=adapter), coded[36:])["overlap"] == {}
        assert evaluate(workspace, scripted(adapter=adapter), coded[18:])["overlap"] == {
            "recordings": ["1.rec"],
            "subjects": ["P1"],
        }
    assert "Overlap" in caplog.text


def test_only_gaps_that_were_left_on_purpose_are_idle(write):
    rows = read_manifest(write("m.csv", "file,start_s,end_s,verb\na,0,1,x\na,2,3,x\na,4,5,\na,6,7,x\na,60,61,x\n"))
    assert [(span.start_s, span.end_s) for span in idle_spans(rows)] == [(1, 2)]


def test_smoothing_keeps_the_five_commonest_actions_of_each_frames_ten_best():
    def frame(*actions):
        ranks = np.arange(len(actions))
        return Candidates(np.column_stack([actions, ranks]), ranks.astype(float), np.ones(len(ranks)))

    assert smoothed_actions([frame(1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 9, 9, 9, 9, 9), frame(7, 2, 2)]) == [2, 1, 7, 3, 4]


@pytest.fixture
def knowledge(write):
    edges = ";".join(
        f"{noun} UsedFor {verb} {1 + number}"
        for number, (verb, noun) in enumerate(zip(WORDS.verbs, WORDS.nouns * 2, strict=False))
    )
    words = vectors("take=grab open pour close put cut drink stir wash")
    KnowledgeGraph().load_conceptnet(write("a.csv", assertions(edges)), numberbatch=write("n.txt", words))


def test_refinement_never_reads_labels_and_stops_when_the_error_does(knowledge, coded, write):
    adapter = train(scripted(settings="paper"), coded)
    errors = [one["held_out_error"] for one in adapter.training["rounds"]]
    assert [one["kept"] for one in adapter.training["rounds"]].index(True) == np.argmin(errors)
    assert errors[:-1] == sorted(errors[:-1], reverse=True)
    blind = train(scripted(settings="paper"), read_manifest(coded[0].path.with_name("m.csv"), labels=False))
    assert (blind.arrays["mapper.weights"] == adapter.arrays["mapper.weights"]).all()
    glove = train(
        scripted(settings="paper"),
        coded,
        word_vectors=write("glove.txt", vectors("take open pour put", seed=4)),
        rounds=1,
    )
    assert glove.words == ["take", "open", "pour", "put"]
    (segment,) = scripted(Vocabulary(("grab", *WORDS.verbs[1:]), WORDS.nouns), "paper", adapter=adapter).recognize(
        write("b.rec", "jar")
    )
    assert any(bond.source == "mapper" for bond in segment.best.bonds)


@pytest.mark.parametrize(("kind", "network"), [("s3dg", S3DG), ("s3d", s3d)])
def test_a_video_network_changes_the_third_term(clip, knowledge, kgtool, write, tmp_path, kind, network):
    """The real weights cannot be shipped, so generated ones stand in; they show the wiring and nothing else."""
    torch.save(network().state_dict(), checkpoint := tmp_path / "weights.pth")
    shutil.copy(COFFEE, tmp_path)
    common = (
        "--manifest",
        write("m.csv", "file,start_s,end_s\ncoffee.mp4,0,1\ncoffee.mp4,1,2\n"),
        "--preset",
        "paper",
        *COFFEE_WORDS,
    )
    trained = kgtool(
        "train", *common, "--clip-features", kind, "--checkpoint", checkpoint, "--out", tmp_path / "a", "--rounds", 2
    )
    assert "Round 1" in trained.err

    def third_term(*options):
        assert kgtool("infer", *common, *options).code == 0
        return sum(
            bond["energy"] for bond in kgtool("explain last --format json").json["bonds"] if bond["source"] == "mapper"
        )

    assert third_term() == 0 != third_term("--adapter", tmp_path / "a")
    assert "made for other features" in kgtool("infer", COFFEE, "--preset", "fast", "--adapter", tmp_path / "a").err
    torch.save(network().state_dict(), checkpoint)
    assert "its clips is" in kgtool("infer", *common, "--adapter", tmp_path / "a").err
