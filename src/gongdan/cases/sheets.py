"""Tables in and out of a case base."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from gongdan.cases.base import CaseBase
from gongdan.cases.feedback import CORRECTION, MARK
from gongdan.cases.results import Hit
from gongdan.cases.view import Where
from gongdan.classify.labels import name_of
from gongdan.engines.local import Engine, here
from gongdan.errors import InputError
from gongdan.store.case import Case
from gongdan.tables import roles
from gongdan.tables.cells import Cell, Record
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


def export_corrections(base: CaseBase, output: Path) -> int:
    """A table that `train` can read."""
    notes = base.feedback.notes(CORRECTION)
    rows = ([v["text"], name_of(tuple(v["label"])), v["predicted"], time] for _, time, v in notes)
    write_table(output, ["text", "label", "predicted", "time"], rows)
    return len(notes)


def export_marks(base: CaseBase, output: Path) -> int:
    """A table that `train-matcher` can read."""
    notes = base.feedback.notes(MARK)
    rows = ([v["query"], v["text"], v["right"], v["case_id"], time] for _, time, v in notes)
    write_table(output, ["text1", "text2", "label", "case_id", "time"], rows)
    return len(notes)


def search_table(
    base: CaseBase,
    source: Selection,
    output: Path,
    k: int,
    where: Where,
    method: str | None,
    engine: Engine = here,
) -> Counter[str]:
    """One row a hit. Returns counts of queries, hits and queries without a hit."""
    counts = Counter(queries=0, hits=0, without_hits=0)
    search = partial(base.search_many, k=k, where=where, method=method)

    def rows() -> Iterator[list[Cell]]:
        search([])  # fails even if the table has no rows
        for batch in engine(partial(_hit_rows, search, source), source.table, 2048):
            for hits in batch:
                counts.update(queries=1, hits=len(hits), without_hits=int(not hits))
                yield from ([counts["queries"], rank, *hit] for rank, hit in enumerate(hits, 1))

    columns = ["query_row", "rank", "id", "score", "text", "answer", "phrases", "query"]
    write_table(output, columns, rows())
    return counts


def _hit_rows(
    search: Callable[[list[str]], list[list[Hit]]], source: Selection, batch: list[Record]
) -> list[list[list[Cell]]]:
    queries = source.texts(batch)
    return [
        [[h.id, round(h.score, 4), h.text, h.answer, "; ".join(h.phrases), query] for h in hits]
        for query, hits in zip(queries, search(queries), strict=True)
    ]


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
