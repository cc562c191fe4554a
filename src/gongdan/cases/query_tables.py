"""Searching and asking for every row of a table."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from gongdan.cases.case_base import CaseBase
from gongdan.cases.results import Hit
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
