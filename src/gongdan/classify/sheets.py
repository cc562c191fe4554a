"""Tables in and out of a classifier."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gongdan.classify.router import Router
from gongdan.errors import InputError
from gongdan.tables import roles
from gongdan.tables.cells import Cell, Record, plain
from gongdan.tables.columns import Selection, choose
from gongdan.tables.reader import Table
from gongdan.tables.writer import with_added, write_table


@dataclass(frozen=True)
class Tickets:
    """A table's labelled rows."""

    records: list[Record]
    texts: list[str]
    labels: list[tuple[str, ...]]
    text_columns: list[str]
    label_columns: list[str]


def read_tickets(
    table: Table,
    text: Sequence[str] | None = None,
    label: Sequence[str] | None = None,
    router: Router | None = None,
) -> Tickets:
    known_texts = router.settings.text_columns if router else []
    known_labels = router.settings.label_columns if router else []
    texts = choose(table, roles.TEXT, text, remembered=known_texts, besides=label or ())
    labels = choose(table, roles.LABEL, label, remembered=known_labels, besides=texts.names)
    if set(texts.positions) & set(labels.positions):
        raise InputError("The same column is both a text and a label. Name different columns.")
    records = table.load()
    return Tickets(
        records,
        texts.texts(records),
        _one_spelling(labels.values(records)),
        texts.names,
        labels.names,
    )


def _one_spelling(labels: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Labels that differ only in width, case or spaces take their commonest spelling."""
    counts = Counter(level for label in labels for level in label)
    usual = {plain(level): level for level, _ in reversed(counts.most_common())}
    respelled = {level: usual[plain(level)] for level in counts}
    return [tuple(respelled[level] for level in label) for label in labels]


def route_table(router: Router, source: Selection, output: Path) -> Counter[str]:
    """Write every row with its decision, a batch at a time. Returns counts of rows and reviews."""
    categories, counts = router.categories, Counter(rows=0, needs_review=0)
    added = ["predicted", "confidence", "needs_review", "reason"]
    levels: list[list[str]] = [[] for _ in range(len(categories.paths) + 1)]
    if categories.depth > 1:
        names = router.settings.label_columns or range(1, categories.depth + 1)
        added += [f"predicted_{name}" for name in names]
        levels = [list(path) for path in [*categories.paths, [""] * categories.depth]]
    predicted = [*categories.names, ""]

    def rows() -> Iterator[list[Cell]]:
        for batch in source.table.batches():
            decisions = router.route(source.texts(batch))
            counts.update(rows=len(batch), needs_review=int(decisions.needs_review.sum()))
            for (_, cells), number, confidence, needs_review, reason in zip(
                batch,
                np.where(decisions.empty, -1, decisions.numbers).tolist(),
                decisions.confidence.round(4).tolist(),
                decisions.needs_review.tolist(),
                decisions.reasons,
                strict=True,
            ):
                yield [*cells, predicted[number], confidence, needs_review, reason, *levels[number]]

    write_table(output, with_added(source.table.columns, added), rows())
    return counts
