"""Finding the file that a browser should be given, and making copies in the background."""

import errno
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import av

from grounding.video.footage import Footage
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.seals import mark_used, sealing
from study.review.playback.browsers import Treatment, treatment_for
from study.review.playback.cache import MAX_BYTES, CopyCache
from study.review.playback.copies import copy_name, write_copy

MAX_UNFINISHED = 4
"""A paused copy holds a decoder and an encoder. Past this many, the one asked for longest ago is given up."""
RETRY_AFTER_S = 10
"""A copy that failed is tried again if it is asked for this much later, by when the disk may have room."""
FILE_ERRORS = (KgtoolError, av.FFmpegError, OSError)


@dataclass(frozen=True)
class PlaybackState:
    """The file to play or, until there is one, how far its copy has come, from 0 to 1, or why it cannot be made."""

    file: Path | None
    share_done: float
    error: str | None = None


@dataclass
class _Job:
    """A copy that is not finished. Each of its `steps` does a little of the work."""

    name: str
    footage: Footage
    steps: Generator[float, None, None]
    share_done: float = 0.0


class Playback:
    """Gives a browser a file that shows, at each time, the frame that kgtool has at that time. It is thread-safe.

    One thread makes the copies. It always works on the one that was asked for last, and the others wait where they are.
    """

    def __init__(self, home: Path, *, max_bytes: int = MAX_BYTES) -> None:
        self._cache = CopyCache(home, max_bytes)
        self._treatments: dict[tuple[Path, str], Treatment] = {}
        self._in_use: Path | None = None
        self._lock = threading.Lock()  # It guards what follows.
        self._jobs: dict[str, _Job] = {}  # The one that was asked for last comes last.
        self._failures: dict[str, tuple[float, str]] = {}
        self._worker: threading.Thread | None = None
        self._is_closed = False

    def state(self, footage: Footage, *, force_copy: bool = False) -> PlaybackState:
        """Return how things stand, having started the copy if one is needed. It never waits for a copy.

        `force_copy` is for a file that a browser has failed to play. From then on, the footage is given as a newly
        encoded copy, by this method and by `existing`.
        """
        try:
            if force_copy:
                self._insist_on_encoding(footage)
            file = self._find(footage)
            if file is None:
                return self._ask_for_copy(footage)
        except FILE_ERRORS as error:
            return PlaybackState(None, 0.0, self._explain(error, footage))
        if file != footage.path:
            self._in_use = file
            mark_used(file)
        return PlaybackState(file, 1.0)

    def existing(self, footage: Footage) -> Path | None:
        """Return the footage's own file if it will do, or else a finished copy, or else None. Nothing is started."""
        try:
            return self._find(footage)
        except FILE_ERRORS:
            return None

    def close(self) -> None:
        """Stop after the frame in hand, and delete the unfinished copies. No more are started."""
        with self._lock:
            self._is_closed = True
            worker = self._worker
        if worker:
            worker.join()

    def _treatment(self, footage: Footage) -> Treatment:
        key = (footage.path, footage.identity)
        return self._treatments.get(key) or self._treatments.setdefault(key, treatment_for(footage))

    def _insist_on_encoding(self, footage: Footage) -> None:
        self._treatments[footage.path, footage.identity] = Treatment.ENCODE

    def _find(self, footage: Footage) -> Path | None:
        treatment = self._treatment(footage)
        return footage.path if treatment is Treatment.NONE else self._cache.find(copy_name(footage, treatment))

    def _ask_for_copy(self, footage: Footage) -> PlaybackState:
        treatment = self._treatment(footage)
        name = copy_name(footage, treatment)
        with self._lock:
            if self._is_closed:
                return PlaybackState(None, 0.0, "The review has been stopped. Start it again.")
            retry_at_s, error = self._failures.get(name, (0.0, None))
            if error and time.monotonic() < retry_at_s:
                return PlaybackState(None, 0.0, error)
            job = self._jobs.pop(name, None) or _Job(name, footage, self._steps(footage, treatment, name))
            self._jobs[name] = job
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="playback", daemon=True)
                self._worker.start()
            return PlaybackState(None, job.share_done)

    def _steps(self, footage: Footage, treatment: Treatment, name: str) -> Generator[float, None, None]:
        if self._cache.find(name):  # It was finished between the search for it and the request.
            return
        file = self._cache.folder / name
        try:
            with sealing(file) as draft:
                yield from write_copy(footage, treatment, draft)
        except av.FFmpegError as error:
            if treatment is not Treatment.REMUX or isinstance(error, OSError):
                raise
            self._insist_on_encoding(footage)  # MP4 does not take its packets. The next request starts afresh.
            return
        self._cache.trim(in_use={file, self._in_use or file})

    def _work(self) -> None:
        """Work until there is nothing left. Only this thread runs or closes a job's steps, or removes a job."""
        while True:
            with self._lock:
                jobs = list(self._jobs.values())
                if not jobs:
                    self._worker = None
                    return
                must_give_up = self._is_closed or len(jobs) > MAX_UNFINISHED
            self._step(jobs[0] if must_give_up else jobs[-1], give_up=must_give_up)

    def _step(self, job: _Job, *, give_up: bool) -> None:
        """Take a job one step further or give it up, and remove it once it has ended in any way."""
        failure = None
        try:
            if give_up:
                job.steps.close()
            job.share_done = next(job.steps)
            return
        except StopIteration:
            pass
        except Exception as error:  # Whatever it is, the page must not wait for ever.
            notices.debug("Copying %s failed.", job.footage.path, exc_info=True)
            failure = self._explain(error, job.footage)
        with self._lock:
            del self._jobs[job.name]
            if failure:
                self._failures[job.name] = (time.monotonic() + RETRY_AFTER_S, failure)

    def _explain(self, error: Exception, footage: Footage) -> str:
        """Return the cause of a failure and its remedy, in plain words."""
        if isinstance(error, KgtoolError):
            return str(error)
        if not footage.path.is_file():
            return f"{footage.path}: the file is no longer there. Put it back, and reload the page."
        lead = f"{footage.path.name} needs a copy that browsers can play"
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"{lead}, but the disk that holds {self._cache.folder} is full. Make room, and reload the page."
        cause = getattr(error, "strerror", None) or error
        remedy = f"Check that the file is whole, and that {self._cache.folder} can be written to."
        return f"{lead}, which could not be made ({cause}). {remedy}"
