"""The stored issues: what the edits add up to, moving tickets, and forgetting those that go."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, exists, select

from gongdan.store.bulk import chunks, insert_rows
from gongdan.store.issue_schema import (
    HIDE,
    MERGE,
    RENAME,
    issue_edits,
    issue_titles,
    members,
    rankings,
    split_off,
)
from gongdan.store.model_schema import put_setting, setting, settings
from gongdan.store.ticket_rows import TicketRows
from gongdan.store.ticket_schema import WITHDRAWN, tickets

_LAST_ISSUE, _GROUPING = "last_issue", "issue_grouping"
_EDITS = select(issue_edits).order_by(issue_edits.c.number)


class IssueEdit(NamedTuple):
    """A row of `issue_edits`."""

    number: int
    action: str
    issue: int
    others: list[int]
    name: str | None
    who: str | None
    time: str


class EditedIssues:
    """What the edits in force add up to. A merged issue goes by the id that it was merged into."""

    def __init__(self, rows: Iterable[Any]) -> None:
        edits = (IssueEdit(*row) for row in rows)
        self.edits = [edit._replace(others=json.loads(str(edit.others))) for edit in edits]
        self._into = {o: e.issue for e in self.edits if e.action == MERGE for o in e.others}
        self.touched = {issue for edit in self.edits for issue in (edit.issue, *edit.others)}
        self.hidden = {edit.issue for edit in self.edits if edit.action == HIDE}
        self.names = {e.issue: e.name for e in self.edits if e.action == RENAME and e.name}

    @classmethod
    def read(cls, table: TicketRows) -> Self:
        """As they are in this transaction."""
        return cls(table.run(_EDITS))

    def merged(self, issue: int) -> int:
        """The id that an issue goes by."""
        while issue in self._into:
            issue = self._into[issue]
        return issue

    def family(self, issue: int) -> list[int]:
        """The issue and all that were merged into it."""
        return [issue, *(other for other in self._into if self.merged(other) == issue)]


class Standing(NamedTuple):
    """Numbers that change when the tickets or their issues do."""

    arrived: int
    gone: int  # erased or withdrawn
    revision: int  # of any ticket, as when it is decided
    grouping: int  # of any ticket's issue

    @classmethod
    def read(cls, table: TicketRows) -> Self:
        """As it is in this transaction."""
        listed = sum(n for (state, _), n in table.counts().items() if state != WITHDRAWN)
        grouping = table.run(select(settings.c.value).where(settings.c.key == _GROUPING))
        arrived, revision = table.ledger.last_serial, table.ledger.revision
        return cls(arrived, arrived - listed, revision, int(grouping[0].value) if grouping else 0)


def new_issue_ids(connection: Connection, count: int) -> range:
    """Ids that no issue has had."""
    first = (setting(connection, _LAST_ISSUE) or 0) + 1
    put_setting(connection, _LAST_ISSUE, first + count - 1)
    return range(first, first + count)


def regrouped(connection: Connection, issue_of: Mapping[int, int]) -> None:
    """Put the tickets with these serials in these issues, and note that the grouping changed."""
    for part in chunks([*issue_of]):
        connection.execute(members.delete().where(members.c.serial.in_(part)))
    insert_rows(connection, members, issue_of.items())
    put_setting(connection, _GROUPING, (setting(connection, _GROUPING) or 0) + 1)


def put_titles(connection: Connection, titles: Mapping[int, str]) -> None:
    """Keep these issues' titles, and drop those of issues that have lost all their tickets."""
    for part in chunks([*titles]):
        connection.execute(issue_titles.delete().where(issue_titles.c.issue.in_(part)))
    insert_rows(connection, issue_titles, titles.items())
    held = exists().where(members.c.issue == issue_titles.c.issue)
    connection.execute(issue_titles.delete().where(~held))


def forget_removed_tickets(connection: Connection) -> None:
    """Within the write that erases or withdraws tickets, drop all that may quote them.

    That is every ranking and title, and the edits and names of issues that have no ticket left.
    """
    connection.execute(rankings.delete())
    connection.execute(issue_titles.delete())
    for table in (members, split_off):
        listed = exists().where(tickets.c.serial == table.c.serial, tickets.c.state != WITHDRAWN)
        connection.execute(table.delete().where(~listed))
    edited = EditedIssues(connection.execute(_EDITS))
    held = (select(members.c.issue).where(members.c.issue == i).limit(1) for i in edited.touched)
    left = {issue for query in held for issue in connection.scalars(query)}
    left |= {*map(edited.merged, left)}
    idle = [edit.number for edit in edited.edits if left.isdisjoint((edit.issue, *edit.others))]
    for part in chunks(idle):
        connection.execute(issue_edits.delete().where(issue_edits.c.number.in_(part)))
