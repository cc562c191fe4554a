"""The tables of a case base. Change them only with a new FORMAT_VERSION and a migration."""

from sqlalchemy import (
    BigInteger,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

FORMAT_VERSION = 3

REVIEW, CORRECTION, MARK, QUESTION = NOTE_KINDS = ("review", "correction", "mark", "question")
CASE = "case"  # the kind of a case's entries in the history

metadata = MetaData()
# SQLite stores a table by its key only if the key's type is spelled INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")

# One row. Every write raises `revision`; `generation` changes when indexes must be loaded anew.
state = Table(
    "gongdan_state",
    metadata,
    Column("format_version", Integer, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("generation", Text, nullable=False),
    Column("last_serial", BigInteger, nullable=False),
    Column("settings", Text, nullable=False),
    # Since format 3. The version of `text_keys` that made the keys of notes.
    Column("keys_version", Integer, nullable=False, server_default="1"),
)

# A row never changes: an update removes it and inserts the case under a new serial.
cases = Table(
    "cases",
    metadata,
    Column("serial", _Serial, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("text", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("fields", Text, nullable=False),
)

removals = Table(
    "removals",
    metadata,
    Column("serial", _Serial, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False, index=True),
)

# What the fitted method computed for each case, such as its vector.
codes = Table(
    "codes",
    metadata,
    Column("serial", _Serial, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)

# The index snapshot and the fitted models, in parts small enough for any database.
files = Table(
    "files",
    metadata,
    Column("folder", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("crc32", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# Since format 2. Corrections, marked hits, and the tickets and questions that wait for someone.
notes = Table(
    "notes",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("place", BigInteger, nullable=False),
    Column("time", Text, nullable=False),
    Column("value", Text, nullable=False),
    Index("notes_in_order", "kind", "place"),
)

changes = Table(
    "changes",
    metadata,
    Column("number", _Serial, primary_key=True, autoincrement=False),
    Column("time", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("count", BigInteger, nullable=False),
    Column("who", Text),  # since format 3
)

# What each change replaced, case by case and note by note. `value` is null for an addition.
earlier = Table(
    "earlier",
    metadata,
    Column("change", BigInteger, primary_key=True),
    Column("place", BigInteger, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("value", Text),
    sqlite_with_rowid=False,
)
