import numpy as np

from study.inputs.event_datasets import event_rows

DAVIS = b"#!AER-DAT2.0\r\n# AEChip: eu.seebetter.ini.chips.davis.Davis346red\r\n"


def test_data_set_layouts(write, tmp_path):
    for name in ("paf/sit/a.aedat", "paf/wave/b.aedat", "seact/m1/hui0015-2023_08_19.aedat4"):
        write(name, "x")
    assert [
        row.label for row in event_rows("paf", tmp_path / "paf", split=write("split.txt", "some/where/b.aedat 3\n"))
    ] == ["wave"]
    (row,) = event_rows("seact", tmp_path / "seact", names=write("names.json", '{"15": "A person waves."}'))
    assert (row.label, row.subject) == ("A person waves.", "m1")
    write("g/user01_led.aedat", DAVIS + np.array([0, 80_000_000], ">u4").tobytes())
    write("g/user01_led_labels.csv", "class,startTime_usec,endTime_usec\n2,81000000,83500000\n")
    write("g/gesture_mapping.csv", "action,label\nright_hand_wave,2\n")
    (row,) = event_rows("dvs128-gesture", tmp_path / "g")
    assert (row.span.start_s, row.span.end_s, row.label, row.subject) == (1, 3.5, "right hand wave", "user01")
