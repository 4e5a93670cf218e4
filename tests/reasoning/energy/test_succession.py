import numpy as np

from tests.reasoning.builders import in_rows, names
from tests.scripted import scripted


def test_order_and_persistence_fill_in_what_is_not_seen():
    lines = ["milk", "milk", "pour milk", "", "milk"]
    assert names(scripted().timeline(in_rows(lines))) == [
        f"{verb} milk" for verb in ("take", "open", "pour", "close", "put")
    ]
    apart = 100.0 * np.arange(5)
    assert names(scripted().timeline(in_rows(lines, start_s=apart, end_s=apart + 1)))[1] == "pour milk"
