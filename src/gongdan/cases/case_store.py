"""Keeping cases: adding, editing, removing, erasing and undoing. `CaseBase` adds searching them."""

import json
import logging
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from gongdan.cases import editing
from gongdan.cases.editing import Cases, EditConflictError
from gongdan.cases.hits import Changes
from gongdan.cases.view import ANSWER_MODEL, Fitted, dictionary_of, note_changes, store_snapshot
from gongdan.errors import InputError, NotFoundError, StorageError
from gongdan.files import PathLike
from gongdan.messages import Message
from gongdan.store.case import Case, ContentId, storable
from gongdan.store.database import Database
from gongdan.store.erasing import ERASE, erase_cases, erasing
from gongdan.store.journal import QUESTION
from gongdan.store.transaction import Writer, as_case
from gongdan.text.identity import text_key, text_keys

log = logging.getLogger(__name__)

_LISTED_IDS = 10
# Batches of this many cases, this few seconds apart, are taken for parts of one import.
_BATCH_CASES, _BATCH_SECONDS = 200, 10


class CaseStore:
    """The cases of one database, and the history of their changes."""

    def __init__(self, database: Database) -> None:
        self.database, self._fitted = database, Fitted()
        self._import_until, self._index_behind = 0.0, False

    @classmethod
    def open(cls, base: PathLike) -> Self:
        """Open the base at a path or a PostgreSQL URL. The first `add` creates a new one.

        Example::

            with CaseBase.open("faults.db") as base:
                base.add({"id": "F1", "text": "发动机冒黑烟", "answer": "更换空气滤芯"})
        """
        return cls(Database(base))

    def __reduce__(self) -> tuple[type, tuple[Database]]:
        return type(self), (self.database,)

    def close(self) -> None:
        """Close the connections to the database."""
        if self._index_behind:
            self._index_behind = False
            # The cases are safe either way: without this, the base only takes longer to open.
            with suppress(StorageError), self.database.writing() as writer:
                note_changes(writer, 0)
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self.database.reading() as reader:
            return reader.count()

    def __iter__(self) -> Iterator[Case]:
        with self.database.reading() as reader:
            return map(as_case, reader.rows_after(0))

    def get(self, case_id: str) -> Case | None:
        """The case with this id, or None."""
        with self.database.reading() as reader:
            return editing.stored_cases(reader, [case_id]).get(case_id)

    def add(self, cases: Cases) -> Changes:
        """Add or update cases: all of them, or on any error none.

        A known id updates its case. A case without an id never replaces an edit of itself: among
        others it counts as unchanged, and alone it raises `EditConflictError`.

        Args:
            cases: One or many of: a text, a `Case`, or a mapping with `text` and optionally
                `answer`, `id` and fields. A DataFrame works too.

        Example::

            base.add([{"text": "发动机冒黑烟", "answer": "更换空气滤芯", "机型": "A1"}]).added
        """
        wanted, given, skipped = editing.checked_cases(cases)
        with self.database.writing(create=True) as writer:
            added, updated, change = self._add(writer, wanted)
        return Changes(added, updated, given - skipped - added - updated, skipped, change)

    def update(self, case: Case | Mapping[str, Any], *, expected: str | None = None) -> Changes:
        """Save an edit of a case, unless somebody has changed or removed it meanwhile.

        Args:
            case: The edited case, with its id.
            expected: The `version` of the case that the edit started from.

        Raises:
            EditConflictError: A `ConflictError` whose `yours` and `stored` hold both versions.

        Example::

            case = base.get("F1")
            base.update(dataclasses.replace(case, answer="清洗滤芯"), expected=case.version)
        """
        edited = _single(case)
        if isinstance(edited.id, ContentId):
            raise InputError("editing.no_id")
        with self.database.writing() as writer:
            editing.case_to_replace(writer, edited, expected)
            _, updated, change = self._add(writer, {edited.id: edited})
        return Changes(0, updated, 1 - updated, 0, change)

    def answer_question(self, question: str, case: Case | Mapping[str, Any]) -> Changes:
        """Add the case that answers a waiting question, and take the question off the queue.

        Args:
            question: The question as it waits.
            case: The case with its answer. Its text may reword the question.

        Raises:
            EditConflictError: Somebody has given another answer. `add` or `update` settles it.

        Example::

            base.answer_question("如何过户", {"text": "如何办理过户", "answer": "带证件到营业厅"})
        """
        key, new = text_key(question), _single(case)
        if not new.answer:
            raise InputError("editing.no_answer")
        with self.database.writing(create=True) as writer:
            given = editing.answer_given(writer, key)
            if given and given.version != new.version:
                raise EditConflictError.between("editing.answered", new, given)
            added, updated, change = self._add(writer, {new.id: new}, [key])
        return Changes(added, updated, 1 - added - updated, 0, change)

    def remove(self, ids: Iterable[str] | str) -> int:
        """Remove cases: all of them, or none if an id is unknown. Returns how many.

        The history keeps them for `undo`; `erase` does not.
        """
        return self.withdraw(ids)[0]

    def withdraw(self, ids: Iterable[str] | str) -> tuple[int, int | None]:
        """`remove`, which also returns the number to give `undo`."""
        wanted = _listed(ids)
        with self.database.writing() as writer:
            _require_all(wanted, writer.rows_by_id(wanted))
            entries = editing.put_cases(writer, dict.fromkeys(wanted), self._encode)
            return len(entries), writer.journal.record("remove", entries, len(entries))

    def erase(self, ids: Iterable[str] | str) -> int:
        """Erase cases for good, with their earlier wordings and marks. Returns how many.

        The whole database is rewritten, so give all the ids in one call. Words that a fitted
        method has learned stay until the next `fit`, and backups are not touched.

        Args:
            ids: Of cases in the base, or of removed ones. If any is unknown, nothing is erased.

        Example::

            base.erase(["F1", "F2"])
        """
        wanted = _listed(ids)
        with erasing(self.database) as writer:
            _require_all(wanted, erase_cases(writer, wanted))
            store_snapshot(writer)
            _drop_fitted_marks(writer, set(wanted))
            writer.journal.record_final(ERASE, len(wanted))
        return len(wanted)

    def history(self, limit: int = 20, offset: int = 0) -> list[dict[str, Any]]:
        """Changes to cases and feedback, latest first.

        Each has `number`, `time`, `action`, `count`, `who`, `undone_by` (an undo's number, or None)
        and `earlier`: its first three entries, with `kind`, `key`, `value` (before) and `after`.
        """
        with self.database.reading() as reader:
            return editing.history(reader, offset, limit)

    def undo(self, change: int) -> int | None:
        """Put back what a change replaced, unless it is undone already or was changed again.

        This is a change too. Its number is returned, and undoing that redoes the first.

        Example::

            base.undo(base.add("发动机冒黑烟").change)
        """
        with self.database.writing() as writer:
            return editing.undo(writer, change, self._encode)

    def _add(
        self, writer: Writer, wanted: Mapping[str, Case | None], questions: Sequence[str] = ()
    ) -> tuple[int, int, int | None]:
        """Returns how many were added and updated, and the change's number."""
        rows = writer.rows_by_id([*wanted])
        if edited := editing.edited_since(rows, wanted):
            if len(wanted) == 1 and (case := next(iter(wanted.values()))):
                raise EditConflictError.between("editing.first_wording", case, edited[case.id])
            log.warning(Message("editing.edits_kept", n=len(edited), ids=[*edited][:_LISTED_IDS]))
            wanted = {key: case for key, case in wanted.items() if key not in edited}
        is_batch = len(wanted) >= _BATCH_CASES
        continues = is_batch and time.monotonic() < self._import_until
        entries = editing.put_cases(writer, wanted, self._encode, rows, more_follow=continues)
        self._import_until = is_batch * (time.monotonic() + _BATCH_SECONDS)
        self._index_behind |= continues
        changed, updated = len(entries), sum(entry.value is not None for entry in entries)
        if writer.journal.count(QUESTION):
            answered = text_keys([case.text for case in wanted.values() if case and case.answer])
            entries += writer.journal.put(QUESTION, dict.fromkeys([*answered, *questions]))
        action = "update" if updated == changed else "add"
        return changed - updated, updated, writer.journal.record(action, entries, changed)

    def _encode(self, writer: Writer, serials: Sequence[int], texts: Sequence[str]) -> None:
        self._fitted = fitted = self._fitted.current(writer)
        if fitted.retriever:
            writer.put_codes(serials, fitted.retriever.encode(dictionary_of(writer).unify(texts)))


def _single(value: Case | Mapping[str, Any]) -> Case:
    if not (case := Case.of(value)).text:
        raise InputError("editing.nothing_to_add")
    return case


def _listed(ids: Iterable[str] | str) -> list[str]:
    return list(dict.fromkeys(map(storable, [ids] if isinstance(ids, str | int) else ids)))


def _require_all(wanted: Sequence[str], found: Collection[str]) -> None:
    if unknown := [case_id for case_id in wanted if case_id not in found]:
        raise NotFoundError("editing.unknown_ids", ids=unknown[:_LISTED_IDS])


def _drop_fitted_marks(writer: Writer, ids: Collection[str]) -> None:
    """A fit by an earlier gongdan stored its marks, which quote their cases."""
    files = writer.folder(ANSWER_MODEL) or {}
    if "marks.json" in files:
        kept = {
            query: {case_id: mark for case_id, mark in marks.items() if case_id not in ids}
            for query, marks in json.loads(files["marks.json"]).items()
        }
        writer.put_folder(ANSWER_MODEL, files | {"marks.json": json.dumps(kept).encode("ascii")})
        writer.settings["fit_id"] = uuid.uuid4().hex
