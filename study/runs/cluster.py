"""Run a batch on Ray. Workers run the same function as one process does, and only the driver writes the ledger."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from grounding.evidence import Recording
from kg.graph import KnowledgeGraph
from kgtool_support.errors import KgtoolError, notices
from study.recognizer import Recognizer
from study.runs.batch import Outcome, Tracks, outcome_of

THREADS_PER_WORKER = 4
"""Beyond this, more copies of the model do better than more threads."""
RETRIES = 3
OPEN_TO_OTHER_MACHINES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
"""Ray reads it at import, on Linux too. Unless it is 0, Ray swaps even a given 127.0.0.1 for an outer address."""


@dataclass(frozen=True)
class _Job:
    """What a worker looks for, and makes its recognizer from. Jobs are equal by `id`, so that it makes each once."""

    id: str
    graph: str
    knowledge_version: str
    tracks: Tracks
    arguments: dict[str, Any] = field(compare=False)


def on_ray(
    address: str, recognizer: Recognizer, graph: str, recordings: dict[int, Recording], tracks: Tracks
) -> Iterator[tuple[int, Outcome]]:
    """The `Runner` for the Ray cluster at `address`, or for a new one on this machine if that is `local`.

    Files must have the same paths on every node. Each node reads the `graph` with its own NEO4J_PASSWORD.
    """
    with _connected(address) as ray:
        task = ray.remote(max_retries=RETRIES, max_calls=0, **_resources(ray, recognizer.models.device))(_work)
        job = ray.put(_Job(uuid.uuid4().hex, graph, recognizer.knowledge.version, tracks, recognizer.arguments()))
        running = {task.remote(job, _absolute(recording)): position for position, recording in recordings.items()}
        while running:
            (finished,), _ = ray.wait(list(running))
            position = running.pop(finished)
            try:
                outcome = ray.get(finished)
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.NodeDiedError, ray.exceptions.OutOfMemoryError):
                outcome = f"{recordings[position].path}: its worker died {RETRIES + 1} times."
            if isinstance(outcome, KgtoolError):
                raise outcome
            yield position, outcome


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Yield the `ray` module, connected to a cluster. Ray takes these two settings from the environment alone."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        os.environ[OPEN_TO_OTHER_MACHINES] = "0"
    try:
        import ray
    except ImportError:
        raise KgtoolError("--ray needs the `ray` extra: in kgtool's folder, run pip install '.[ray]'.") from None
    try:
        ray.init(address, include_dashboard=False, log_to_driver=False, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise KgtoolError(f"Ray cannot be reached at {address} ({error}).") from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _resources(ray: Any, device: str) -> dict[str, int]:
    """What each task asks for: as many cores as the smallest node has, up to a few, and a GPU if there is any."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    fewest_cores = int(min((node["CPU"] for node in nodes), default=1))
    uses_gpu = device != "cpu" and any(node.get("GPU") for node in nodes)
    return {"num_cpus": min(THREADS_PER_WORKER, fewest_cores), "num_gpus": 1 if uses_gpu else 0}


def _absolute(recording: Recording) -> Recording:
    gaze = recording.gaze.absolute() if recording.gaze else None
    return replace(recording, path=recording.path.absolute(), gaze=gaze)


def _work(job: _Job, recording: Recording) -> Outcome | KgtoolError:
    """Runs on a worker. An error is returned and not raised, so that it reaches the user without Ray's traceback."""
    notices.disabled = True
    try:
        return outcome_of(_recognizer_of(job), recording, job.tracks)
    except KgtoolError as error:
        return error


@lru_cache(maxsize=1)
def _recognizer_of(job: _Job) -> Recognizer:
    """A worker keeps its recognizer, and so its models, from one recording to the next."""
    with KnowledgeGraph(job.graph) as graph:
        return Recognizer(knowledge=graph.knowledge(job.knowledge_version), **job.arguments)
