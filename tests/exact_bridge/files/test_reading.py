import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exact_bridge import open_events, save_events
from exact_bridge.files import array_files, decoding, text_files
from kg import KgtoolError

DAVIS = b"#!AER-DAT2.0\r\n# AEChip: eu.seebetter.ini.chips.davis.Davis346red\r\n"


def columns(path):
    events = open_events(path).read()
    return np.column_stack([events.t_us, events.x, events.y, events.on])


def test_every_real_file_matches_its_expected_counts(data):
    with (data / "events/formats/expected.csv").open() as file:
        for row in csv.DictReader(file):
            found = open_events(data / "events/formats" / row["file"])
            assert found.events == int(row["events"]), row
            assert not row["width"] or found.size == (int(row["width"]), int(row["height"])), row


def test_transcoded_files_give_the_original_events_in_pieces_of_any_size(data, monkeypatch):
    original = columns(data / "events/formats/dvs128_v2.aedat")
    for module in (array_files, decoding, text_files):
        monkeypatch.setattr(module, "PIECE_EVENTS", 10_000)
    for path in (*data.glob("events/formats/transcoded*"), data / "events/formats/dvs128_v2.aedat"):
        assert (columns(path) == original).all(), path
    file = open_events(path)
    bounds = [(4, 7.5), (0.5, 5), (9, 10)]
    assert {n: len(clip) for n, clip in file.clips(bounds)} == {
        n: len(file.read().between(*own)) for n, own in enumerate(bounds)
    }


def test_davis_addresses_and_a_wrapping_clock(write):
    event, frame_sample = (9 << 22) | (5 << 12) | (1 << 11), 1 << 31
    words = np.array([event, 2**32 - 5, frame_sample, 2**32 - 1, event ^ (1 << 11), 5], ">u4")
    assert columns(write("d.aedat", DAVIS + words.tobytes())).tolist() == [[0, 340, 250, 1], [10, 340, 250, 0]]


