"""Tables in and out of a case base."""

from collections.abc import Sequence
from pathlib import Path

from gongdan.cases.case_base import CaseBase
from gongdan.errors import InputError
from gongdan.store.case import Case
from gongdan.tables import roles
from gongdan.tables.columns import Selection, choose
from gongdan.tables.reader import Table
from gongdan.tables.writer import distinct_names, write_table

_OWN_COLUMNS = ["id", "text", "answer"]


def read_cases(
    table: Table, id_column: str | None, text: Sequence[str] | None, answer: Sequence[str] | None
) -> list[Case]:
    """`id_column` may be "" for ids made from the content even though the table has some."""
    texts = choose(table, roles.TEXT, text, besides=answer or ())
    answers = choose(table, roles.ANSWER, answer, besides=texts.names, required=False)
    ids = Selection(table, [])
    if id_column != "":
        ids = choose(table, roles.ID, id_column, required=False)
    # Columns joined into one text or answer are kept apart too, so that an export loses nothing.
    absorbed = {one.positions[0] for one in (ids, texts, answers) if len(one.positions) == 1}
    others = Selection(table, [p for p in range(len(table.columns)) if p not in absorbed])
    field_names = distinct_names(_OWN_COLUMNS + others.names)[len(_OWN_COLUMNS) :]

    records = table.load()
    columns = (texts.texts(records), answers.texts(records), ids.texts(records))
    cases = [
        Case(case_text, case_answer, case_id, dict(zip(field_names, cells, strict=True)))
        for case_text, case_answer, case_id, cells in zip(
            *columns, others.values(records), strict=True
        )
    ]
    first: dict[str, tuple[int, Case]] = {}
    for (number, _), case in zip(records, cases, strict=True):
        if not (ids.positions and case.text):
            continue
        earlier, same_id = first.setdefault(case.id, (number, case))
        if not case.id or same_id != case:
            cause = f"repeats the id '{case.id}' of row {earlier}" if case.id else "has no id"
            raise InputError(
                f"{table.path}, row {number} {cause}, so nothing was added. Give each case its own "
                f"{ids.names[0]}, or pass --no-id to have ids made."
            )
    return cases


def export_cases(base: CaseBase, output: Path) -> int:
    cases = list(base)
    names = list({name: None for case in cases for name in case.fields})
    rows = ([c.id, c.text, c.answer, *(c.fields.get(name, "") for name in names)] for c in cases)
    write_table(output, _OWN_COLUMNS + names, rows)
    return len(cases)
