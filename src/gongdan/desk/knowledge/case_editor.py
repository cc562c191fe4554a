"""`CaseEditor`: the case base as several people search and edit it at once."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from gongdan.cases import editing, joint_edits
from gongdan.cases.reply_masking import without_personal_details
from gongdan.errors import InputError, NotFoundError
from gongdan.store import schema
from gongdan.store.case import Case, storable
from gongdan.text.identity import text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

Filters = Mapping[str, str | list[str]]

_EVERY_VALUE = 2**31
_JOBS_THAT_COPY_CASES = ("case-export",)


def versioned(case: Case) -> dict[str, Any]:
    """A case as JSON, with the `version` that an edit of it gives back."""
    return asdict(case) | {"version": case.version}


class CaseEditor:
    """What the Cases view does. A write's result holds `change`, the number to undo."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def get(self, case_id: str) -> Case:
        """The case with this id."""
        if case := self._desk.base.get(storable(case_id)):
            return case
        raise NotFoundError("cases.no_case", id=case_id)

    def details(self, case_id: str, query: str = "") -> dict[str, Any]:
        """A case, and what goes with it.

        That is its answer `masked`, whether it is `approved` as it is, how many `wordings` share
        it, and the case's `mark` for `query`.
        """
        case, base = self.get(case_id), self._desk.base
        return versioned(case) | {
            "masked": without_personal_details(case.answer),
            "approved": base.is_approved(case),
            "wordings": joint_edits.count_wordings(base, case.answer),
            "mark": next((right for one, right in self._marked(query) if one == case), None),
        }

    def browse(
        self, offset: int, limit: int, where: Filters, containing: Filters
    ) -> dict[str, Any]:
        """A page of cases, the latest change first. `containing` takes parts of values."""
        total, cases = self._desk.base.browse(offset, limit, where=self._where(where, containing))
        return {"total": total, "cases": [*map(versioned, cases)]}

    def search(
        self, text: str, k: int, where: Filters, containing: Filters, weak: bool = False
    ) -> dict[str, Any]:
        """The closest `cases`, and apart from them those `rejected` by a mark for this text."""
        hits = self._desk.base.search(text, k, where=self._where(where, containing), weak=weak)
        listed = [hit for hit in hits if hit.mark is not False]
        # A search ranks these last, where nobody could find them to take the mark back.
        rejected = [case for case, right in self._marked(text) if not right]
        return {
            "cases": [hit.as_dict() | {"version": hit.case.version} for hit in listed],
            "rejected": [versioned(case) | {"mark": False} for case in rejected],
        }

    def add(self, cases: Sequence[Case]) -> dict[str, Any]:
        """All of them or none. A known id updates its case."""
        checked = [*map(_with_text, cases)]
        return {"ids": [case.id for case in checked], **asdict(self._desk.base.add(checked))}

    def save(
        self,
        case: Case,
        version: str | None = None,
        all_wordings: bool = False,
        keep_both: bool = False,
    ) -> dict[str, Any]:
        """Add a case, or save an edit of one.

        Args:
            case: With its id, if it is an edit.
            version: That of the case as it was shown. A change since then is a conflict.
            all_wordings: Also give the new answer to the cases that had the old one.
            keep_both: Replace nothing: take another id, if this one is in use.
        """
        case, base = _with_text(case), self._desk.base
        case_id = case.id
        if keep_both:
            case_id, changes = joint_edits.add_beside(base, case)
        elif all_wordings:
            changes = joint_edits.update_wordings(base, case, version)
        else:
            changes = base.add([case]) if version is None else base.update(case, expected=version)
        return {"ids": [case_id], **asdict(changes)}

    def remove(self, ids: Sequence[str], versions: Mapping[str, str]) -> dict[str, Any]:
        """All of them, or none if one is unknown or is no longer at its version."""
        shown = {storable(case_id): versions.get(case_id) for case_id in ids}
        removed, change = joint_edits.remove_unchanged(self._desk.base, shown)
        return {"removed": removed, "change": change}

    def erase(self, ids: Sequence[str]) -> int:
        """Erase cases for good, and drop the finished exports that hold them."""
        erased, jobs = self._desk.base.erase(ids), self._desk.jobs
        for kind in _JOBS_THAT_COPY_CASES:
            for job in jobs.listed(kind):
                jobs.forget(job)
        return erased

    def _where(self, where: Filters, containing: Filters) -> Filters:
        allowed = {column: _listed(values) for column, values in where.items()}
        for column, parts in containing.items():
            values = allowed.setdefault(column, [])
            for part in _listed(parts):
                values += dict(self._desk.base.column_values(column, part, _EVERY_VALUE))
        return allowed

    def _marked(self, query: str) -> list[tuple[Case, bool]]:
        """The cases with a mark for this query. Rewriting a case's text voids its marks."""
        notes, start = schema.notes.c, f"{text_keys([query])[0]} "
        own = select(notes.key).where(notes.kind == schema.MARK, notes.key.startswith(start))
        with self._desk.base.database.reading() as reader:
            if not reader.journal.notes(schema.MARK, limit=1):
                return []
            keys = reader.connection.execute(own).scalars().all()
            marks = reader.journal.stored(schema.MARK, keys).values()
            cases = editing.stored_cases(reader, [mark["case_id"] for mark in marks])
        paired = [(cases.get(mark["case_id"]), mark) for mark in marks]
        return [
            (case, mark["right"]) for case, mark in paired if case and case.text == mark["text"]
        ]


def _with_text(case: Case) -> Case:
    if not (checked := Case.of(case)).text:
        raise InputError("case_desk.blank_text")
    return checked


def _listed(values: str | list[str]) -> list[str]:
    return [values] if isinstance(values, str) else [*values]
