"""Columns such as `condition` go from a manifest to its recordings, and into the ledger."""

import io

import pytest

from study import read_manifest, recordings_of
from study.inputs.manifest import untrimmed, write_manifest
from study.runs.ledger import StoredRecording

MANIFEST = """file,start_s,end_s,verb,noun,confidence,Age group,trial,notes,notes
a.mp4,0,1,take,jar,0.5,old,1,x,y
a.mp4,1,2,put,jar,0.5,old,2,x,y
b.mp4,0,1,take,jar,0.5,NA,1,x,y
"""


@pytest.mark.parametrize("labels", [True, False])
def test_a_column_that_is_the_same_on_all_its_rows_is_the_recordings(write, labels):
    rows = read_manifest(write("m.csv", MANIFEST), labels=labels)
    assert rows[0].columns == {"Age group": "old", "trial": "1"}
    first, second = recordings_of(rows)[0]
    assert (first.columns, second.columns) == ({"Age group": "old"}, {"trial": "1"})
    stored = StoredRecording.of(first)
    assert (stored.columns, stored.span_columns) == ({"Age group": "old"}, [{"trial": "1"}, {"trial": "2"}])
    assert stored.recording().columns == untrimmed([first])[0].columns == {"Age group": "old"}


def test_they_are_written_back(write, tmp_path):
    rows = read_manifest(write("m.csv", MANIFEST))
    write_manifest(rows, text := io.StringIO(), tmp_path)
    assert [row.columns for row in read_manifest(write("n.csv", text.getvalue()))] == [row.columns for row in rows]
