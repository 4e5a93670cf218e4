import logging

import tqdm.std

from kgtool_support.progress import progress


def test_long_work_logs_a_plain_line_now_and_then_and_short_work_nothing(caplog, capsys, monkeypatch):
    caplog.set_level(logging.INFO, "kgtool")
    clock = [0]
    monkeypatch.setattr(tqdm.std, "time", lambda: clock[0])
    for _ in progress(range(9), desc="Short"):
        clock[0] += 1
    for _ in progress(range(25), desc="a\x1b.mp4"):
        clock[0] += 1
    with progress(desc="Counted", total=4) as counter:
        clock[0] += 10
        counter.update(1)
    lines = [line.partition(" [")[0] for line in caplog.messages]
    assert lines == [r"a\x1b.mp4:  40% 10/25", r"a\x1b.mp4:  80% 20/25", "Counted:  25% 1/4"]
    assert capsys.readouterr().err == ""
