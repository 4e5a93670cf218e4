"""What the page sends. Anything else, such as a time that is not finite, fails validation."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from study.coding.corrections.operations import Operation, Shown


class Message(BaseModel):
    """A request about the recording at `position` in the run."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    position: int


class Known(Message):
    """What a tab has already, so that it is sent only what is new. By default it has nothing."""

    changes: int = -1
    version: int = -1
    revision: int = -1
    words: int = -1
    """How many words its codebook has."""


class EditRequest(Known):
    """An operation on the coding that a tab shows. `session` names the server that the tab had it from."""

    session: str
    operation: Annotated[Operation, Field(discriminator="kind")] | Literal["undo", "redo"]
    allow_new: bool = False


class CursorRequest(Message):
    """Where the coder is."""

    time_s: float


class ReasonsRequest(Message):
    """A segment to explain, as the tab shows it."""

    segment: Shown


class ExportRequest(BaseModel):
    """A format in which to download the whole run."""

    kind: Literal["csv", "json", "eaf", "boris", "vtt"]
