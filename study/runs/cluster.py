"""Run a batch on Ray. Workers run the same function as one process does, and only the driver writes the ledger."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grounding.evidence import Recording
from kg.graph import KnowledgeGraph
from kgtool_support.errors import KgtoolError, notices
from study.recognizer import Recognizer
from study.runs.batch import Outcome, outcome_of

THREADS_PER_WORKER = 4
"""Beyond this, more copies of the model do better than more threads."""
RETRIES = 3
OPEN_TO_OTHER_MACHINES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
"""Ray reads it at import, on Linux too. Unless it is 0, Ray swaps even a given 127.0.0.1 for an outer address."""
_recognizers: dict[str, Recognizer] = {}
"""A worker process's recognizer, which keeps its models from one recording to the next."""


def on_ray(
    address: str, recognizer: Recognizer, graph: str, recordings: dict[int, Recording]
) -> Iterator[tuple[int, Outcome]]:
    """Files must have the same paths on every node. Each node reads the graph with its own NEO4J_PASSWORD."""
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
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        cpus = min(THREADS_PER_WORKER, int(min((node["CPU"] for node in nodes), default=1)))
        gpus = int(recognizer.models.device != "cpu" and any(node.get("GPU") for node in nodes))
        task = ray.remote(num_cpus=cpus, num_gpus=gpus, max_retries=RETRIES, max_calls=0)(_work)
        job = ray.put((os.urandom(8).hex(), graph, recognizer.knowledge.version, recognizer.arguments()))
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
    finally:
        ray.shutdown()


def _absolute(recording: Recording) -> Recording:
    return replace(recording, path=recording.path.absolute(), gaze=recording.gaze and recording.gaze.absolute())


def _work(job: tuple[str, str, str, dict[str, Any]], recording: Recording) -> Outcome | KgtoolError:
    key, address, version, arguments = job
    notices.disabled = True
    try:
        if key not in _recognizers:
            with KnowledgeGraph(address) as graph:
                knowledge = graph.knowledge(version)
            _recognizers.clear()
            _recognizers[key] = Recognizer(knowledge=knowledge, **arguments)
        return outcome_of(_recognizers[key], recording)
    except KgtoolError as error:
        return error
