"""Tables in and out of a case base."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from gongdan.cases.base import CaseBase
from gongdan.cases.view import Where
from gongdan.errors import InputError
from gongdan.store.case import Case
from gongdan.tables import roles
from gongdan.tables.cells import Cell
from gongdan.tables.columns import Selection, choose
from gongdan.tables.reader import Table
from gongdan.tables.writer import distinct_names, with_added, write_table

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


def search_table(
    base: CaseBase, source: Selection, output: Path, k: int, where: Where, method: str | None
) -> Counter[str]:
    """One row a hit. Returns counts of queries, hits and queries without a hit."""
    counts = Counter(queries=0, hits=0, without_hits=0)

    def rows() -> Iterator[list[Cell]]:
        base.search_many([], k, where=where, method=method)  # fails even if the table has no rows
        for batch in source.table.batches(2048):
            queries = source.texts(batch)
            found = base.search_many(queries, k, where=where, method=method)
            for query, hits in zip(queries, found, strict=True):
                counts.update(queries=1, hits=len(hits), without_hits=int(not hits))
                for rank, hit in enumerate(hits, 1):
                    shown = [hit.id, round(hit.score, 4), hit.text, hit.answer]
                    yield [counts["queries"], rank, *shown, "; ".join(hit.phrases), query]

    columns = ["query_row", "rank", "id", "score", "text", "answer", "phrases", "query"]
    write_table(output, columns, rows())
    return counts


def ask_table(base: CaseBase, source: Selection, output: Path, where: Where) -> Counter[str]:
    counts = Counter(questions=0, answered=0)

    def rows() -> Iterator[list[Cell]]:
        base.ask_many([], where=where)
        for batch in source.table.batches(2048):
            replies = base.ask_many(source.texts(batch), where=where)
            for (_, cells), reply in zip(batch, replies, strict=True):
                counts.update(questions=1, answered=int(reply.answered))
                nearest = "\n".join(f"[{hit.id}] {hit.text[:200]}" for hit in reply.suggestions)
                decision = [reply.answered, reply.case_id, reply.answer, round(reply.score, 4)]
                yield [*cells, *decision, reply.reason, nearest]

    added = ["answered", "case_id", "answer", "score", "reason", "suggestions"]
    write_table(output, with_added(source.table.columns, added), rows())
    return counts
