"""The answer to each of the page's requests. Nothing here knows of HTTP, and any method may block."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grounding.video.footage import Video
from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest
from study.review.page_data import Json, fixation_data, footage_data, opened, reasons_data
from study.review.pictures.crops import Crops
from study.review.playback import Playback
from study.review.review import Change, Review
from study.review.server.messages import (
    CropsRequest,
    CursorRequest,
    EditRequest,
    ExampleRequest,
    GridEditRequest,
    GridRequest,
    Known,
    KnownLooks,
    Message,
    ReasonsRequest,
)
from study.review.server.splices import Splices
from study.review.worksheet import Worksheet
from study.runs.ledger.edits import StaleError

if TYPE_CHECKING:
    from study.review.reviser import Reviser

POLL_S = 1.0
"""The longest that a tab waits for news. A copy's progress and other processes' edits are seen only this often."""


class Api:
    """A review as its page sees it. With no `reviser`, the guesses stay as they are."""

    def __init__(self, review: Review, playback: Playback, reviser: "Reviser | None") -> None:
        self.review = review
        self.session = uuid.uuid4().hex
        """Tells this server from an earlier one on the same port, which may have had another run or coder."""
        self._playback = playback
        self._reviser = reviser
        self._splices = Splices()
        self._crops = Crops()

    def overview(self) -> Json:
        """Return what the page starts from."""
        with self.review.changed:
            return {
                "session": self.session,
                "blind": self.review.blind,
                "position": self.review.cursor.position,
                "recordings": self._progress(),
            }

    def recording(self, request: Message) -> Json:
        """Return a recording's footage and gaze, what is wrong with them if anything is, and all of its news."""
        footage, gaze, problem = opened(self.review.sheet(request.position).located)
        return {
            "footage": footage_data(footage, gaze, self.review.provenance) if footage else None,
            "problem": problem,
            "news": self._news(Known(position=request.position)),
        }

    def poll(self, known: Known) -> Json:
        """Return the news once there is any, or after `POLL_S`."""
        self.review.wait_for_change(known.changes, POLL_S)
        return self._news(known)

    def edit(self, request: EditRequest) -> Json:
        """Store an edit, and return the news with the name of what was `done`, which is None if nothing changed.

        If the tab was out of date, nothing is stored and `stale` says so. Raises `KgtoolError` if the edit is refused.
        """
        return self._edited(request, [Change(request.position, request.version, request.operation)])

    def edit_grid(self, request: GridEditRequest) -> Json:
        """As `edit`, for the fixations of any recordings. `edited` lists the positions of those that changed."""
        return self._edited(request, [Change(step.position, step.version, step.operation) for step in request.steps])

    def grid(self, request: GridRequest) -> list[Json]:
        """Return, for each of some recordings, its history's version and what the tab lacks of its fixations."""
        replies = []
        for known in request.recordings:
            sheet = self.review.sheet(known.position)
            with self.review.changed:
                replies.append({"version": sheet.history.version, "looks": self._looks(known, sheet)})
        return replies

    def crops(self, request: CropsRequest) -> list[str | None]:
        """Return each fixation's crop as a JPEG in base64, or None if there is no picture of it."""
        by_position = defaultdict(list)
        for position, index in request.fixations:
            by_position[position].append(index)
        crops: dict[tuple[int, int], str | None] = {}
        for position, indices in by_position.items():
            sheet = self.review.sheet(position)
            looks = sheet.looks.guesses
            if max(indices) >= len(looks):
                raise KgtoolError(f"{sheet.located.source.name} has no fixation {max(indices)}.")
            if sheet.footage:
                pictures = self._crops.of(sheet.footage, [looks[index] for index in indices])
                crops |= {(position, index): picture for index, picture in zip(indices, pictures, strict=True)}
        return [crops.get(fixation) for fixation in request.fixations]

    def example(self, request: ExampleRequest) -> str:
        """Save part of a frame as a photograph of a noun, and return its file."""
        return str(self.review.save_example(request.position, request.time_s, request.box, request.noun))

    def cursor(self, request: CursorRequest) -> None:
        """Note where the coder is."""
        self.review.point_at(request.position, request.time_s)

    def reasons(self, request: ReasonsRequest) -> Json | None:
        """Return the reasons for a segment's label, or None unless that label is still kgtool's guess there."""
        shown = request.segment
        with self.review.changed:
            segments = self.review.sheet(request.position).segments()
        for segment in segments:
            if (segment.start_s, segment.end_s, segment.label) == (shown.start_s, shown.end_s, shown.label):
                return reasons_data(segment)
        return None

    def worth_checking(self, request: Message) -> list[float]:
        """Return the starts of a recording's unchecked segments, the most worth checking first."""
        return [segment.start_s for segment in self.review.worth_checking(request.position)]

    def copy(self, request: Message) -> None:
        """Note that the browser could not play a recording's own file."""
        if footage := self.review.sheet(request.position).footage:
            self._playback.state(footage, force_copy=True)
            self.review.announce()

    def media_file(self, position: int) -> Path:
        """Return the file that a browser can show for a recording. Raises `KgtoolError` if there is none yet."""
        sheet = self.review.sheet(position)
        file = self._playback.existing(sheet.footage) if sheet.footage else None
        if file is None or not file.is_file():
            raise KgtoolError(f"{sheet.located.source.name} cannot be shown now.")
        return file

    def _edited(self, request: EditRequest | GridEditRequest, changes: Sequence[Change]) -> Json:
        try:
            if request.session != self.session:
                raise StaleError("kgtool review was started again. Try again.")
            edits = self.review.apply_together(changes, allow_new=request.allow_new)
        except StaleError as error:
            return self._news(request) | {"stale": str(error)}
        return self._news(request) | {"done": next((edit.name for edit in edits.values()), None), "edited": list(edits)}

    def _looks(self, known: KnownLooks, sheet: Worksheet) -> Json:
        """Return the coder's answers and the guesses, each unless the tab has them. A blind coder gets no noun."""
        looks: Json = {}
        if known.looks_version != sheet.history.looks_version:
            looks |= {"version": sheet.history.looks_version, "checked": sheet.looks.checked()}
        if known.looks_revision != sheet.looks.revision:
            fixations = [fixation_data(look, is_guess=not self.review.blind) for look in sheet.looks.guesses]
            looks |= {"revision": sheet.looks.revision, "fixations": fixations}
        return looks

    def _news(self, known: Known) -> Json:
        """Return how things stand. The coding and the codebook are left out if the tab has them."""
        sheet = self.review.sheet(known.position)
        media = self._media(sheet)
        with self.review.changed:
            news: Json = {
                "session": self.session,
                "changes": self.review.changes,
                "position": known.position,
                "learning": self._learning(),
                "recordings": self._progress(),
                "media": media,
                "looks": self._looks(known, sheet),
            }
            if (known.version, known.revision) != (sheet.history.version, sheet.revision):
                news["coding"] = self._splices.since(known, sheet)
            vocabulary = self.review.vocabulary
        if known.words != len(vocabulary.verbs) + len(vocabulary.nouns):
            news["codebook"] = {"verb": vocabulary.verbs, "noun": vocabulary.nouns}
        return news

    def _media(self, sheet: Worksheet) -> Json:
        """Return the `kind` of thing that there is to show, and its address, or its copy's progress or error."""
        if sheet.footage is None:
            return {"kind": "none"}
        state = self._playback.state(sheet.footage)
        if state.file is None:
            return {"kind": "copying", "share_done": state.share_done, "error": state.error}
        return {
            "kind": "video" if isinstance(sheet.footage, Video) else "image",
            # Each file gets its own address, so that the browser keeps nothing of the one that a copy replaces.
            "url": f"media/{sheet.position}?{digest(str(state.file))}",
        }

    def _learning(self) -> Json:
        if self._reviser is None:
            return {"state": "off", "message": "", "looks_behind": []}
        return vars(self._reviser.status)

    def _progress(self) -> list[Json]:
        return [_progress_data(sheet) for sheet in self.review.sheets.values()]


def _progress_data(sheet: Worksheet) -> Json:
    checked = len(sheet.looks.checked())
    looks = {"checked": checked, "unchecked": sheet.looks.count - checked}
    return {"position": sheet.position, "name": sheet.located.source.name, **vars(sheet.progress()), "looks": looks}
