"""The tables of a desk's hot issues. Since format 3."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text

from gongdan.store.schema import metadata

LONE = 0  # the issue of a ticket that has been grouped, and is like no other
RENAME, MERGE, SPLIT, HIDE = "rename", "merge", "split", "hide"

_Serial = BigInteger().with_variant(Integer, "sqlite")

# Each ticket's issue, before merges. A ticket that no run has seen has no row.
members = Table(
    "desk_issue_members",
    metadata,
    Column("serial", _Serial, primary_key=True, autoincrement=False),
    Column("issue", BigInteger, nullable=False),
    Index("desk_issue_members_by_issue", "issue", "serial"),
)

# The edits in force. `others` is JSON: the issues merged into `issue`, or the parts split off it.
issue_edits = Table(
    "desk_issue_edits",
    metadata,
    Column("number", _Serial, primary_key=True, autoincrement=False),
    Column("action", Text, nullable=False),
    Column("issue", BigInteger, nullable=False),
    Column("others", Text, nullable=False),
    Column("name", Text),
    Column("who", Text),
    Column("time", Text, nullable=False),
)

# Where the tickets that a split moved were before.
split_off = Table(
    "desk_issue_splits",
    metadata,
    Column("edit", BigInteger, primary_key=True),
    Column("serial", BigInteger, primary_key=True),
    Column("issue", BigInteger, nullable=False),
)

# Each issue's title in the latest run that had it. Like `rankings` it quotes tickets, so both are
# emptied when any ticket goes.
issue_titles = Table(
    "desk_issue_titles",
    metadata,
    Column("issue", _Serial, primary_key=True, autoincrement=False),
    Column("title", Text, nullable=False),
)

# A period's last result, as JSON.
rankings = Table(
    "desk_issue_rankings",
    metadata,
    Column("period", Text, primary_key=True),
    Column("made", Double, nullable=False),
    Column("value", Text, nullable=False),
)
