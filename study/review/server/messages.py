"""What the page sends. Anything else, such as a time that is not finite, fails validation."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from study.coding.corrections.looks import LookOperation
from study.coding.corrections.operations import Operation, Shown
from study.review.pictures.examples import Box

MOST_CROPS = 64
Travel = Literal["undo", "redo"]


class Message(BaseModel):
    """A request about the recording at `position` in the run."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    position: int


class KnownLooks(Message):
    """What a tab has of a recording's fixations: the coder's answers at a version, and the guesses at a revision."""

    looks_version: int = -1
    looks_revision: int = -1


class Known(KnownLooks):
    """What a tab has already, so that it is sent only what is new. By default it has nothing."""

    changes: int = -1
    version: int = -1
    revision: int = -1
    words: int = -1
    """How many words its codebook has."""


class EditRequest(Known):
    """An operation on the coding that a tab shows. `session` names the server that the tab had it from."""

    session: str
    operation: Annotated[Operation | LookOperation, Field(discriminator="kind")] | Travel
    allow_new: bool = False


class GridChange(Message):
    """An operation on the fixations of one of the grid's recordings, whose history the tab has at `version`."""

    version: int
    operation: Annotated[LookOperation, Field(discriminator="kind")] | Travel


class GridEditRequest(Known):
    """Operations on several recordings, to be stored together."""

    session: str
    steps: list[GridChange]
    allow_new: bool = False


class GridRequest(BaseModel):
    """The recordings whose fixations the grid shows."""

    recordings: list[KnownLooks]


class CropsRequest(BaseModel):
    """Some fixations, each as its recording's position and its index there."""

    fixations: list[tuple[int, NonNegativeInt]] = Field(max_length=MOST_CROPS)


class ExampleRequest(Message):
    """Part of the frame at a time, to be saved as a photograph of a noun."""

    time_s: float
    box: Box
    noun: str


class SearchRequest(BaseModel):
    """A phrase to look for in the whole run."""

    text: str


class CursorRequest(Message):
    """Where the coder is."""

    time_s: float


class ReasonsRequest(Message):
    """A segment to explain, as the tab shows it."""

    segment: Shown


class ExportRequest(BaseModel):
    """A format in which to download the whole run."""

    kind: Literal["csv", "json", "eaf", "boris", "vtt"]
