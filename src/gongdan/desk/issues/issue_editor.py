"""An analyst's edits to hot issues, and taking them back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from gongdan.desk.issues.issue_tickets import read_tickets, with_issues
from gongdan.desk.ticketing.ticket_cells import now
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.store.bulk import insert_rows
from gongdan.store.case import storable
from gongdan.store.issue_rows import EditedIssues, IssueEdit, new_issue_ids, regrouped
from gongdan.store.issue_schema import (
    HIDE,
    MERGE,
    RENAME,
    SPLIT,
    issue_edits,
    issue_titles,
    members,
    split_off,
)
from gongdan.store.journal import acting
from gongdan.store.model_schema import next_number
from gongdan.store.ticket_rows import TicketRows
from gongdan.store.ticket_schema import tickets

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

LONGEST_NAME = 80
_MOST_PARTS, _MOST_TO_SPLIT = 5, 10_000
_QUOTED = 30  # characters of a ticket, to stand for an issue that has no title


class IssueEditor:
    """Edits hold for every period and every later run. Each returns the number for `undo`.

    Example:
        edit = desk.hotspots.editor.rename(12, "丽发新城搅拌站扰民")
        desk.hotspots.editor.undo(edit)
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def rename(self, issue: int, name: str) -> int:
        """Give an issue a name in place of its title."""
        name = " ".join(storable(name).split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError("issues.bad_name", most=LONGEST_NAME)
        with self._editing() as (table, edited):
            return _record(table, RENAME, existing(table, edited, issue), name=name)

    def hide(self, issue: int) -> int:
        """Keep an issue out of the ranking, the report and the first screen."""
        with self._editing() as (table, edited):
            issue = existing(table, edited, issue)
            earlier = (e.number for e in edited.edits if (e.action, e.issue) == (HIDE, issue))
            return next(earlier, None) or _record(table, HIDE, issue)

    def merge(self, issues: Sequence[int]) -> int:
        """Make one issue of several. It goes on as the first that has a name, else as the first."""
        with self._editing() as (table, edited):
            distinct = [*dict.fromkeys(existing(table, edited, issue) for issue in issues)]
            if len(distinct) < 2:
                raise InputError("issues.too_few_to_merge")
            into, *others = sorted(
                distinct, key=lambda issue: (issue in edited.hidden, issue not in edited.names)
            )
            return _record(table, MERGE, into, others)

    def split(self, issue: int, ticket_ids: Sequence[str] | None = None) -> int:
        """Move these of its tickets to a new issue. Without any, part it by their wording."""
        parts = self._by_wording(issue) if ticket_ids is None else self._chosen(ticket_ids)
        with self._editing() as (table, edited):
            issue = existing(table, edited, issue)
            query = select(members).where(members.c.issue.in_(edited.family(issue)))
            held = {row.serial: row.issue for row in table.run(query)}
            if not parts.keys() <= held.keys():
                raise ConflictError("issues.not_its_tickets")
            if not 0 < len(parts) < len(held):
                raise InputError("issues.split_needs_some")
            ids = new_issue_ids(table.connection, max(parts.values()) + 1)
            number = _record(table, SPLIT, issue, ids)
            insert_rows(table.connection, split_off, ((number, s, held[s]) for s in parts))
            regrouped(table.connection, {serial: ids[part] for serial, part in parts.items()})
            return number

    def undo(self, number: int) -> None:
        """Take one edit back, however old it is."""
        with self._editing() as (table, edited):
            edit = next((edit for edit in edited.edits if edit.number == number), None)
            if not edit:
                raise NotFoundError("issues.no_edit")
            undone = [number, *(_rejoin(table, edited, edit) if edit.action == SPLIT else ())]
            table.connection.execute(issue_edits.delete().where(issue_edits.c.number.in_(undone)))
            if edit.action == MERGE:
                regrouped(table.connection, {})

    def listed(self, offset: int = 0, limit: int = 20) -> dict[str, Any]:
        """A page of the edits in force, the latest first. Each issue has its `label`."""
        with self._desk.tickets.reading() as table:
            edited = EditedIssues.read(table)

            def named(issue: int) -> dict[str, Any]:
                return {"id": issue, "label": label(table, edited, issue)}

            items = [
                edit._asdict() | {"issue": named(edit.issue), "others": [*map(named, edit.others)]}
                for edit in edited.edits[::-1][offset : offset + limit]
            ]
        return {"total": len(edited.edits), "items": items}

    @contextmanager
    def _editing(self) -> Iterator[tuple[TicketRows, EditedIssues]]:
        with self._desk.database.writing(create=True) as writer:
            table = TicketRows(writer)
            yield table, EditedIssues.read(table)

    def _chosen(self, ticket_ids: Sequence[str]) -> Mapping[int, int]:
        ids = {*map(storable, ticket_ids)}
        with self._desk.tickets.reading() as table:
            parts = {row.serial: 0 for row in table.having("id", ids)}
        if len(parts) < len(ids):
            raise ConflictError("issues.not_its_tickets")
        return parts

    def _by_wording(self, issue: int) -> Mapping[int, int]:
        """Each leaving ticket's part. The largest part stays, and so do tickets that fit none."""
        from gongdan.hotspots.issues import split_issue

        with self._desk.tickets.reading() as table:
            edited = EditedIssues.read(table)
            own = members.c.issue.in_(edited.family(existing(table, edited, issue)))
        query = with_issues(own).order_by(members.c.serial).limit(_MOST_TO_SPLIT + 1)
        rows = read_tickets(self._desk, query)
        if len(rows) > _MOST_TO_SPLIT:
            raise InputError("issues.too_large_to_split", most=_MOST_TO_SPLIT)
        found = zip(rows, split_issue([row.text for row in rows]).tolist(), strict=True)
        if parts := {row.serial: part - 2 for row, part in found if 2 <= part <= _MOST_PARTS}:
            return parts
        raise InputError("issues.cannot_split")


def existing(table: TicketRows, edited: EditedIssues, issue: int) -> int:
    """The id that an issue goes by now. One that has no ticket is an error."""
    issue = edited.merged(issue)
    query = select(members.c.serial).where(members.c.issue.in_(edited.family(issue))).limit(1)
    if not issue or not table.run(query):
        raise NotFoundError("issues.unknown")
    return issue


def label(table: TicketRows, edited: EditedIssues, issue: int) -> str:
    """An issue's name, or else its title. Until a run has given it one, its first ticket does."""
    if issue in edited.names:
        return edited.names[issue]
    if titled := table.run(select(issue_titles).where(issue_titles.c.issue == issue)):
        return titled[0].title
    query = with_issues(members.c.issue == issue, columns=[tickets.c.text])
    text = "".join(row.text for row in table.run(query.order_by(members.c.serial).limit(1)))
    return text if len(text) <= _QUOTED else f"{text[:_QUOTED]}…"


def _record(
    table: TicketRows, action: str, issue: int, others: Sequence[int] = (), name: str | None = None
) -> int:
    number = next_number(table.connection, issue_edits)
    row = number, action, issue, json.dumps([*others]), name, acting(), now()
    insert_rows(table.connection, issue_edits, [row])
    if action == MERGE:
        regrouped(table.connection, {})
    return number


def _rejoin(table: TicketRows, edited: EditedIssues, split: IssueEdit) -> list[int]:
    """Return the parts' tickets, and those that joined them since. Gives the parts' own edits."""
    parts = set(split.others)
    since = [e for e in edited.edits if e != split and not parts.isdisjoint((e.issue, *e.others))]
    if any(edit.action in (MERGE, SPLIT) for edit in since):
        raise ConflictError("issues.edited_since")
    own = split_off.c.edit == split.number
    was = {row.serial: row.issue for row in table.run(select(split_off).where(own))}
    held = table.run(select(members).where(members.c.issue.in_(split.others)))
    back = {row.serial: was.get(row.serial, split.issue) for row in held}
    regrouped(table.connection, back)
    table.connection.execute(split_off.delete().where(own))
    return [edit.number for edit in since]
