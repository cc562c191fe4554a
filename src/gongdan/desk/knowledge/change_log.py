"""`ChangeLog`: who changed what, and who may undo it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import func, select

from gongdan.cases.case_store import CaseStore
from gongdan.errors import ForbiddenError, NoBaseError
from gongdan.store import schema
from gongdan.store.journal import CASE, acting

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

Records = Literal["cases", "corrections"]


class ChangeLog:
    """The history of the cases, or of the corrections where those are kept apart.

    Without `bulk`, a caller cannot undo another's change of several cases: that would take back an
    import, or make one again, which only an admin may.
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def page(
        self, offset: int = 0, limit: int = 50, of: Records = "cases", bulk: bool = True
    ) -> list[dict[str, Any]]:
        """Changes as `CaseBase.history` gives them, each with whether it `needs_admin` to undo."""
        try:
            changes = self._store(of).history(limit, offset)
        except NoBaseError:
            return []
        return [one | {"needs_admin": not bulk and _is_anothers_bulk(one)} for one in changes]

    def undo(self, number: int, of: Records = "cases", bulk: bool = True) -> int | None:
        """Put back what a change replaced, and return the number of doing so."""
        store = self._store(of)
        if not bulk and (change := _change(store, number)) and _is_anothers_bulk(change):
            raise ForbiddenError("case_desk.undo_needs_admin", number=number)
        return store.undo(number)

    def _store(self, of: Records) -> CaseStore:
        base = self._desk.cases
        return base if of == "cases" and base is not None else CaseStore(self._desk.database)


def _change(store: CaseStore, number: int) -> dict[str, Any] | None:
    later = select(func.count()).where(schema.changes.c.number > number)
    with store.database.reading() as reader:
        if not reader.journal.has_change(number):
            return None
        (change,) = reader.journal.changes(reader.connection.execute(later).scalar_one(), 1)
        first = [entry._asdict() for entry in reader.journal.entries(number, 1)]
    return {"count": change.count, "who": change.who, "earlier": first}


def _is_anothers_bulk(change: Mapping[str, Any]) -> bool:
    of_cases = any(entry["kind"] == CASE for entry in change["earlier"])
    return of_cases and change["count"] > 1 and change["who"] != acting()
