"""The tables of a desk's tickets and batches. Since format 3."""

import re

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from gongdan.store.schema import metadata

DECISION = "decision"  # the kind of the note that decides or dismisses one ticket
# The desk's own ids: a number or row, then the batch. A pasted ticket's batch is 0.
MADE_ID = re.compile(r"~\d{1,18}(\.\d{1,18})?\Z")

# A ticket's `state` is finer than the status that callers see.
DANGER = "danger"  # waits, and holds a danger word
WAITING = "waiting"
CHECKING = "checking"  # routed, and drawn for a person to check
ROUTED = "routed"
DECIDED = "decided"
REPEATED = "repeated"  # follows the decision on another ticket with the same text
DISMISSED = "dismissed"
WITHDRAWN = "withdrawn"  # with its batch
QUEUED = (DANGER, WAITING)
LISTED = (*QUEUED, CHECKING, ROUTED, DECIDED, REPEATED, DISMISSED)

_Serial = BigInteger().with_variant(Integer, "sqlite")
_Key = Text().with_variant(Text(collation="C"), "postgresql")  # ordered by code point

# `TicketRow` describes the columns.
tickets = Table(
    "desk_tickets",
    metadata,
    Column("serial", _Serial, primary_key=True, autoincrement=False),
    Column("id", _Key, nullable=False, unique=True),
    Column("number", Text),
    Column("batch", BigInteger),
    Column("place", BigInteger),
    Column("text", Text, nullable=False),
    Column("key", _Key, nullable=False, index=True),
    Column("cells", Text, nullable=False),
    Column("time", _Key, nullable=False),
    Column("person", Text),
    Column("received", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("rules", Text, nullable=False),
    Column("predicted", Text),
    Column("predicted_second", Text),
    Column("confidence", Double, nullable=False),
    Column("evidence", Text, nullable=False),
    Column("cause", Text),
    Column("danger", Boolean, nullable=False),
    Column("drawn", Boolean, nullable=False),
    Column("state", _Key, nullable=False),
    Column("label", _Key),
    Column("second", Text),
    Column("who", Text),
    Column("decided_at", Text),
    Column("revision", BigInteger, nullable=False, index=True),
    Index("desk_tickets_by_state", "state", "serial"),
    Index("desk_tickets_by_label", "state", "label", "serial"),
    Index("desk_tickets_by_time", "time", "serial"),
)
IS_CHECK = tickets.c.drawn.is_(True)
Index("desk_tickets_drawn", tickets.c.revision, sqlite_where=IS_CHECK, postgresql_where=IS_CHECK)

# One row, from the first ticket on. `applied` is the last change in the history that the tickets
# reflect, and `waiting_texts` is how many different texts wait.
ledger = Table(
    "desk_ticket_ledger",
    metadata,
    Column("last_serial", BigInteger, nullable=False),
    Column("last_batch", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("applied", BigInteger, nullable=False),
    Column("waiting_texts", BigInteger, nullable=False),
)

# Kept with every write, so that no total has to read the tickets. A scope is all, a batch or a day.
counts = Table(
    "desk_ticket_counts",
    metadata,
    Column("scope", _Key, primary_key=True),
    Column("state", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("tickets", BigInteger, nullable=False),
)

# Who has which text on screen, and until when (in seconds since 1970).
leases = Table(
    "desk_leases",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("serial", BigInteger, nullable=False),
    Column("key", Text, nullable=False),
    Column("until", Double, nullable=False),
)

# A batch's own tickets lie between its two serials. `layout` and `repeats` are JSON.
batches = Table(
    "desk_batches",
    metadata,
    Column("number", _Serial, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("who", Text),
    Column("digest", Text, nullable=False, unique=True),
    Column("layout", Text, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("first_serial", BigInteger, nullable=False),
    Column("last_serial", BigInteger, nullable=False),
    Column("repeats", Text, nullable=False),
)

# The rows of a batch that are tickets which the desk had already.
known_rows = Table(
    "desk_known_rows",
    metadata,
    Column("batch", BigInteger, primary_key=True),
    Column("place", BigInteger, primary_key=True),
    Column("serial", BigInteger, nullable=False, index=True),
    Column("cells", Text, nullable=False),
)

# The batch that each upload became, and the name of its result.
uploads = Table(
    "desk_batch_uploads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("batch", BigInteger, nullable=False),
    Column("output", Text, nullable=False),
)
