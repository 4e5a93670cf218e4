"""Sampled frames are compared, pixel for pixel, with those that a plain decode of the whole file gives."""

import av
import numpy as np
import pytest

from grounding.video import decoding
from grounding.video.footage import open_footage
from tests.builders import write_video

FRAMES, FPS = 72, 25
B_FRAMES = "keyint=12:bframes=3:b-adapt=0:scenecut=0"
H264 = ("libx264", {"x264-params": B_FRAMES})
OPEN_GOP = ("libx264", {"x264-params": f"{B_FRAMES}:open-gop=1:keyint=10"})
INTRA_REFRESH = ("libx264", {"x264-params": "keyint=12:intra-refresh=1:scenecut=0"})
HEVC = ("libx265", {"preset": "ultrafast", "x265-params": f"{B_FRAMES}:keyint=10"})
MPEG2 = ("mpeg2video", {"g": "12", "bf": "2"})
MPEG4 = ("mpeg4", {"g": "12", "bf": "2"})
ORDINARY = {
    "h264.mp4": H264,
    "h264.mkv": H264,
    "h264.ts": H264,
    "h264.avi": H264,
    "h264.h264": H264,
    "open-gop.mp4": OPEN_GOP,
    "open-gop.avi": OPEN_GOP,
    "interlaced.mts": ("libx264", {"x264-params": f"{B_FRAMES}:interlaced=1"}),
    "hevc.mp4": HEVC,
    "hevc.ts": HEVC,
    "layers.mov": ("libx265", {"x265-params": f"{B_FRAMES}:keyint=24:bframes=7:temporal-layers=3"}),
    "vp9.webm": ("libvpx-vp9", {"g": "12", "cpu-used": "8"}),
    "mjpeg.avi": ("mjpeg", {"strict": "unofficial"}),
    "mpeg4.mp4": ("mpeg4", {"g": "12"}),
    "mpeg4.avi": MPEG4,
    "mpeg2.mpg": MPEG2,
    "mpeg2.ts": MPEG2,
    "wmv2.wmv": ("wmv2", {"g": "12"}),
}
ALL = ORDINARY | {"intra-refresh.mp4": INTRA_REFRESH, "intra-refresh.ts": INTRA_REFRESH}


