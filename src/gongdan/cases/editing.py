"""Changing a base's cases within one transaction, and undoing a change."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from gongdan.cases.view import note_changes
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.store.case import Case, ContentId
from gongdan.store.journal import CASE, QUESTION, UNDO, Entry, Value
from gongdan.store.transaction import Reader, Writer, as_case
from gongdan.text.identity import text_keys

Encode = Callable[[Writer, Sequence[int], Sequence[str]], None]
Cases = Iterable[Case | Mapping[str, Any] | str]
Rows = Mapping[str, Sequence[Any]]
_SHOWN_CHARACTERS = 200
_SHOWN_ENTRIES = 3


class EditConflictError(ConflictError):
    """Somebody else changed a case first. Nothing was saved, and the error holds both versions."""

    @classmethod
    def between(cls, code: str, yours: Case, stored: Case | None) -> "EditConflictError":
        """The error for an edit that met `stored`, with the message `code`."""
        shown = {"your_text": _shown(yours), "stored_text": _shown(stored) if stored else ""}
        return cls(code, yours=yours, stored=stored, **shown)

    @property
    def yours(self) -> Case:
        """The case that was not saved."""
        return self.message.values["yours"]

    @property
    def stored(self) -> Case | None:
        """The case as it is in the base; None if it has been removed."""
        return self.message.values["stored"]


def _shown(case: Case) -> str:
    return " → ".join(part[:_SHOWN_CHARACTERS] for part in (case.text, case.answer) if part)


def checked_cases(cases: Cases) -> tuple[dict[str, Case | None], int, int]:
    """The cases by id, how many were given, and how many of those had no text."""
    if hasattr(cases, "iterrows"):
        cases = cases.to_dict("records")  # type: ignore[attr-defined]
    wanted: dict[str, Case | None] = {}
    given = skipped = 0
    for case in map(Case.of, [cases] if isinstance(cases, Case | Mapping | str) else cases):
        given, skipped = given + 1, skipped + (not case.text)
        if case.text and wanted.setdefault(case.id, case) is not case and wanted[case.id] != case:
            raise InputError("editing.same_id", id=case.id)
    if not wanted:
        raise InputError("editing.nothing_to_add")
    return wanted, given, skipped


def stored_cases(reader: Reader, ids: Iterable[str]) -> dict[str, Case]:
    """The cases that have these ids."""
    return {key: as_case(row) for key, row in reader.rows_by_id([*ids]).items()}


def edited_since(rows: Rows, wanted: Mapping[str, Case | None]) -> dict[str, Case]:
    """Of the stored `rows`: the cases that began as one of `wanted`, and have been edited since."""
    return {
        key: stored
        for key, row in rows.items()
        if (case := wanted[key]) and isinstance(case.id, ContentId)
        if (stored := as_case(row)) != case
    }


def case_to_replace(writer: Writer, edited: Case, expected: str | None) -> Case:
    """The stored case that an edit replaces, unless it is gone or has changed since `expected`."""
    stored = stored_cases(writer, [edited.id]).get(edited.id)
    if stored is None:
        raise EditConflictError.between("editing.removed", edited, None)
    if expected is not None and stored.version not in (expected, edited.version):
        raise EditConflictError.between("editing.edited", edited, stored)
    return stored


def answer_given(reader: Reader, key: str) -> Case | None:
    """The case that took the question with this key off the queue, if it is still in the base."""
    journal = reader.journal
    if journal.values(QUESTION, [key]) or not (number := journal.last_change_to(QUESTION, key)):
        return None
    ids = [entry.key for entry in journal.entries(number) if entry.kind == CASE]
    cases = [*stored_cases(reader, ids).values()]
    if len(ids) > 1:  # an import; a single case may have reworded the question
        keys = text_keys([case.text for case in cases])
        cases = [case for case, its_key in zip(cases, keys, strict=True) if its_key == key]
    return cases[0] if cases else None


def put_cases(
    writer: Writer,
    wanted: Mapping[str, Case | None],
    encode: Encode,
    rows: Rows | None = None,
    more_follow: bool = False,
) -> list[Entry]:
    """Store cases; None removes one. Returns what was replaced, for the history.

    `rows` are the stored rows for `wanted`, if the caller has read them already. If `more_follow`,
    the stored index is renewed only as the base doubles, so that an import takes linear time.
    """
    rows = writer.rows_by_id(list(wanted)) if rows is None else rows
    stored = {key: as_case(row) for key, row in rows.items()}
    changed = [key for key, case in wanted.items() if case != stored.get(key)]
    if not changed:
        return []
    writer.delete([rows[key][0] for key in changed if key in rows])
    if new := [case for key in changed if (case := wanted[key])]:
        encode(writer, writer.insert(new), [case.text for case in new])
        columns = dict.fromkeys(writer.settings.get("columns", []))
        writer.settings["columns"] = list(columns | {n: None for c in new for n in c.fields})
        if any(case.answer for case in new):
            writer.settings["has_answers"] = True
    unindexed = writer.settings.get("changes_since", 0) + len(changed)
    if more_follow and unindexed < writer.settings.get("indexed_cases", 0):
        writer.settings["changes_since"] = unindexed
    else:
        note_changes(writer, len(changed))
    return [Entry(CASE, key, asdict(stored[key]) if key in stored else None) for key in changed]


def history(reader: Reader, offset: int, limit: int) -> list[dict[str, Any]]:
    """A page of changes, each with the values before and after for its first few entries."""
    journal = reader.journal
    changes = journal.changes(offset, limit)
    shown = {change.number: journal.entries(change.number, _SHOWN_ENTRIES) for change in changes}
    after = _left_by(reader, shown)
    return [
        asdict(change)
        | {
            "earlier": [
                entry._asdict() | {"after": after[change.number, entry.kind, entry.key]}
                for entry in shown[change.number]
            ]
        }
        for change in changes
    ]


def undo(writer: Writer, number: int, encode: Encode) -> int | None:
    """Put back what a change replaced, and return the number of doing so."""
    journal = writer.journal
    if not journal.has_change(number):
        raise NotFoundError("editing.no_change", number=number)
    if undone_by := journal.undone(number).get(number):
        raise ConflictError("editing.already_undone", number=number, undone_by=undone_by)
    if not (entries := journal.entries(number)):
        raise ConflictError("editing.erased", number=number)
    left, present = _left_by(writer, {number: entries}), _present(writer, entries)
    earlier: dict[str, dict[str, Value | None]] = defaultdict(dict)
    for kind, key, value in entries:
        if left[number, kind, key] != present.get((kind, key)):
            raise ConflictError("editing.changed_again", number=number)
        earlier[kind][key] = value
    undone = []
    for kind, values in earlier.items():
        if kind == CASE:
            cases = {key: Case(**value) if value else None for key, value in values.items()}
            undone += put_cases(writer, cases, encode)
        else:
            undone += journal.restore(kind, values)
    return journal.record(f"{UNDO}{number}", undone, max(map(len, earlier.values())))


def _left_by(
    reader: Reader, changes: Mapping[int, Sequence[Entry]]
) -> dict[tuple[int, str, str], Value | None]:
    """What each change left in each entry: what the next one replaced, or else what is there."""
    every = [entry for entries in changes.values() for entry in entries]
    later = reader.journal.replaced_after(min(changes, default=0), [entry.key for entry in every])
    present = _present(reader, every)
    return {
        (number, kind, key): next(
            (value for change, value in later.get((kind, key), ()) if change > number),
            present.get((kind, key)),
        )
        for number, entries in changes.items()
        for kind, key, _ in entries
    }


def _present(reader: Reader, entries: Sequence[Entry]) -> dict[tuple[str, str], Value]:
    present: dict[tuple[str, str], Value] = {}
    for kind in {entry.kind for entry in entries}:
        keys = [entry.key for entry in entries if entry.kind == kind]
        if kind == CASE:
            values = {key: asdict(case) for key, case in stored_cases(reader, keys).items()}
        else:
            values = reader.journal.stored(kind, keys)
        present |= {(kind, key): value for key, value in values.items()}
    return present
