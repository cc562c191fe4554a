"""Random checks of routed tickets: the precision really delivered, and when to route less."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from sqlalchemy import select

from gongdan.learning.metrics import wilson_interval
from gongdan.store.ticket_rows import TicketRow, TicketRows
from gongdan.store.ticket_schema import CHECKING, DECIDED, IS_CHECK, tickets

MOST_PENDING = 200  # more would only pile up, so a large sheet is sampled more thinly
_WINDOW = 200  # the latest checks count, so that old good days cannot hide a bad one
_FEWEST = 20  # to act on
_ENOUGH = 100  # to sample less
_SHARE_AT_FIRST, _SHARE_LATER = 0.05, 0.02
_LATEST = (
    select(*tickets.c["state", "model", "confidence", "predicted", "label", "second", "decided_at"])
    .where(IS_CHECK)
    .order_by(tickets.c.revision.desc())
    .limit(10 * _WINDOW)
)


@dataclass(frozen=True)
class SpotChecks:
    """The latest checks, each as the model's confidence and whether a person agreed with it."""

    checks: list[tuple[float, bool]]
    asked: float

    @classmethod
    def read(cls, table: TicketRows, asked: float, model: str | None) -> Self:
        """The checks on one model's tickets, or with None on any model's."""
        done = [r for r in table.run(_LATEST) if r.state == DECIDED and model in (None, r.model)]
        # Not by revision alone, which renaming a category moves for all of its tickets.
        latest = sorted(done, key=lambda row: row.decided_at or "", reverse=True)[:_WINDOW]
        return cls([(r.confidence, r.predicted in (r.label, r.second)) for r in latest], asked)

    @property
    def right(self) -> int:
        """How many of the checks found the model right."""
        return sum(right for _, right in self.checks)

    @cached_property
    def falls_short(self) -> bool:
        """Whether even the top of the range is under the precision that was asked for."""
        highest = wilson_interval(self.right, len(self.checks))[1]
        return len(self.checks) >= _FEWEST and highest < self.asked

    @cached_property
    def least_confidence(self) -> float:
        """What a ticket needs to be routed: the lowest at which the checks still met the mark."""
        if not self.falls_short:
            return 0.0
        least, right, ordered = math.inf, 0, sorted(self.checks, key=lambda c: (-c[0], c[1]))
        for count, (confidence, agreed) in enumerate(ordered, 1):
            right += agreed
            last_of_its_kind = count == len(ordered) or ordered[count][0] < confidence
            if last_of_its_kind and count >= _FEWEST and right >= self.asked * count:
                least = confidence
        return least

    def draw(self, table: TicketRows, sure: Sequence[TicketRow]) -> None:
        """Mark a random share of the tickets that the model is sure of.

        Those held back for falling short are drawn too, or the desk could never see it recover.
        """
        watchful = self.falls_short or len(self.checks) < _ENOUGH
        share = _SHARE_AT_FIRST if watchful else _SHARE_LATER
        if wanted := int(len(sure) * share + random.random()):
            pending = sum(n for (state, _), n in table.counts().items() if state == CHECKING)
            for row in random.sample(sure, max(0, min(wanted, MOST_PENDING - pending))):
                row.drawn = True

    def as_dict(self) -> dict[str, Any]:
        """The figures for the overview. `routing` is usual, less or none."""
        total, (low, high) = len(self.checks), wilson_interval(self.right, len(self.checks))
        routing = {0.0: "usual", math.inf: "none"}.get(self.least_confidence, "less")
        return {
            "checked": total,
            "right": self.right,
            "precision": self.right / total if total else None,
            "low": low,
            "high": high,
            "asked": self.asked,
            "routing": routing,
            "least_confidence": self.least_confidence if routing == "less" else None,
        }
