"""The desk's tickets, and the decisions on them."""

from typing import TYPE_CHECKING, Any

from gongdan.store.journal import REVIEW

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk


class TicketLog:
    """The desk's tickets, and the decisions on them."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def categorise(self, text: str, remember: bool) -> dict[str, Any]:
        """One text's category. With `remember`, a doubtful one joins the review queue."""
        (category,) = self._desk.classifier.classify([text]).as_dicts()
        if remember and category["needs_review"]:
            self._desk.later(self._desk.feedback.queue, REVIEW, [{"text": text, **category}])
        return category

    def waiting_count(self) -> int:
        """How many tickets wait for a person."""
        return self._desk.feedback.counts()[REVIEW]

    def tend(self) -> None:
        """Called at the start and then every second while the desk serves."""
