from study import find_recordings


def test_a_folder_pairs_videos_with_their_gaze(write, tmp_path):
    expected = {
        "a.mp4": "a.txt", "b.MOV": "b_gaze.csv", "c.mp4": None, "neon/scene.mp4": "neon/gaze.csv",
        "g3/scenevideo.mp4": "g3/gazedata.gz", "core/world.mp4": "core/exports/001/gaze_positions.csv",
    }  # fmt: skip
    for name in (*expected, *filter(None, expected.values()), "core/eye0.mp4", "cover.png", "._a.mp4"):
        write(f"study/{name}", "x")
    folder = tmp_path / "study"
    assert {r.path: r.gaze for r in find_recordings([folder])} == {
        folder / v: g and folder / g for v, g in expected.items()
    }
