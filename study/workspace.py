"""A user's stores together: the graph, and the ledger whose runs and codings are published to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from kg.graph import KnowledgeGraph
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from study.runs.ledger import Ledger
from study.runs.publishing import catch_up

if TYPE_CHECKING:
    from grounding.evidence import Recording
    from reasoning.looks import Look
    from reasoning.timeline import Timeline
    from study.recognizer import Recognizer
    from study.runs.batch import Tracks


@dataclass(frozen=True)
class Result:
    """A stored run: its id, its segments, the message of each recording that was skipped, and its fixations."""

    run: str
    timeline: Timeline
    failures: list[str]
    looks: list[Look] = field(default_factory=list)


class Workspace:
    """The graph and the ledger at these addresses, by default `KGTOOL_GRAPH` and `KGTOOL_DB`.

    Use it in a `with` block.
    """

    def __init__(self, graph: str | None = None, ledger: str | None = None) -> None:
        self.graph = KnowledgeGraph(graph)
        self.ledger = Ledger(ledger)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.graph.close()

    def infer(
        self,
        recognizer: Recognizer,
        recordings: Sequence[Recording],
        *,
        looks: bool = False,
        rows: Sequence[Sequence[int]] = (),
        ray: str | None = None,
        files: Sequence[StrPath] = (),
    ) -> Result:
        """Recognise with this graph's knowledge, store the run and publish it; or resume doing so.

        A recording that cannot be read is skipped, unless none can be. `rows` puts a manifest's segments in its order.
        `ray` is a cluster's address, or `local`. `files` are other inputs, which no export may overwrite.
        With `looks`, the run also says what each fixation is on, in those recordings that have gaze.
        """
        tracks: Tracks = ("actions", "looks") if looks else ("actions",)
        return self._run(recognizer, recordings, tracks, rows=rows, ray=ray, files=files)

    def looks(
        self,
        recognizer: Recognizer,
        recordings: Sequence[Recording],
        *,
        rows: Sequence[Sequence[int]] = (),
        ray: str | None = None,
        files: Sequence[StrPath] = (),
    ) -> Result:
        """As `infer`, but the run says only what each fixation is on. A recording with no gaze is skipped."""
        return self._run(recognizer, recordings, ("looks",), rows=rows, ray=ray, files=files)

    def _run(
        self,
        recognizer: Recognizer,
        recordings: Sequence[Recording],
        tracks: Tracks,
        *,
        rows: Sequence[Sequence[int]],
        ray: str | None,
        files: Sequence[StrPath],
    ) -> Result:
        from study.runs.batch import run_batch
        from study.runs.cluster import on_ray

        recognizer = self.with_own_knowledge(recognizer)
        runner = partial(on_ray, ray, recognizer, self.graph.address) if ray else None
        run_id = run_batch(
            recognizer, recordings, self.ledger, self.graph.home, tracks=tracks, rows=rows, runner=runner, files=files
        )
        self._publish(f"Run {run_id} is in the ledger, and will reach the graph at the next chance")
        failures = [error for _, error in self.ledger.sources(run_id).values() if error]
        return Result(run_id, self.ledger.timeline(run_id), failures, self.ledger.looks(run_id))

    def with_own_knowledge(self, recognizer: Recognizer) -> Recognizer:
        """`recognizer`, or a copy that reasons with this graph's knowledge if it had the default graph's.

        One that was given the different knowledge of another graph raises `KgtoolError`.
        """
        if recognizer.knowledge.origin == self.graph.store.address:
            return recognizer
        knowledge = self.graph.knowledge()
        if knowledge.version == recognizer.knowledge.version:
            return recognizer
        if recognizer.knowledge_was_given:
            raise KgtoolError(
                f"The recognizer has the knowledge of {recognizer.knowledge.origin}, which differs from that of "
                f"{self.graph.store.address}. Make it with knowledge=workspace.graph.knowledge()."
            )
        return recognizer.replace(knowledge=knowledge)

    def delete(self, run: str) -> str:
        """Remove a run from the ledger and the graph, and return its id."""
        run_id = self.ledger.run(run, any_state=True).id
        self.ledger.delete(run_id)
        self._publish(f"Run {run_id} is deleted, and will leave the graph at the next chance", only_if_in_use=True)
        return run_id

    def cypher(
        self, query: str, parameters: dict[str, Any] | None = None, *, write: bool = False, timeout_s: float = 30
    ) -> list[dict[str, Any]]:
        """As `KnowledgeGraph.cypher`, once the graph has every run and every recording's coding."""
        if self._graph_is_in_use():  # An unreachable graph is an error here, not a notice.
            self._publish("The graph may lack some runs or corrections")
        return self.graph.cypher(query, parameters, write=write, timeout_s=timeout_s)

    def status(self) -> dict[str, Any]:
        """Where the stores are, what they hold, each preset's image encoder, and the device that would be used."""
        from study.presets import PRESETS

        state = self.graph.store.state()
        unpublished, _ = self.ledger.backlog(state.id if state else "")
        knowledge = self.graph.knowledge()
        return {
            "home": str(self.graph.home),
            "graph": self.graph.store.address,
            "ledger": self.ledger.address,
            "knowledge_version": knowledge.version,
            **knowledge.index.counts(),
            "runs": len(self.ledger.runs()),
            "unpublished_runs": len(unpublished),
            "models": {name: settings.perception.model for name, settings in PRESETS.items()},
            "device": _likely_device(),
        }

    def _publish(self, failure: str, *, only_if_in_use: bool = False) -> None:
        """Bring the graph up to date with the ledger. If it cannot be, a notice starts with `failure`."""
        try:
            if not only_if_in_use or self._graph_is_in_use():
                catch_up(self.graph, self.ledger)
        except KgtoolError as error:
            notices.warning("%s: %s", failure, error)

    def _graph_is_in_use(self) -> bool:
        """False for a graph that was unloaded, and for one that kgtool has no reason to write to."""
        if self.graph.store.state():
            return True
        return not self.graph.synchroniser.unloaded and bool(self.ledger.runs() or self.ledger.edits.counts())


def _likely_device() -> str:
    """What `--device auto` will most likely choose. Asking torch would take seconds."""
    import platform
    import shutil

    if shutil.which("nvidia-smi"):
        return "cuda"
    return "mps" if (platform.system(), platform.machine()) == ("Darwin", "arm64") else "cpu"
