"""The tables of a desk's settings, training history, models and categories. Since format 3."""

import json
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Index,
    Integer,
    Table,
    Text,
    exists,
    func,
    select,
)

from gongdan.store.schema import CORRECTION, metadata, notes
from gongdan.store.ticket_schema import tickets

settings = Table(
    "desk_settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# An uploaded table of past tickets. `columns_used` names its text, label and date columns.
history_tables = Table(
    "desk_history_tables",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("columns_used", Text, nullable=False),
    # A table that splits a category has its name, and each part's description. Until it is
    # finished nothing trains on it, and from then on it stands for its texts in earlier tables.
    Column("splits", Text),
    Column("parts", Text),
    Column("finished", Boolean, nullable=False),
)

# `label` is the category's name and `levels` its path. Both are null until a row is labelled.
history_rows = Table(
    "desk_history_rows",
    metadata,
    Column("source", Integer, primary_key=True, autoincrement=False),
    Column("place", Integer, primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
    Column("label", Text),
    Column("levels", Text),
    Column("date", Text),
    Column("drawn", Text),  # how it was chosen for labelling, once it is labelled or passed over
    Column("ticket_key", Text),  # of a text that was copied from a ticket, and is erased with it
    Index("desk_history_by_label", "label", "source"),
)

# A trained model, whose files are in the desk's folder. It knows the renames up to `renames_seen`.
versions = Table(
    "desk_models",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("time", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("renames_seen", Integer, nullable=False),
    Column("findings", Text, nullable=False),
)

# Only what people have said about a category. The rest of the list comes from the model.
categories = Table(
    "desk_categories",
    metadata,
    Column("name", Text, primary_key=True),
    Column("department", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("added", Boolean, nullable=False),
    Column("retired", Boolean, nullable=False),
)

# A merge is a rename to a name that exists.
renames = Table(
    "desk_renames",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("old_name", Text, nullable=False),
    Column("new_name", Text, nullable=False),
)


def setting(connection: Connection, key: str) -> Any:
    """A setting's value, or None."""
    value = connection.scalar(select(settings.c.value).where(settings.c.key == key))
    return None if value is None else json.loads(value)


def put_setting(connection: Connection, key: str, value: object) -> None:
    """Store a value that JSON can hold."""
    connection.execute(settings.delete().where(settings.c.key == key))
    connection.execute(settings.insert().values(key=key, value=json.dumps(value)))


def next_number(connection: Connection, table: Table) -> int:
    """The number for a table's next row. It is never one that a removed row had."""
    last = connection.scalar(select(func.max(table.c.number))) or 0
    number = max(last, setting(connection, table.name) or 0) + 1
    put_setting(connection, table.name, number)
    return number


def erase_orphans(connection: Connection) -> None:
    """Delete a split's copies of tickets and corrections that have been erased."""
    key = history_rows.c.ticket_key
    held = exists().where(tickets.c.key == key)
    corrected = exists().where(notes.c.kind == CORRECTION, notes.c.key == key)
    connection.execute(history_rows.delete().where(key.is_not(None), ~held, ~corrected))
