import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exact_bridge import open_events
from exact_bridge.files import array_files, decoding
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
    for module in (array_files, decoding):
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
        ("e.raw", b"% evt 2.1\n\0\0\0\0\0\0\0\0", "neither EVT 2.0 nor EVT 3.0"),
        ("e.csv", "t,x,y,p\n0,1,1,7\n", "polarity"),
        ("e.txt", "9.5 1 1 0\n0.5 1 1 0\n", "clock goes back"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_their_cause(write, name, content, cause):
    with pytest.raises(KgtoolError, match=cause):
        open_events(write(name, content))


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "e.npz", t=np.array([{}]), x=[1], y=[1], p=[1])
    with pytest.raises(KgtoolError, match="allow_pickle"):
        open_events(tmp_path / "e.npz")


STARTS = [
    ("f.aedat", DAVIS),
    ("f.aedat", b"#!AER-DAT3.1\n#Format: RAW\n#!END-HEADER\n\1\0\1\0\x08\0\0\0"),
    ("f.dat", b"% Version 2\n\0\x08"),
    ("f.npz", b"PK"),
    ("f.csv", b"t,x,y,p\n"),
]


@given(st.sampled_from(STARTS), st.binary(max_size=64))
def test_any_bytes_give_events_or_a_message(tmp_path_factory, start, rest):
    (path := tmp_path_factory.getbasetemp() / start[0]).write_bytes(start[1] + rest)
    with suppress(KgtoolError):
        events = open_events(path).read()
        assert events.x.max() < events.size[0]
