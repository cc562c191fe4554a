"""Tables in and out of a case base."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gongdan.cases.case_base import CaseBase
from gongdan.cases.hits import Changes
from gongdan.errors import ConflictError, InputError, NoBaseError
from gongdan.messages import Message
from gongdan.store.case import Case, storable
from gongdan.tables import roles
from gongdan.tables.cells import as_text
from gongdan.tables.columns import Selection, choose
from gongdan.tables.table import CASE_COLUMNS, Table
from gongdan.tables.writer import distinct_names, write_table
from gongdan.text.folding import bare_forms

_IDS_COMPARED = 2000
_RELATED_SHARE = 0.35  # of the shorter text's character pairs


@dataclass(frozen=True)
class TableImport:
    """What an import changed, the columns that it used, and what the user should know of it."""

    changes: Changes
    id_columns: list[str]
    text_columns: list[str]
    answer_columns: list[str]
    notes: list[Message]


def import_table(
    base: CaseBase,
    table: Table,
    id_column: str | None = None,
    text: Sequence[str] | None = None,
    answer: Sequence[str] | None = None,
) -> TableImport:
    """Add a table's cases to a base: all of them, or on any error none.

    Columns that are not given are guessed. `id_column` may be "" for ids made from the content.
    A guessed id column that would replace mostly unrelated cases, as when each month's file
    numbers from 1, raises `ConflictError`. A named one always updates, as does an export.

    >>> done = import_table(base, read_table("故障.xlsx"), answer=["处理措施"])  # doctest: +SKIP
    >>> done.changes.added, done.notes  # doctest: +SKIP
    (120, [])
    """
    ids, texts, answers = _case_columns(table, id_column, text, answer)
    cases = _cases(table, ids, texts, answers)
    if ids.positions and id_column is None and not table.is_export:
        _refuse_reused_ids(base, cases, ids)
    changes, notes = base.add(cases), []
    if changes.skipped:
        notes.append(Message("case_tables.without_text", count=changes.skipped))
    if not any(case.answer for case in cases if case.text):
        notes.append(
            Message("case_tables.empty_answers", columns=answers.names)
            if answers.positions
            else Message("case_tables.no_answers", columns=table.columns)
        )
    return TableImport(changes, ids.names, texts.names, answers.names, notes)


def read_cases(
    table: Table, id_column: str | None, text: Sequence[str] | None, answer: Sequence[str] | None
) -> list[Case]:
    """A table's rows as cases, with the columns chosen as `import_table` chooses them."""
    return _cases(table, *_case_columns(table, id_column, text, answer))


def export_cases(base: CaseBase, output: Path) -> int:
    """Write every case to a table. Returns how many."""
    cases = list(base)
    names = list({name: None for case in cases for name in case.fields})
    rows = ([c.id, c.text, c.answer, *(c.fields.get(name, "") for name in names)] for c in cases)
    write_table(output, CASE_COLUMNS + names, rows)
    return len(cases)


def _case_columns(
    table: Table, id_column: str | None, text: Sequence[str] | None, answer: Sequence[str] | None
) -> tuple[Selection, Selection, Selection]:
    # An export's other columns may have any name, ID and Text included.
    own_id, own_text, own_answer = (
        [name] * (table.is_export and name not in [*(text or ()), *(answer or ())])
        for name in CASE_COLUMNS
    )
    texts = choose(table, roles.TEXT, text, remembered=own_text, besides=answer or ())
    answers = choose(
        table, roles.ANSWER, answer, remembered=own_answer, besides=texts.names, required=False
    )
    if id_column == "":
        return Selection(table, []), texts, answers
    return choose(table, roles.ID, id_column, remembered=own_id, required=False), texts, answers


def _cases(table: Table, ids: Selection, texts: Selection, answers: Selection) -> list[Case]:
    # Columns joined into one text or answer are kept apart too, so that an export loses nothing.
    absorbed = {one.positions[0] for one in (ids, texts, answers) if len(one.positions) == 1}
    others = [place for place in range(len(table.columns)) if place not in absorbed]
    names = distinct_names(CASE_COLUMNS + [table.columns[p] for p in others])[len(CASE_COLUMNS) :]
    fields = list(zip(names, others, strict=True))

    records = table.load()
    columns = (texts.texts(records), answers.texts(records), ids.texts(records))
    cases = [
        Case(case_text, case_answer, case_id, {name: as_text(row[p]).strip() for name, p in fields})
        for case_text, case_answer, case_id, (_, row) in zip(*columns, records, strict=True)
    ]
    first: dict[str, tuple[int, Case]] = {}
    for (number, _), case in zip(records, cases, strict=True):
        if not (ids.positions and case.text):
            continue
        where = {"path": table.path, "row": number, "column": ids.names[0]}
        if not case.id:
            raise InputError("case_tables.no_id", **where)
        earlier, same_id = first.setdefault(case.id, (number, case))
        if same_id != case:
            raise InputError("case_tables.repeated_id", id=case.id, earlier=earlier, **where)
    return cases


def _refuse_reused_ids(base: CaseBase, cases: list[Case], ids: Selection) -> None:
    given = {storable(case.id): case.text for case in cases if case.text}
    try:
        with base.database.reading() as reader:
            stored = {key: row.text for key, row in reader.rows_by_id(list(given)).items()}
    except NoBaseError:
        return
    known = [key for key in given if key in stored]
    compared = known[:: len(known) // _IDS_COMPARED + 1]
    related = _related([stored[key] for key in compared], [given[key] for key in compared])
    if 2 * sum(related) < len(compared):
        key = compared[related.index(False)]
        raise ConflictError(
            "case_tables.reused_ids",
            path=ids.table.path,
            column=ids.names[0],
            count=len(known),
            id=key,
            stored=stored[key][:30],
            given=given[key][:30],
        )


def _related(earlier: list[str], later: list[str]) -> list[bool]:
    """Whether each later text reads like an edit of the earlier one."""

    def character_pairs(text: str) -> set[str]:
        return {text[place : place + 2] for place in range(max(min(len(text), 500) - 1, 1))}

    pairs = [
        (character_pairs(old), character_pairs(new))
        for old, new in zip(bare_forms(earlier), bare_forms(later), strict=True)
    ]
    # A desk's template is in both texts of many pairs, and says nothing about any one of them.
    shared = Counter(piece for old, new in pairs for piece in old & new)
    template = {piece for piece, count in shared.items() if count > max(1, len(pairs) / 2)}
    related = []
    for old, new in pairs:
        own_old, own_new = old - template, new - template
        related.append(len(own_old & own_new) >= _RELATED_SHARE * min(len(own_old), len(own_new)))
    return related
