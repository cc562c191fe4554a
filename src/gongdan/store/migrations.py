"""Making a new database, and bringing an older one up to this format a step at a time.

A step spells out what it adds, since `schema` shows only the latest format.
"""

from typing import TYPE_CHECKING

from sqlalchemy import BigInteger, Column, Connection, Integer, Text

# Importing these adds their tables to `metadata`.
from gongdan.store import account_schema, issue_schema, model_schema, ticket_schema  # noqa: F401
from gongdan.store.note_keys import key_anew
from gongdan.store.schema import FORMAT_VERSION, metadata, state
from gongdan.store.transaction import State
from gongdan.text.identity import KEYS_VERSION

if TYPE_CHECKING:
    from alembic.operations import Operations


def create(connection: Connection) -> None:
    """Make the tables of an empty base."""
    metadata.create_all(connection)
    connection.execute(state.insert().values(State(FORMAT_VERSION, 0, "", 0, "{}", KEYS_VERSION)))


def migrate(connection: Connection, found: State) -> bool:
    """Bring the tables and the notes' keys up to date. Returns whether there was anything to do."""
    if (found.format_version, found.keys_version) == (FORMAT_VERSION, KEYS_VERSION):
        return False
    if found.format_version < FORMAT_VERSION:
        from alembic.migration import MigrationContext
        from alembic.operations import Operations

        operations = Operations(MigrationContext.configure(connection))
        for version in range(found.format_version + 1, FORMAT_VERSION + 1):
            _STEPS[version](operations)
        metadata.create_all(connection)  # tables that are new, such as the desk's
    if found.keys_version != KEYS_VERSION:
        key_anew(connection)
    latest = {"format_version": FORMAT_VERSION, "keys_version": KEYS_VERSION}
    connection.execute(state.update().values(**latest, revision=found.revision + 1))
    return True


def _add_notes_and_history(operations: "Operations") -> None:
    operations.create_table(
        "notes",
        Column("kind", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("place", BigInteger, nullable=False),
        Column("time", Text, nullable=False),
        Column("value", Text, nullable=False),
    )
    operations.create_index("notes_in_order", "notes", ["kind", "place"])
    serial = BigInteger().with_variant(Integer, "sqlite")
    operations.create_table(
        "changes",
        Column("number", serial, primary_key=True, autoincrement=False),
        Column("time", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("count", BigInteger, nullable=False),
    )
    operations.create_table(
        "earlier",
        Column("change", BigInteger, primary_key=True),
        Column("place", BigInteger, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("value", Text),
        sqlite_with_rowid=False,
    )


def _add_keys_version_and_who(operations: "Operations") -> None:
    # The state comes first. Every reader starts there, so any other order could deadlock.
    keys_version = Column("keys_version", Integer, nullable=False, server_default="1")
    operations.add_column("gongdan_state", keys_version)
    operations.add_column("changes", Column("who", Text))


_STEPS = {2: _add_notes_and_history, 3: _add_keys_version_and_who}
