from grounding import Span
from study.inputs.codebook import read_activities
from study.inputs.datasets import convert
from study.inputs.manifest import ManifestRow


def test_real_annotations_convert(data, tmp_path):
    epic = convert("epic-kitchens", data / "labels/epic100/EPIC_100_validation.csv", tmp_path)
    assert (len(epic), epic[1].path.name, epic[1].span, epic[1].verb, epic[1].noun) == (
        9668,
        "P01_11.mp4",
        Span(1.56, 2.45),
        "put",
        "plate",
    )
    charades = convert("charades-ego", data / "labels/charades_ego/CharadesEgo_v0_egocentric_test.csv", tmp_path)
    classes = read_activities(data / "labels/charades_ego/actions.csv")
    assert (len(classes), classes["c000"]) == (157, ("hold", "clothes"))
    assert {row.label for row in charades} - {""} <= set(classes)


def test_the_gtea_layouts_convert_with_their_gaze(write, tmp_path):
    video, gaze = write("videos/Ann_Pizza.avi", "x"), write("gaze/Ann_Pizza.txt", "x")
    labels = write("labels/Ann_Pizza.txt", "<pour><milk,cup> (25-48) [1]\n<milk> (1-90)\n")
    (row,) = convert("gtea-gaze-plus", labels.parent, video.parent, gaze=gaze.parent)
    assert row == ManifestRow(video, "Ann_Pizza", Span(1, 2), gaze, "pour", "milk", ("cup",), subject="Ann")
    write("verb_idx.txt", "Turn on 1\n"), write("noun_idx.txt", "bell_pepper 7\n")
    (row,) = convert("egtea", write("test_split1.txt", "P01-R01-Salad-1500-2500-F000036-F000060 3 1 7\n"), tmp_path)
    assert (row.name, row.span, row.verb, row.noun, row.subject) == (
        "P01-R01-Salad",
        Span(1.5, 2.5),
        "turn on",
        "bell pepper",
        "P01",
    )
