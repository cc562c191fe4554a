"""Proposing a category where unfamiliar or corrected tickets gather round one subject."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.desk.jobs import DONE, Job, Report
from gongdan.desk.ticketing.ticket_lists import TicketBrief
from gongdan.desk.training.category_book import CategoryBook
from gongdan.errors import NotFoundError
from gongdan.store.model_schema import put_setting, setting

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

PROPOSING = "proposals"  # the kind of its jobs
FEWEST_TICKETS = 5

_SETTLED = "settled_proposals"  # the key of a setting: the serials of their tickets
_RECENT_TICKETS = 20_000
_MOST_PROPOSED = 5
_MOST_LISTED = 100
# Of a subject's recent tickets. Every large category has a few corrections that are alike.
_LEAST_TROUBLED_SHARE = 0.4
_MINUTES_FRESH = 10


class CategoryProposals:
    """Subjects that no category seems to fit, found among the latest tickets."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def look(self, now: bool = False) -> Job:
        """Start looking, unless that was done within minutes and is not asked for `now`."""
        self._desk.models.require_folder()
        _ = self._desk.classifier
        for job in self._desk.jobs.listed(PROPOSING)[:1]:
            age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(job.time)
            fresh = not now and age < datetime.timedelta(minutes=_MINUTES_FRESH)
            if fresh or not job.finished:
                return job
        return self._desk.jobs.start(PROPOSING, propose_categories, {})

    def listed(self) -> list[dict[str, Any]]:
        """What the last look found, the largest first, without those that are settled.

        Each has a `number`, a `title`, `words`, `examples`, its tickets' `ids`, how many were
        `unfamiliar` and `corrected`, and the categories that people `chose` for them.
        """
        self._desk.models.require_folder()
        done = (job.result for job in self._desk.jobs.listed(PROPOSING) if job.state == DONE)
        settled, found = _settled(self._desk), next(done, None) or {"proposals": []}
        return [one for one in found["proposals"] if one["number"] not in settled]

    def settle(self, number: int) -> None:
        """Once it has been taken up or turned down. Only new tickets can bring it back."""
        proposal = next((one for one in self.listed() if one["number"] == number), None)
        if proposal is None:
            raise NotFoundError("categories.no_proposal")
        with self._desk.database.writing() as writer:
            serials = [*(setting(writer.connection, _SETTLED) or ()), *proposal["serials"]]
            put_setting(writer.connection, _SETTLED, sorted(serials)[-_RECENT_TICKETS:])


def propose_categories(desk: "Desk", folder: Path, report: Report) -> dict[str, Any]:
    """The job behind `CategoryProposals.look`."""
    with desk.tickets.reading() as table:
        start = table.ledger.last_serial - _RECENT_TICKETS
    troubled = _troubled(desk, start)
    if len(troubled) < FEWEST_TICKETS:
        return {"proposals": []}
    keys = {ticket.key for ticket in troubled}
    others = {t.key: t.text for t in desk.tickets.lists.since(start) if t.key not in keys}
    return {"proposals": [*islice(_proposals(troubled, [*others.values()]), _MOST_PROPOSED)]}


def _settled(desk: "Desk") -> set[int]:
    with desk.database.reading() as reader:
        return set(setting(reader.connection, _SETTLED) or ())


def _troubled(desk: "Desk", start: int) -> list[TicketBrief]:
    """One ticket a text, unless a category has been added for it."""
    with desk.database.reading() as reader:
        added = CategoryBook.read(reader.connection).added
    lists, settled = desk.tickets.lists, _settled(desk)
    streams = (islice(one, _RECENT_TICKETS) for one in (lists.unfamiliar(), lists.corrected()))
    tickets = [t for t in chain(*streams) if t.serial > start and t.status != "dismissed"]
    passed = {ticket.key for ticket in tickets if ticket.serial in settled}
    tickets = [*{t.key: t for t in tickets if t.key and t.key not in passed}.values()]
    serving = desk.models.serving()
    learned = {one["name"] for one in serving["scores"]} if serving else set()
    now = desk.classifier.classify([ticket.text for ticket in tickets]).predicted
    new = added.keys() - learned
    return [t for t, said in zip(tickets, now, strict=True) if not new & {said, t.category}]


def _proposals(troubled: Sequence[TicketBrief], others: list[str]) -> Iterator[dict[str, Any]]:
    from gongdan.hotspots.issues import find_hotspots
    from gongdan.hotspots.tracking import IssueIndex

    found = find_hotspots([ticket.text for ticket in troubled])
    alike = Counter(issue.number for issue in IssueIndex(found).join(others) if issue)
    for issue in found.issues:
        share = issue.size / (issue.size + alike[issue.number])
        if issue.size < FEWEST_TICKETS or share < _LEAST_TROUBLED_SHARE:
            continue
        tickets = [troubled[row] for row in issue.rows]
        chosen = Counter(t.category for t in tickets if t.category != t.predicted)
        yield {
            "number": min(ticket.serial for ticket in tickets),
            "title": issue.title,
            "words": [*dict.fromkeys([*issue.subject_words, *issue.problem_words])],
            "examples": issue.examples,
            "ids": [ticket.id for ticket in tickets[:_MOST_LISTED]],
            "serials": [ticket.serial for ticket in tickets],
            "corrected": chosen.total(),
            "unfamiliar": issue.size - chosen.total(),
            "chose": [name for name, _ in chosen.most_common(3)],
        }
