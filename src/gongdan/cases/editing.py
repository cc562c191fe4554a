"""Changing a base's cases within one transaction, and undoing a change."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from gongdan.cases.view import note_changes
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.store.case import Case
from gongdan.store.journal import CASE, Entry, Value
from gongdan.store.transaction import Writer, as_case

Encode = Callable[[Writer, Sequence[int], Sequence[str]], None]
Cases = Iterable[Case | Mapping[str, Any] | str]


def checked_cases(cases: Cases) -> tuple[dict[str, Case | None], int, int]:
    """The cases by id, how many were given, and how many of those had no text."""
    if hasattr(cases, "iterrows"):
        cases = cases.to_dict("records")  # type: ignore[attr-defined]
    wanted: dict[str, Case | None] = {}
    given = skipped = 0
    for case in map(Case.of, [cases] if isinstance(cases, Case | Mapping | str) else cases):
        given, skipped = given + 1, skipped + (not case.text)
        if case.text and wanted.setdefault(case.id, case) is not case and wanted[case.id] != case:
            raise InputError(
                f"Two different cases have the id '{case.id}', so nothing was added. "
                "Give each case its own id, or no ids at all."
            )
    if not wanted:
        raise InputError("There is no case with a text to add.")
    return wanted, given, skipped


def put_cases(writer: Writer, wanted: Mapping[str, Case | None], encode: Encode) -> list[Entry]:
    """None removes a case. Returns what was replaced, for the history."""
    rows = writer.rows_by_id(list(wanted))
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
    note_changes(writer, len(changed))
    return [Entry(CASE, key, asdict(stored[key]) if key in stored else None) for key in changed]


def undo(writer: Writer, number: int, encode: Encode) -> int | None:
    journal = writer.journal
    entries = journal.entries(number) if 0 < number < 2**63 else []
    if not entries:
        raise NotFoundError(f"There is no change {number}. `gongdan history` lists them.")
    earlier: dict[str, dict[str, Value | None]] = defaultdict(dict)
    for kind, key, value in entries:
        earlier[kind][key] = value
    left, undone = journal.left_by(number, [entry.key for entry in entries]), []
    for kind, values in earlier.items():
        if kind == CASE:
            present = {k: asdict(as_case(row)) for k, row in writer.rows_by_id([*values]).items()}
        else:
            present = journal.values(kind, [*values])
        if any(left.get((kind, key), present.get(key)) != present.get(key) for key in values):
            raise ConflictError(
                f"A {kind} of change {number} has been changed again since, so nothing was "
                "undone. Undo the later change first."
            )
        if kind == CASE:
            cases = {key: Case(**value) if value else None for key, value in values.items()}
            undone += put_cases(writer, cases, encode)
        else:
            undone += journal.put(kind, values)
    return journal.record(f"undo {number}", undone, max(map(len, earlier.values())))
