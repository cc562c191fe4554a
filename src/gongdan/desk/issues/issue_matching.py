"""Placing a new ticket among the stored issues, between runs."""

import threading
from typing import TYPE_CHECKING

from gongdan.desk.issues.issue_grouping import id_of
from gongdan.desk.issues.issue_tickets import LATEST_FIRST, read_tickets, with_issues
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

    def join(self, text: str, standing: Standing, edited: EditedIssues) -> int:
        """The id of the issue that a text joins, or `LONE`."""
        with self._lock:
            if self._built_at != (standing.gone, standing.grouping):
                self._build(edited)
                self._built_at = standing.gone, standing.grouping
            index = self._index
        (key,) = text_keys([text])
        same = with_issues(tickets.c.key == key, members.c.issue > LONE, columns=[members.c.issue])
        if key and (stored := self._desk.rows(same.limit(1))):
            return edited.merged(stored[0].issue)
        (joined,) = index.join([text])
        return id_of(joined) if joined else LONE

    def _build(self, edited: EditedIssues) -> None:
        grouped = with_issues(members.c.issue.is_not(None))
        rows = read_tickets(self._desk, grouped.order_by(*LATEST_FIRST).limit(_INDEXED))[::-1]
        issues = [edited.merged(row.issue or LONE) for row in rows]
        self._index = IssueIndex(describe_issues([row.text for row in rows], issues))
