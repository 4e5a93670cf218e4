import subprocess
import sys

import h5py
import hdf5plugin
import numpy as np
import pytest

from exact_bridge import open_events
from exact_bridge.files.columns import ORDERS
from kg import KgtoolError

RNG = np.random.default_rng(0)
EVENTS = {
    "t": np.arange(50) * 40_000,
    "x": RNG.integers(640, size=50),
    "y": RNG.integers(480, size=50),
    "p": RNG.integers(2, size=50),
}


def assert_is_whole(path, **options):
    events = open_events(path, **options).read()
    assert np.array_equal([events.t_us, events.x, events.y, events.on], list(EVENTS.values()))


def text(columns, header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.fixture(params=[".csv", ".npz", ".h5"])
def save(request, tmp_path):
    def saved(arrays):
        path = tmp_path / f"e{request.param}"
        if request.param == ".csv":
            path.write_text(text(arrays.values(), ",".join(arrays) + "\n"), "utf-8")
        elif request.param == ".npz":
            np.savez(path, **arrays)
        else:
            with h5py.File(path, "w") as file:
                file.update(arrays)
        return path

    return saved


@pytest.mark.parametrize("order", ORDERS)
def test_columns_with_no_names_are_told_by_their_values(write, tmp_path, order):
    columns = [EVENTS[name] for name in order]
    assert_is_whole(write("e.csv", text(columns)))
    np.savez(tmp_path / "e.npz", events=np.column_stack(columns))
    assert_is_whole(tmp_path / "e.npz")


@pytest.mark.parametrize(
    ("content", "columns", "last_event"),
    [
        ("0,0,0,1\n5,6,7,0\n", "x,y,t,p", [7, 5, 6]),
        ("0,0,0,1,1\n5,6,7,0,0\n", "t_ms, x, y, p, noise", [5000, 6, 7]),
        ("when,row,col,sign\n0,0,0,1\n5,6,7,0\n", "t,y,x,p", [5, 7, 6]),
    ],
)
def test_unclear_columns_are_named_by_an_option(write, content, columns, last_event):
    path = write("e.csv", content)
    with pytest.raises(KgtoolError, match="Give --columns"):
        open_events(path)
    events = open_events(path, columns=columns).read()
    assert [events.t_us[-1], events.x[-1], events.y[-1]] == last_event


@pytest.mark.parametrize("header", ["%geometry:1280,720\n", "t,x@1280,y@720,on\n", "1280,720\n"])
def test_a_table_may_state_its_size(write, header):
    path = write("e.csv", text(EVENTS.values(), header))
    assert_is_whole(path)
    assert open_events(path).size == (1280, 720)


@pytest.mark.parametrize(
    ("heading", "times"),
    [
        ("t_us", [0.25, 2_000_000.25]),
        ("t_s", [0, 2]),
        ("Time (ms)", [0, 2000]),
        ("timestamp [\N{MICRO SIGN}s]", [0.25, 2_000_000.25]),
        ("timestamp_ns", [0, 2 * 10**9]),
        ("ts", [0, 2_000_000]),
        ("t", [0.5, 2.5]),
        ("t", [1.6e9 + 0.5, 1.6e9 + 2.5]),
        ("t", [1.6e12 + 0.5, 1.6e12 + 2000.5]),
        ("t", [16 * 10**17, 16 * 10**17 + 2 * 10**9]),
    ],
)
def test_the_unit_is_the_one_named_or_else_the_one_shown(save, heading, times):
    path = save({heading: times, "x": [1, 2], "y": [1, 2], "p": [1, 0]})
    assert open_events(path).read().t_us.tolist() == [0, 2_000_000]


@pytest.mark.parametrize(("times", "unit"), [([0.25, 2_000_000.25], "us"), (np.repeat([0, 2], 3000), "s")])
def test_times_at_no_cameras_rate_need_their_unit(save, times, unit):
    path = save({"t": times, **{name: np.ones(len(times), int) for name in "xyp"}})
    with pytest.raises(KgtoolError, match="Give --time-unit"):
        open_events(path)
    assert open_events(path, time_unit=unit).duration_s == pytest.approx(2)


def test_dsecs_layout_opens_in_a_process_that_has_loaded_no_plugin(tmp_path):
    with h5py.File(path := tmp_path / "events.h5", "w") as file:
        for name, values in EVENTS.items():
            file.create_dataset(f"events/{name}", data=np.sort(np.tile(values, 9)), dtype="u4", **hdf5plugin.Blosc())
        file["t_offset"] = 49_599_300_523
    code = "import sys, exact_bridge; file = exact_bridge.open_events(sys.argv[1]); print(file.events, file.start_us)"
    result = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["450", "49599300523"]


def test_prophesees_layout_is_read_unless_its_codec_is_missing(tmp_path):
    records = np.rec.fromarrays([EVENTS[name] for name in "xypt"], dtype=[(name, "i8") for name in "xypt"])
    with h5py.File(path := tmp_path / "e.hdf5", "w") as file:
        file.attrs["geometry"] = "1280x720"
        file["CD/events"] = records
    assert_is_whole(path)
    assert open_events(path).size == (1280, 720)
    with h5py.File(path, "w") as file:
        file.create_dataset("CD/events", (50,), records.dtype, compression=0x8ECF, allow_unknown_filter=True)
    with pytest.raises(KgtoolError, match=r"ECF codec\. Give the \.raw file"):
        open_events(path)