def write_drift(path, encoding, *, seed=0, size=(48, 96), **more):
    """A drifting texture, in which no two frames are alike and each is predicted from its neighbours."""
    height, width = size
    cells = np.random.default_rng(seed).integers(0, 255, (height // 4, (width + FRAMES) // 4, 3), np.uint8)
    texture = cells.repeat(4, axis=0).repeat(4, axis=1)
    pictures = [texture[:, number : number + width].copy() for number in range(FRAMES)]
    codec, options = encoding
    return write_video(path, pictures, fps=FPS, codec=codec, options=options, **more)


def assert_samples_match_plain_decoding(path):
    video = open_footage(path)
    with av.open(str(path)) as container:
        plain = [frame.reformat(*video.size, "rgb24").to_ndarray() for frame in container.decode(video=0)]
    assert len(video.frame_times_s) == len(plain)
    rng = np.random.default_rng(0)
    samples = [np.sort(rng.integers(0, len(plain), count)) for count in (1, 1, 1, 2, 3, 5, 9, 30)]
    for frames in (*samples, np.arange(len(plain))):
        pictures = zip(frames, video.pictures(frames), strict=True)
        assert [frame for frame, picture in pictures if not np.array_equal(picture, plain[frame])] == []
    return video


def remux(source, target, retime):
    with av.open(str(source)) as given, av.open(str(target), "w") as output:
        stream = output.add_stream_from_template(given.streams.video[0])
        for number, packet in enumerate(packet for packet in given.demux() if packet.size):
            packet.pts, packet.dts = retime(number, packet)
            packet.stream = stream
            output.mux(packet)
    return target


@pytest.mark.parametrize("name", ALL)
def test_sampled_frames_are_those_of_a_plain_decode(tmp_path, monkeypatch, caplog, name):
    if name in ORDINARY:
        monkeypatch.delattr(decoding, "_from_the_start")  # These must not need the slow way.
    video = assert_samples_match_plain_decoding(write_drift(tmp_path / name, ALL[name]))
    assert video.frame_times_s == pytest.approx(np.arange(FRAMES) / FPS, abs=1e-3)
    assert "cut short" not in caplog.text


@pytest.mark.parametrize(("name", "encoding"), [("a.mts", H264), ("a.ts", HEVC), ("a.mpg", MPEG2), ("a.mkv", H264)])
def test_files_that_were_joined_byte_for_byte_play_one_after_another(tmp_path, name, encoding):
    parts = [write_drift(tmp_path / name, encoding, seed=seed).read_bytes() for seed in range(2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    video = assert_samples_match_plain_decoding(tmp_path / name)
    assert video.frame_times_s == pytest.approx(np.arange(2 * FRAMES) / FPS, abs=1e-3)
    assert video.corrections == {"timing"}


def test_a_size_that_changes_part_way_is_scaled_to_the_first(tmp_path):
    parts = [write_drift(tmp_path / "a.ts", H264, size=size).read_bytes() for size in ((48, 96), (64, 128))]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert assert_samples_match_plain_decoding(tmp_path / "a.ts").size == (96, 48)


@pytest.mark.parametrize("encoding", [H264, OPEN_GOP, MPEG2])
def test_a_stream_that_is_cut_out_of_a_longer_one_starts_at_its_first_whole_frame(tmp_path, encoding):
    path = write_drift(tmp_path / "a.ts", encoding)
    ts_packet_bytes = 188
    path.write_bytes(path.read_bytes()[path.stat().st_size // ts_packet_bytes // 4 * ts_packet_bytes :])
    assert_samples_match_plain_decoding(path)


@pytest.mark.parametrize("encoding", [H264, OPEN_GOP, HEVC])
def test_an_edit_list_hides_the_frames_that_were_trimmed(tmp_path, encoding):
    def earlier(_, packet):
        return packet.pts - 17 * packet.duration, packet.dts - 17 * packet.duration

    trimmed = remux(write_drift(tmp_path / "a.mp4", encoding), tmp_path / "b.mp4", earlier)
    with av.open(str(trimmed)) as container:
        assert any(packet.is_discard for packet in container.demux())
    assert assert_samples_match_plain_decoding(trimmed).corrections == set()


def test_timestamps_that_were_lost_in_copying_are_found_by_decoding(tmp_path):
    def in_decoding_order(number, packet):
        return number * packet.duration, number * packet.duration

    copy = remux(write_drift(tmp_path / "a.mp4", H264), tmp_path / "b.mp4", in_decoding_order)
    assert assert_samples_match_plain_decoding(copy).corrections == {"timing"}


@pytest.mark.parametrize("size", [(48, 96), (240, 320)])
def test_a_stream_that_stamps_only_some_frames_is_put_in_order(tmp_path, size):
    video = assert_samples_match_plain_decoding(write_drift(tmp_path / "a.mpg", H264, size=size))
    assert video.frame_times_s == pytest.approx(np.arange(FRAMES) / FPS, abs=2.1 / FPS)


def test_frames_that_share_a_timestamp_are_all_kept(tmp_path):
    def in_pairs(number, packet):
        return number // 2 * 2 * packet.duration, number // 2 * 2 * packet.duration

    copy = remux(write_drift(tmp_path / "a.mkv", ORDINARY["mjpeg.avi"]), tmp_path / "b.mkv", in_pairs)
    assert (np.diff(assert_samples_match_plain_decoding(copy).frame_times_s) > 0).all()


def test_every_picture_comes_with_its_time(tmp_path):
    video = open_footage(write_drift(tmp_path / "a.mp4", H264))
    times_s, pictures = zip(*video.timed_pictures(24), strict=True)
    assert list(times_s) == video.frame_times_s.tolist()
    assert {picture.size for picture in pictures} == {(48, 24)}
    assert video.key_frames.tolist() == list(range(0, FRAMES, 12))
    assert list(video.pictures(np.array([], int))) == []
