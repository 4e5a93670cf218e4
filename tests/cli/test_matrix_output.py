import tracemalloc
from contextlib import redirect_stdout
from unittest.mock import Mock

import numpy as np
import pytest

from cli.matrix_output import print_matrix
from cli.output import print_rows

HEADINGS = ("verb", "noun", "affinity")


@pytest.mark.parametrize("format", ["table", "csv", "json"])
@pytest.mark.parametrize("scale", [1, 1e8])
def test_a_matrix_prints_as_its_records_do(capsys, format, scale):
    verbs, nouns = ["cut", "100% %s", "=sum"], ['key, "car"', "पानी", "a\x1bb", ""]
    matrix = scale * np.random.default_rng(0).random((3, 4), np.float32)
    matrix[0, :2] = 0, 1e-6
    print_matrix(matrix, verbs, nouns, HEADINGS, format)
    printed = capsys.readouterr().out
    values = matrix.astype(float).round(7).tolist()
    print_rows(
        [dict(zip(HEADINGS, (verbs[i], nouns[j], values[i][j]), strict=True)) for i, j in np.ndindex(3, 4)], format
    )
    assert printed == capsys.readouterr().out


def test_printing_takes_less_memory_than_the_matrix():
    matrix, labels = np.zeros((400, 400), np.float32), [f"label {number}" for number in range(400)]
    with redirect_stdout(Mock(write=len)):
        tracemalloc.start()
        print_matrix(matrix, labels, labels, HEADINGS, "json")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < matrix.nbytes
