"""Placing a new ticket among the stored issues, between runs."""

import threading
from typing import TYPE_CHECKING

from gongdan.desk.issue_grouping import id_of
from gongdan.desk.issue_tickets import LATEST_FIRST, read_tickets, with_issues
from gongdan.hotspots.issues import describe_issues
from gongdan.hotspots.tracking import IssueIndex
from gongdan.store.issue_rows import EditedIssues, Standing
from gongdan.store.issue_schema import LONE, members
from gongdan.store.ticket_schema import tickets
from gongdan.text.identity import text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_INDEXED = 20_000  # of the latest tickets


class IssueMatcher:
    """An index of the latest tickets' issues, in memory until the grouping changes."""

    def __init__(self, desk: "Desk") -> None:
        self._desk, self._lock = desk, threading.Lock()
        self._built_at: tuple[int, int] | None = None

    def join(self, text: str, standing: Standing, edited: EditedIssues) -> tuple[int, str | None]:
        """The id of the issue that a text joins, or `LONE`, and its title if that is known."""
        with self._lock:
            if self._built_at != (standing.gone, standing.grouping):
                self._build(edited)
                self._built_at = standing.gone, standing.grouping
            index, titles = self._index, self._titles
        (key,) = text_keys([text])
        same = with_issues(tickets.c.key == key, members.c.issue > LONE, columns=[members.c.issue])
        if stored := key and self._desk.rows(same.limit(1)):
            issue = edited.merged(stored[0].issue)
        else:
            (joined,) = index.join([text])
            issue = id_of(joined) if joined else LONE
        return issue, titles.get(issue)

    def _build(self, edited: EditedIssues) -> None:
        grouped = with_issues(members.c.issue.is_not(None))
        rows = read_tickets(self._desk, grouped.order_by(*LATEST_FIRST).limit(_INDEXED))[::-1]
        found = describe_issues(
            [row.text for row in rows],
            [edited.merged(row.issue or LONE) for row in rows],
            people=[row.person for row in rows],
        )
        self._index = IssueIndex(found)
        self._titles = {id_of(issue): issue.title for issue in found.issues}
