"""How long 100,000 fixations take to reach the graph, and then to follow a revision of one recording.

Run `python -m benchmarks.published_fixations [GRAPH]`. A Neo4j database that is named keeps the run.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace

from reasoning import Look, Timeline
from study import Workspace
from study.runs.ledger import StoredRecording

RECORDINGS = 10
FIXATIONS = 10_000
"""In each recording: about an hour's."""
NOUNS = ("jar", "cup", "knife", "bread", None)


def timed(workspace: Workspace, step: str) -> None:
    """Print how long the next query takes, which includes bringing the graph up to date."""
    start = time.perf_counter()
    (row,) = workspace.cypher("MATCH (f:Fixation {current: true}) RETURN count(f) AS fixations")
    print(f"{step}: {time.perf_counter() - start:.1f} s, {row['fixations']:,} current")


def main(graph: str = "embedded") -> None:
    """Store one run in an empty ledger, and time each step."""
    looks = [Look("a.mp4", n / 3, n / 3 + 0.3, 0.5, 0.5, NOUNS[n % len(NOUNS)], 0.9, False) for n in range(FIXATIONS)]
    with Workspace(graph) as workspace:
        workspace.graph.knowledge()
        run_id = workspace.ledger.start("fixations", "best", "", {}, tracks=("looks",))
        for position in range(RECORDINGS):
            source = StoredRecording(f"{position}.mp4", f"/{position}.mp4", f"{position:064}")
            workspace.ledger.add(run_id, position, source, Timeline(()), looks=looks)
        workspace.ledger.finish(run_id)
        timed(workspace, "Publish")
        timed(workspace, "Nothing new")
        for confidence in (0.8, 0.7):
            revised = [replace(look, confidence=confidence) for look in looks]
            workspace.ledger.look_revisions.put(run_id, 0, "first", revised)
            timed(workspace, f"Revise {FIXATIONS:,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["KGTOOL_HOME"] = home
        os.environ.pop("KGTOOL_DB", None)
        main(*sys.argv[1:])
