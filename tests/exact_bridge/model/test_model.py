"""Training and the bridge, with real CLIP weights, on a bar that sinks and on its time reversal."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from exact_bridge import EventModel, train
from exact_bridge.afe import Framing
from exact_bridge.clips import Clip
from exact_bridge.model.card import Recipe
from exact_bridge.model.training import Trainer
from grounding.cache import EmbeddingCache

QUICK = Recipe(framing=Framing("count", max_frames=2), epochs=12, batch=4)
LABELS = ["sit down", "stand up"] * 6


def save_clip(path, number):
    """Odd clips are the even one before, played backwards."""
    rng, t = np.random.default_rng(number // 2), np.linspace(0, 1, 3000)
    x, y, on = rng.integers(10, 50, len(t)), 10 + 35 * t + rng.uniform(0, 8, len(t)), rng.random(len(t)) < 0.5
    order = slice(None, None, -1 if number % 2 else 1)
    np.savez(
        path,
        t=(t * 1e6).astype(int),
        x=x[order],
        y=y.astype(int)[order],
        p=on[order] ^ bool(number % 2),
        width=64,
        height=64,
    )
    return path


@pytest.fixture(scope="module")
def folder(clip, tmp_path_factory):
    """Twelve clips to train on, four more, and a model."""
    folder = tmp_path_factory.mktemp("events")
    clips = [Clip(save_clip(folder / f"{number}.npz", number)) for number in range(16)]
    (folder / "test.csv").write_text("file,label\n" + "".join(f"{12 + n}.npz,{LABELS[n]}\n" for n in range(4)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGTOOL_HOME", str(folder / "home"))
        train(clips[:12], LABELS, folder / "model", QUICK)
    return folder


@pytest.fixture
def clips(folder, monkeypatch):
    monkeypatch.setenv("KGTOOL_HOME", str(folder / "home"))
    return [Clip(folder / f"{number}.npz") for number in range(16)]


def test_a_clip_is_told_from_its_time_reversal_the_same_way_every_time(folder, clips):
    model = EventModel.load(folder / "model")
    together = model.read(clips[12:])
    assert [model.card.labels[reading.logits.argmax()] for reading in together] == LABELS[:4]
    (alone,) = model.read(clips[13:14])
    assert (alone.logits.tolist(), alone.uncertainty) == (together[1].logits.tolist(), together[1].uncertainty)
    assert alone.uncertainty > 0


def test_interrupted_training_resumes_to_the_same_model(folder, clips, tmp_path, monkeypatch):
    run_epoch, epochs = Trainer.run_epoch, []

    def counted(self, epoch):
        epochs.append(epoch)
        if len(epochs) == 8:
            raise KeyboardInterrupt
        run_epoch(self, epoch)

    monkeypatch.setattr(Trainer, "run_epoch", counted)
    with pytest.raises(KeyboardInterrupt):
        train(clips[:12], LABELS, tmp_path, QUICK)
    resumed, undisturbed = (
        train(clips[:12], LABELS, tmp_path, QUICK).state_dict(),
        EventModel.load(folder / "model").state_dict(),
    )
    assert epochs == [*range(8), *range(7, 12)]
    assert all(torch.equal(resumed[name], undisturbed[name]) for name in resumed)


def test_training_keeps_embeddings_in_the_cache_that_it_is_given(folder, home, tmp_path):
    clips = [Clip(folder / f"{number}.npz") for number in range(2)]
    train(clips, LABELS[:2], tmp_path / "model", replace(QUICK, epochs=1), cache=EmbeddingCache(tmp_path / "given"))
    assert list((tmp_path / "given").rglob("*.*"))
    assert not list(home.rglob("embeddings*"))


def test_fine_tuning_changes_the_encoder_and_keeps_it(clip, clips, tmp_path):
    train(clips[:2], LABELS[:2], tmp_path, replace(QUICK, finetune=True, epochs=3, motion_maps=False))
    assert not torch.equal(EventModel.load(tmp_path).visual.proj, clip.network.visual.proj)


def test_classify_and_search(folder, clips, kgtool):
    model, manifest = ("--model", folder / "model", "--format", "json"), ("--manifest", folder / "test.csv")
    assert [(row["file"], row["label"]) for row in kgtool("events", "classify", *manifest, *model).json][1] == (
        "13.npz",
        "stand up",
    )
    assert {row["file"] for row in kgtool("events", "search", "stand up", *manifest, *model).json[:2]} == {
        "13.npz",
        "15.npz",
    }
    assert kgtool("events", "search", folder / "12.npz", *model).json[0]["label"] == "sit down"


@pytest.mark.parametrize("second", [12, 13])
def test_a_pause_between_two_actions_is_idle(folder, kgtool, tmp_path, second):
    before, after = (np.load(folder / f"{number}.npz") for number in (12, second))
    joined = {key: np.concatenate([before[key], after[key] + (3_000_000 if key == "t" else 0)]) for key in "txyp"}
    np.savez(tmp_path / "long.npz", width=64, height=64, **joined)
    outcome = kgtool("infer", tmp_path / "long.npz", "--events-model", folder / "model", "--format", "json")
    first, *_, last = segments = outcome.json["segments"]
    assert (first["verb"], first["noun"], last["verb"]) == ("sit down", None, LABELS[second - 12])
    assert not any(segment["start_s"] < 2 < segment["end_s"] for segment in segments)


def test_the_bridge_feeds_the_same_reasoner(folder, kgtool, tmp_path):
    model = ("--events-model", folder / "model", "--format", "json")
    kgtool("infer", folder / "12.npz", *model)
    assert "sit down (action" in kgtool("explain last").out
    assert kgtool("evaluate", "--manifest", folder / "test.csv", *model).json["exact"] == 100
    assert kgtool("train", "--manifest", folder / "test.csv", "--out", tmp_path / "adapter", *model).code == 0


def test_with_no_model_plain_clip_is_used_and_says_so(folder, kgtool, write):
    outcome = kgtool(
        "infer", folder / "0.npz", "--verbs", write("v.txt", "open\n"), "--nouns", write("n.txt", "jar\ndoor\n")
    )
    assert (outcome.code, "plain CLIP" in outcome.err) == (0, True)
