"""Searching and asking for every row of a table, and an audit as a table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from gongdan.cases.case_base import CaseBase
from gongdan.cases.hits import Hit
from gongdan.cases.reply_masking import without_personal_details
from gongdan.cases.tidying import CaseGroup
from gongdan.cases.view import Where
from gongdan.engines.local import Engine, here
from gongdan.tables.cells import Cell, Record
from gongdan.tables.columns import Selection
from gongdan.tables.writer import with_added, write_table


def search_table(
    base: CaseBase,
    source: Selection,
    output: Path,
    k: int,
    where: Where,
    method: str | None,
    engine: Engine = here,
    weak: bool = False,
) -> Counter[str]:
    """One row a hit. Returns counts of queries, hits and queries without a hit."""
    counts = Counter(queries=0, hits=0, without_hits=0)
    search = partial(base.search_many, k=k, where=where, method=method, weak=weak)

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


def ask_table(
    base: CaseBase, source: Selection, output: Path, where: Where, precision: float | None = None
) -> Counter[str]:
    """Write the table with each row's reply. Returns counts of questions and answers."""
    counts = Counter(questions=0, answered=0)

    def rows() -> Iterator[list[Cell]]:
        base.ask_many([], where=where, precision=precision)
        for batch in source.table.batches(2048):
            replies = base.ask_many(source.texts(batch), where=where, precision=precision)
            for (_, cells), reply in zip(batch, replies, strict=True):
                counts.update(questions=1, answered=int(reply.answered))
                nearest = "\n".join(
                    f"[{hit.id}] {without_personal_details(hit.text)[:200]}"
                    for hit in reply.suggestions
                )
                decision = [reply.answered, reply.case_id, reply.answer, round(reply.score, 4)]
                yield [*cells, *decision, reply.reason, nearest]

    added = ["answered", "case_id", "answer", "score", "reason", "suggestions"]
    write_table(output, with_added(source.table.columns, added), rows())
    return counts


def write_audit(groups: Sequence[CaseGroup], output: Path) -> None:
    """One row a case, under the number and kind of its group."""
    rows = (
        [number, group.kind, case.id, case.text, case.answer]
        for number, group in enumerate(groups, 1)
        for case in group.cases
    )
    write_table(output, ["group", "kind", "id", "text", "answer"], rows)
