"""The tables of a desk's accounts, sessions and tokens. Since format 3."""

from sqlalchemy import Column, Table, Text

from gongdan.store.schema import metadata

# `key` is the name without differences of width, case or spacing.
accounts = Table(
    "desk_accounts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
)

# A session has an `account` and expires. A program's token has a name and a role of its own.
tokens = Table(
    "desk_tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("account", Text),
    Column("name", Text),
    Column("role", Text),
    Column("created", Text, nullable=False),
    Column("expires", Text),
)
