"""Tables in and out of a classifier."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gongdan.classify.classifier import Classifier
from gongdan.classify.corrections import History
from gongdan.engines.local import Engine, here
from gongdan.errors import InputError
from gongdan.tables import roles
from gongdan.tables.cells import Cell, Record, plain
from gongdan.tables.columns import Selection, choose, named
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


def wanted_columns(
    text: Sequence[str] | None, label: Sequence[str] | None, classifier: Classifier | None
) -> list[str]:
    """The columns to look for in a file: those named, or else the classifier's."""
    rules = classifier.rules_ if classifier else None
    texts, labels = (rules.text_columns, rules.label_columns) if rules else ([], [])
    return [*(text or texts), *(label or labels)]


def read_tickets(
    table: Table,
    text: Sequence[str] | None = None,
    label: Sequence[str] | None = None,
    classifier: Classifier | None = None,
) -> Tickets:
    """The texts and labels in the columns named, or else the classifier's, or else guessed."""
    known_texts = classifier.rules_.text_columns if classifier else []
    known_labels = classifier.rules_.label_columns if classifier else []
    texts = choose(table, roles.TEXT, text, remembered=known_texts, besides=label or ())
    labels = choose(table, roles.LABEL, label, remembered=known_labels, besides=texts.names)
    if set(texts.positions) & set(labels.positions):
        raise InputError("classify.same_column")
    records = table.load()
    return Tickets(
        records,
        texts.texts(records),
        _one_spelling(labels.values(records)),
        texts.names,
        labels.names,
    )


def read_history(
    table: Table,
    text: Sequence[str] | None = None,
    label: Sequence[str] | None = None,
    date: str | None = None,
    earlier: Classifier | None = None,
) -> History:
    """A table to train on. Columns that are not named are `earlier`'s; `date=""` is for none."""
    tickets = read_tickets(table, text, label, earlier)
    date = earlier.rules_.date_column if earlier and date is None else date
    dates = named(table, [date]).times(tickets.records) if date else None
    columns = tickets.text_columns, tickets.label_columns, date or None
    return History(tickets.texts, tickets.labels, dates, *columns)


def _one_spelling(labels: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Labels that differ only in width, case or spaces take their commonest spelling."""
    counts = Counter(level for label in labels for level in label)
    usual = {plain(level): level for level, _ in reversed(counts.most_common())}
    respelled = {level: usual[plain(level)] for level in counts}
    return [tuple(respelled[level] for level in label) for label in labels]


class Routed(NamedTuple):
    """A batch of output rows, with the columns that a summary is made from."""

    rows: list[list[Cell]]
    texts: list[str]
    predicted: list[str]
    needs_review: list[bool]


def route_table(
    classifier: Classifier,
    source: Selection,
    output: Path,
    engine: Engine = here,
    progress: Callable[[Routed], None] = lambda _: None,
) -> Counter[str]:
    """Write every row with its decision, a batch at a time. Returns counts of rows and reviews."""
    depth, counts = classifier.categories_.depth, Counter(rows=0, needs_review=0)
    added = ["predicted", "confidence", "needs_review", "reason"]
    if depth > 1:
        added += [f"predicted_{n}" for n in classifier.rules_.label_columns or range(1, depth + 1)]
    added.append("second")

    def rows() -> Iterator[list[Cell]]:
        for batch in engine(partial(_routed, classifier, source), source.table, 8192):
            counts.update(rows=len(batch.rows), needs_review=sum(batch.needs_review))
            progress(batch)
            yield from batch.rows

    write_table(output, with_added(source.table.columns, added), rows())
    return counts


def _routed(classifier: Classifier, source: Selection, batch: list[Record]) -> Routed:
    decisions, depth = classifier.classify(source.texts(batch)), classifier.categories_.depth
    levels = [path if depth > 1 else () for path in [*classifier.categories_.paths, [""] * depth]]
    predicted, needs_review = decisions.predicted, decisions.needs_review.tolist()
    columns = predicted, decisions.confidence.round(4).tolist(), needs_review, decisions.reasons
    numbers = np.where(decisions.empty, -1, decisions.numbers).tolist()
    rows = [
        [*cells, *added, *levels[number], second]
        for (_, cells), added, number, second in zip(
            batch, zip(*columns, strict=True), numbers, decisions.seconds, strict=True
        )
    ]
    return Routed(rows, decisions.texts, predicted, needs_review)