@pytest.mark.parametrize(
    "name",
    [
        "dvs128_v2.aedat",
        "transcoded_v31.aedat",
        "davis346.aedat4",
        "gen3_evt2.raw",
        "gen41_evt3.raw",
        "ncars.dat",
        "transcoded.h5",
        "transcoded.npz",
        "transcoded.csv",
    ],
)
def test_a_cut_short_file_is_refused(data, write, name):
    whole = (data / "events/formats" / name).read_bytes()
    with pytest.raises(KgtoolError, match=f"{name}: its events cannot be read"):
        open_events(write(name, whole[: len(whole) - 3 - len(whole) // 16 * 8] if name[-3:] != "csv" else whole[:-5]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("e.aedat", b"#!AER-DAT1.0\r\n", "version is 1.0"),
        ("e.aedat", DAVIS + np.array([400 << 12, 0], ">u4").tobytes(), "outside the sensor"),
        ("e.raw", b"% evt 4.0\n\0\0\0\0\0\0\0\0", "none of EVT 2.0, 2.1 and 3.0"),
        ("e.raw", b"% evt 2.1\n% endianness big\n\0\0\0\0\0\0\0\0", "endianness is big"),
        ("e.csv", "t,x,y,p\n0,1,1,1\n5,1,,1\n", "event 2 has no y"),
        ("e.csv", "#DIV/0!,9,0,0\n7,3,1,1000\n", "line 1"),
        ("e.csv", "9;9;0;0\n7;3;1;1.000\n", "may mark thousands"),
        ("e.csv", "t_s,x,y,p\n1e300,1,1,1\n", "too large"),
        ("e.csv", "t,x,y,p\n0,1,1,7\n", "polarity"),
        ("e.txt", "9.5 1 1 0\n0.5 1 1 0\n", "clock goes back"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_their_cause(write, name, content, cause):
    with pytest.raises(KgtoolError, match=cause):
        open_events(write(name, content))


@pytest.mark.parametrize("first_s", [-2, 0, 0.5, 0.999, 1.001, 5, 1.6e9])
def test_time_counts_from_the_first_event(write, first_s):
    recording = open_events(write("e.csv", f"t_s,x,y,p\n{first_s},1,1,1\n{first_s + 2},2,2,0\n"))
    assert recording.read().t_us.tolist() == [0, 2_000_000]
    assert recording.start_us == round(first_s * 1e6)
    assert [len(clip) for _, clip in recording.clips([(0, 1), (1, 2), (2, 3)])] == [1, 0, 1]


def nameless_aedat(write, addresses):
    words = np.column_stack([addresses, np.arange(len(addresses))]).astype(">u4")
    return write("v2e.aedat", b"#!AER-DAT2.0\r\n# Timestamps tick is 1 us\r\n" + words.tobytes())


@pytest.mark.parametrize(
    ("address", "size"),
    [
        (179 << 22 | 239 << 12, (240, 180)),
        (255 << 22 | 340 << 12, (346, 260)),
        (10 << 22 | 400 << 12, (640, 480)),
        (100 << 8 | 20 << 1, (128, 128)),
    ],
)
def test_addresses_that_settle_the_chip_need_no_option(write, address, size):
    assert open_events(nameless_aedat(write, [0, address])).size == size


@pytest.mark.parametrize("copy", ["copy.h5", "copy.npz"])
def test_a_chip_is_named_once_and_the_copy_needs_no_option(write, kgtool, tmp_path, copy):
    path = nameless_aedat(write, [10 << 22 | 20 << 12] * 3)
    with pytest.raises(KgtoolError, match=r"events convert v2e\.aedat --chip"):
        open_events(path)
    facts = kgtool("events", "info", path, "--chip", "davis346", "--format", "json").json
    assert (facts["events"], facts["width"], facts["height"]) == (3, 346, 260)
    kgtool("events", "convert", path, "--chip", "davis346", "--out", tmp_path / copy)
    assert kgtool("events", "info", tmp_path / copy, "--format", "json").json == facts
    assert columns(tmp_path / copy)[0].tolist() == [0, 325, 249, 0]


@pytest.mark.parametrize("suffix", [".h5", ".npz"])
def test_a_copy_can_keep_the_clock_that_labels_are_on(write, tmp_path, suffix):
    recording = open_events(write("e.csv", "t_s,x,y,p\n5,1,1,1\n7,2,2,0\n"))
    copy = tmp_path / f"copy{suffix}"
    save_events(recording, copy)
    assert (columns(copy)[:, 0].tolist(), open_events(copy).start_us) == ([0, 2_000_000], 5_000_000)
    save_events(recording, copy, keep_clock=True)
    assert (columns(copy)[:, 0].tolist(), open_events(copy).start_us) == ([5_000_000, 7_000_000], 0)
    with pytest.raises(KgtoolError, match="Drop --keep-clock"):
        save_events(open_events(write("date.csv", "t_s,x,y,p\n1600000000,1,1,1\n")), copy, keep_clock=True)


@pytest.mark.parametrize("piece_events", [32, 1 << 20])
@pytest.mark.parametrize(
    ("header", "head_first"),
    [
        ("% format EVT21;endianness=little;height=320;width=320", False),
        ("% endianness legacy\n% evt 2.1\n% geometry 320x320", True),
        ("% format EVT21;height=320;width=320", False),
        ("% evt 2.1\n% geometry 320x320", True),
    ],
)
def test_evt21_in_either_order_of_halves(write, monkeypatch, header, head_first, piece_events):
    monkeypatch.setattr(decoding, "PIECE_EVENTS", piece_events)
    time_high, trigger, on = 0x8 << 28, 0xA << 28, 0x1 << 28
    words = np.array(
        [
            (time_high | (2**28 - 1), 0),
            (on | 60 << 22 | 32 << 11 | 7, 1 | 1 << 31),
            (trigger, 0),
            (time_high | 0, 0),  # The clock wraps round.
            (1 << 22 | 288 << 11 | 319, 1 << 9),
        ],
        "<u4",
    )
    path = write("a.raw", f"{header}\n% end\n".encode() + (words if head_first else words[:, ::-1]).tobytes())
    assert columns(path).tolist() == [[0, 32, 7, 1], [0, 63, 7, 1], [5, 297, 319, 0]]
    assert open_events(path).size == (320, 320)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "e.npz", t=np.array([{}]), x=[1], y=[1], p=[1])
    with pytest.raises(KgtoolError, match="allow_pickle"):
        open_events(tmp_path / "e.npz")


STARTS = [
    ("f.aedat", DAVIS),
    ("f.aedat", b"#!AER-DAT3.1\n#Format: RAW\n#!END-HEADER\n\1\0\1\0\x08\0\0\0"),
    ("f.dat", b"% Version 2\n\0\x08"),
    ("f.aedat", b"#!AER-DAT2.0\n"),
    ("f.raw", b"% evt 2.1\n% end\n"),
    ("f.npz", b"PK"),
    ("f.csv", b"t,x,y,p\n"),
]


@given(st.sampled_from(STARTS), st.binary(max_size=64))
def test_any_bytes_give_events_or_a_message(tmp_path_factory, start, rest):
    (path := tmp_path_factory.getbasetemp() / start[0]).write_bytes(start[1] + rest)
    with suppress(KgtoolError):
        events = open_events(path).read()
        assert events.x.max() < events.size[0]
