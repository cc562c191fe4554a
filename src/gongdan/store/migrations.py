"""Making a new database, and bringing an older one up to this format."""

from sqlalchemy import Connection

# Importing these adds their tables to `metadata`.
from gongdan.store import account_schema, issue_schema, job_schema, ticket_schema  # noqa: F401
from gongdan.store.schema import FORMAT_VERSION, metadata, state


def create(connection: Connection) -> None:
    metadata.create_all(connection)
    connection.execute(state.insert().values((FORMAT_VERSION, 0, "", 0, "{}")))


def migrate(connection: Connection) -> None:
    """From format 1, which lacks only the last three tables."""
    metadata.create_all(connection)
    connection.execute(state.update().values(format_version=FORMAT_VERSION))
