import numpy as np
import openpyxl
import pytest

from grounding.gaze import GazeOptions, Scene, find_fixations, read_gaze
from grounding.video.footage import Footage
from kg import KgtoolError

START_NS = 1_700_000_000 * 10**9
TENTH_NS = 10**8


def scene(video, frames, fps=10):
    return Scene.of(Footage(video, (160, 120), np.arange(frames) / fps, frames / fps))


def lines(header, rows):
    return "\n".join([header, *map(str, rows)]) + "\n"


@pytest.fixture
def trimmed_export(write, tmp_path):
    """Frames 100 to 149 of a Pupil Core recording of 200, at 10 a second."""
    np.save(tmp_path / "world_timestamps.npy", 900 + np.arange(200) / 10)
    frames = range(100, 150)
    write("exports/000/world_timestamps.csv", lines("# timestamps [seconds]", (900 + n / 10 for n in frames)))
    rows = (f"{900 + n / 10},{n},0.5,0.5" for n in frames)
    return write("exports/000/gaze_positions.csv", lines("gaze_timestamp,world_index,norm_pos_x,norm_pos_y", rows))


@pytest.mark.parametrize(("frames", "fps", "start_s"), [(200, 10, 10), (50, 10, 0), (600, 30, 10)])
def test_the_timestamps_that_fit_the_video_are_used(trimmed_export, tmp_path, frames, fps, start_s):
    assert read_gaze(trimmed_export, scene(tmp_path / "copy.mp4", frames, fps)).time_s[0] == pytest.approx(start_s)


def test_frame_numbers_place_a_trimmed_export_in_a_raw_video_with_no_timestamps(trimmed_export, tmp_path):
    (tmp_path / "world_timestamps.npy").unlink()
    assert read_gaze(trimmed_export, scene(tmp_path / "world.mp4", 200)).frame[0] == 100


def test_timestamps_that_fit_no_video_need_an_offset(trimmed_export, tmp_path):
    other = scene(tmp_path / "other.mp4", 80)
    with pytest.raises(KgtoolError, match=r"50 timestamps do not fit the 80 frames.*--gaze-offset"):
        read_gaze(trimmed_export, other)
    assert read_gaze(trimmed_export, other, GazeOptions(offset_s=2)).time_s[0] == 2


def test_damaged_timestamps_are_named(trimmed_export, write):
    write("world_timestamps.npy", "cut")
    with pytest.raises(KgtoolError, match=r"world_timestamps\.npy"):
        read_gaze(trimmed_export)


def test_neon_player_times_each_video_by_its_own_timestamps(write, tmp_path):
    for name, first in (("scene", 0), ("world", 5)):
        rows = (f"r,{float(START_NS + n * TENTH_NS)}" for n in range(first, first + 20))
        write(f"{name}_timestamps.csv", lines("recording id,timestamp", rows))
    path = write("gaze.csv", f"timestamp [ns],gaze x [px],gaze y [px],fixation id\n{START_NS + 10**9},400,600,33\n")
    gaze = read_gaze(path, scene(tmp_path / "scene.mp4", 20))
    assert (gaze.frame[0], gaze.x[0], gaze.y[0], find_fixations(gaze)[0].id) == (10, 0.25, 0.5, 33)


@pytest.fixture
def native(tmp_path):
    """Two parts of two seconds each. The second has a fixation, a saccade, a blink and a sample that is not worn."""
    for part, first in (("ps1", 0), ("ps2", 50)):
        times_ns = START_NS + np.arange(first, first + 20) * TENTH_NS
        times_ns.tofile(tmp_path / f"Neon Scene Camera v1 {part}.time")
        times_ns.tofile(tmp_path / f"gaze {part}.time")
        np.tile(np.float32([400, 600]), 20).tofile(tmp_path / f"gaze {part}.raw")
    np.uint8([255] * 19 + [0]).tofile(tmp_path / "worn ps2.raw")
    times_ns[[10, 11]].tofile(tmp_path / "blinks ps1.raw")
    fields = [("event_type", "int32"), ("start_timestamp_ns", "int64"), ("end_timestamp_ns", "int64")]
    (tmp_path / "fixations.dtype").write_text(str(fields))
    np.array([(0, *times_ns[[0, 1]]), (1, *times_ns[[2, 6]])], fields).tofile(tmp_path / "fixations ps1.raw")
    return tmp_path / "gaze ps1.raw"


def test_a_native_neon_recording_in_parts(native):
    gaze = read_gaze(native, scene(native.with_name("Neon Scene Camera v1 ps2.mp4"), 20))
    assert gaze.frame[20:].tolist() == list(range(20))
    assert gaze.frame[~gaze.valid].tolist() == [10, 11, 19]
    (fixation,) = find_fixations(gaze)
    assert vars(fixation) == pytest.approx({"start_s": 0.2, "end_s": 0.6, "x": 0.25, "y": 0.5, "id": 1})


def test_a_native_recording_names_what_it_lacks(native, caplog):
    native.with_name("Neon Scene Camera v1 ps1.time").unlink()
    assert read_gaze(native, scene(native.with_name("Neon Scene Camera v1 ps1.mp4"), 20)).time_s[0] == 0
    assert "video is missing" in caplog.text
    native.with_suffix(".time").unlink()
    with pytest.raises(KgtoolError, match=r"gaze ps1\.time is not beside it"):
        read_gaze(native)


@pytest.mark.parametrize("is_named", [False, True])
def test_varjo_counts_from_the_centre(write, is_named):
    time, view = "relative_to_video_first_frame_timestamp", "gaze_projected_to_left_view"
    rows = ["0,7000,2,0.2,0.2", "10000000,7001,2,-0.4,0.2", "20000000,7002,0,0,0", "30000000,7003,2,-nan(ind),0"]
    path = write("g.csv", lines(f"{time},frame_number,status,{view}_x,{view}_y", rows))
    gaze = read_gaze(path, options=GazeOptions(columns=f"time={time},x={view}_x,y={view}_y" if is_named else None))
    assert np.column_stack([gaze.time_s, gaze.x, gaze.y])[gaze.valid].tolist() == [[0, 0.6, 0.4], [0.01, 0.3, 0.4]]


def test_a_pro_lab_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Recording timestamp [ms]", "Sensor", "Gaze point X", "Gaze point Y"])
    workbook.active.append([500, "Eye Tracker", 40, 60])
    workbook.save(tmp_path / "export.xlsx")
    gaze = read_gaze(tmp_path / "export.xlsx", scene(tmp_path / "a.mp4", 20))
    assert (gaze.time_s[0], gaze.x[0], gaze.y[0]) == (0.5, 0.25, 0.5)
