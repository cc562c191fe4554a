"""The served model as the desk applies it: with retired categories, checks and decisions."""

import hashlib
import json
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import select

from gongdan.classify.classifier import Classifier
from gongdan.desk.ticketing.spot_checks import SpotChecks
from gongdan.desk.ticketing.ticket_cells import pack
from gongdan.desk.ticketing.ticket_states import in_force, settle
from gongdan.messages import Message
from gongdan.store.bulk import KEYS_A_QUERY
from gongdan.store.journal import CORRECTION, Value
from gongdan.store.schema import notes
from gongdan.store.ticket_rows import TicketRow, TicketRows

_HELD_BACK = pack(Message("tickets.held_back").as_dict())
_RETIRED = pack(Message("tickets.retired").as_dict())


class Routing:
    """One model with the categories that are in use. `model` and `rules` are short digests.

    A retraining changes both. New danger words or category names change only `rules`.
    """

    def __init__(self, classifier: Classifier, choosable: Collection[str]) -> None:
        self.classifier, self.choosable = classifier, frozenset(choosable)
        rules, seen = classifier.rules_, classifier.trained_on_
        fitted = rules.inverse_temperature, rules.threshold, rules.least_familiarity
        self.model = _digest(fitted, b"" if seen is None else seen.tobytes())
        names = sorted(self.choosable), classifier.categories_.names
        self.rules = _digest((self.model, names, classifier.danger_words))
        self._checks: tuple[int, SpotChecks] | None = None

    def answer(self, rows: Sequence[TicketRow]) -> list[dict[str, Any]]:
        """Give each ticket the model's answer, outside any transaction, and return the answers."""
        decisions = self.classifier.classify([row.text for row in rows])
        answers = decisions.as_dicts()
        for at, (row, said, cause) in enumerate(
            zip(rows, answers, decisions.review_causes, strict=True)
        ):
            row.model, row.rules, row.drawn = self.model, self.rules, False
            row.predicted, row.confidence = said["predicted"], said["confidence"]
            row.predicted_second, row.danger = said["second"], at in decisions.alerts
            row.evidence = to_json(
                [said["reason"], said["phrases"], said["second_phrases"]]
            ).decode()
            row.cause = _packed(cause) if cause else None
            if row.predicted and row.predicted not in self.choosable and not row.danger:
                row.cause = _RETIRED
        return answers

    def checks(self, table: TicketRows) -> SpotChecks:
        """The checks on this model. Only a change in the history can alter them."""
        known = self._checks
        if not known or known[0] != table.ledger.applied:
            found = SpotChecks.read(table, float(self.classifier.precision), self.model)
            self._checks = known = table.ledger.applied, found
        return known[1]

    def route(self, table: TicketRows, rows: Sequence[TicketRow]) -> dict[str, Value]:
        """Set the state of answered tickets that nobody has decided. Returns their texts' notes."""
        keys = [*{row.key for row in rows}]
        if len(keys) > KEYS_A_QUERY:  # a sheet's: most have no note, which this finds quickly
            noted = select(notes.c.key).where(notes.c.kind == CORRECTION)
            keys = [key for (key,) in table.run(noted.where(table.among(notes.c.key, keys)))]
        stored = table.reader.journal.values(CORRECTION, keys) if table.reader else {}
        corrections = {k: note for k, note in stored.items() if in_force(note, self.choosable)}
        checks = self.checks(table)
        sure = [row for row in rows if not row.cause and row.key not in corrections]
        checks.draw(table, sure)
        for row in rows:
            if not row.cause and row.confidence < checks.least_confidence:
                row.cause = _HELD_BACK
            settle(row, None, corrections.get(row.key))
        return corrections


@lru_cache(1024)
def cause_of(stored: str | None) -> Message | None:
    """The message in a ticket's `cause`."""
    return Message.from_dict(json.loads(stored)) if stored else None


def danger_word(row: TicketRow) -> str | None:
    """The word that brought a ticket before a person."""
    cause = cause_of(row.cause) if row.danger else None
    return cause.values.get("word") if cause else None


def _packed(cause: Message) -> str:
    return pack(cause.as_dict()) if cause.values else _packed_code(cause.code)


@lru_cache
def _packed_code(code: str) -> str:
    return pack(Message(code).as_dict())


def _digest(described: object, more: bytes = b"") -> str:
    return hashlib.blake2b(ascii(described).encode("ascii") + more, digest_size=5).hexdigest()
