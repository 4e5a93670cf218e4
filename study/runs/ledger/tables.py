"""The ledger's tables as they are now. Any change needs a migration in `versions/`, and a new `REVISION`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
    true,
)

REVISION = "4"
metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("created", String(40), nullable=False),
    Column("name", Text, nullable=False),
    Column("preset", String(32), nullable=False),
    Column("fingerprint", String(64), nullable=False, index=True),
    Column("finished", Boolean, nullable=False),
    Column("provenance", JSON, nullable=False),
    Column("user_name", Text),  # This and the next are null in runs from before they were recorded.
    Column("home_id", String(32)),
    Column("changed", String(40)),  # When the run was started, resumed or finished, whichever is latest.
    Column("has_actions", Boolean, nullable=False, server_default=true()),
    Column("has_looks", Boolean, nullable=False, server_default=false()),
)
recordings = Table(
    "recordings",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("position", Integer, primary_key=True),  # Among the recordings of the run, from 0.
    Column("segments", Integer, nullable=False),
    Column("error", Text),
    Column("source", JSON, nullable=False),
    Column("fixations", Integer, nullable=False, server_default="0"),
)
segments = Table(
    "segments",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("position", Integer, primary_key=True),  # The row in the manifest, or else the same as `recording`.
    Column("number", Integer, primary_key=True),  # Among the segments of the recording, from 0.
    Column("recording", Integer, nullable=False),  # The recording's `position`.
    Column("start_s", Float, nullable=False),
    Column("end_s", Float, nullable=False),
    Column("verb", Text, nullable=False),
    Column("noun", Text),
    Column("detail", JSON, nullable=False),  # The whole segment. The four columns above repeat it for SQL queries.
)
# Which graphs hold which runs. There is no foreign key, because a row that outlives its run tells the graph to drop it.
publications = Table(
    "publications",
    metadata,
    Column("graph_id", String(32), primary_key=True),
    Column("run_id", String(32), primary_key=True),
)
locations = Table(
    "locations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sha256", String(64), nullable=False, index=True),
    Column("path", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("modified_ns", BigInteger, nullable=False),
)
# Corrections belong to a recording's content and a coder, and to no run. Rows are only ever added.
edits = Table(
    "edits",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("coder", Text, primary_key=True),
    Column("number", Integer, primary_key=True),  # From 0. Of two edits that follow the same one, only one can enter.
    Column("created", String(40), nullable=False),
    Column("detail", JSON, nullable=False),
)
corrected_recordings = Table(
    "corrected_recordings",
    metadata,
    Column("sha256", String(64), primary_key=True),
    Column("source", JSON, nullable=False),
)
fixations = Table(
    "fixations",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("recording", Integer, primary_key=True),  # The recording's `position`.
    Column("number", Integer, primary_key=True),  # Among the fixations of the recording, from 0.
    Column("position", Integer, nullable=False),  # The row in the manifest, or else the same as `recording`.
    Column("start_s", Float, nullable=False),
    Column("end_s", Float, nullable=False),
    Column("noun", Text),
    Column("detail", JSON, nullable=False),  # The whole look. The three columns above repeat it for SQL queries.
)


def _revisions_table(name: str) -> Table:
    """Return a table of a run's guesses for each recording, as they were revised after one coder's corrections."""
    return Table(
        name,
        metadata,
        Column("run_id", ForeignKey("runs.id"), primary_key=True),
        Column("recording", Integer, primary_key=True),
        Column("coder", Text, primary_key=True),
        Column("created", String(40), nullable=False),
        Column("guesses", LargeBinary, nullable=False),  # A line of JSON for each, compressed by zlib.
    )


revisions = _revisions_table("revisions")
look_revisions = _revisions_table("look_revisions")
