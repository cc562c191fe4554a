"""Tables in and out of a classifier."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gongdan.classify.category_lists import Category
from gongdan.classify.classifier import Classifier
from gongdan.classify.corrections import History
from gongdan.classify.preparing import DRAWS, GUESS, PICKED
from gongdan.engines.local import Engine, here
from gongdan.errors import GongdanError, InputError, OutputError
from gongdan.tables import roles
from gongdan.tables.cells import Cell, Record, plain
from gongdan.tables.columns import Selection, choose, named
from gongdan.tables.reader import Table, read_table
from gongdan.tables.writer import with_added, write_table

if TYPE_CHECKING:
    from gongdan.classify.labelling import Pick

DRAWN, SUGGESTED, NEW_LABEL = "drawn", "suggested", "label"  # the columns that `pick` adds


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
    categories: Sequence[Category] | None = None,
) -> History:
    """A table to train on. Columns that are not named are `earlier`'s; `date=""` is for none.

    With `categories`, the table need not have a label column.
    """
    if categories and not label:
        label = _label_columns(table, categories, earlier)
    if categories and not label:
        known = earlier.rules_.text_columns if earlier else []
        column, records = choose(table, roles.TEXT, text, remembered=known), table.load()
        tickets = Tickets(records, column.texts(records), [("",)] * len(records), column.names, [])
    else:
        tickets = read_tickets(table, text, label, earlier)
    date = earlier.rules_.date_column if earlier and date is None else date
    dates = named(table, [date]).times(tickets.records) if date else None
    columns = tickets.text_columns, tickets.label_columns, date or None
    return History(tickets.texts, tickets.labels, dates, *columns, _draws(table, tickets))


def with_labelled(
    history: History, files: Sequence[Path], categories: Sequence[Category] | None
) -> History:
    """The history, and after it the rows of tables that `pick` wrote and a person filled in."""
    for file in files:
        columns = history.text_columns, history.label_columns, history.date_column
        table = read_table(file, wanted=history.text_columns)
        history += read_history(table, *columns, categories=categories)
    return history


def check_no_labels_lost(output: Path, known: History, categories: Sequence[Category]) -> None:
    """Refuse to write over an earlier round whose labels are nowhere else."""
    try:
        table = read_table(output) if output.is_file() else None
        if not table or DRAWN not in table.columns:
            return
        earlier = read_history(
            table, known.text_columns, known.label_columns, categories=categories
        )
    except GongdanError:
        return  # not a table that `pick` wrote from this pile

    def labelled(history: History) -> set[str]:
        return {t for t, label in zip(history.texts, history.labels, strict=True) if any(label)}

    if lost := labelled(earlier) - labelled(known):
        raise OutputError("starting.labels_would_be_lost", path=output, rows=len(lost))


def write_picks(table: Table, history: History, picks: Sequence["Pick"], output: Path) -> str:
    """Write the picked rows with all their columns. Returns the column that is to be filled in."""
    wanted = [SUGGESTED, *(history.label_columns or [NEW_LABEL]), DRAWN]
    columns = [*table.columns, *(name for name in wanted if name not in table.columns)]
    records, rows = table.load(), []
    for pick in picks:
        row: list[Cell] = [*records[pick.row][1], *[""] * (len(columns) - len(table.columns))]
        row[columns.index(SUGGESTED)], row[columns.index(DRAWN)] = pick.suggestions[0], pick.drawn
        rows.append(row)
    write_table(output, columns, rows)
    return ", ".join(wanted[1:-1])


def _label_columns(
    table: Table, categories: Sequence[Category], earlier: Classifier | None
) -> list[str]:
    """In a pile, a column such as 区域 repeats as labels do, so content alone is no guide."""
    known = earlier.rules_.label_columns if earlier else []
    if known and set(known) <= set(table.columns):
        return known
    names, head = {plain(str(entry.name)) for entry in categories}, table.head()
    free = [name for name in table.columns if not _holds_guesses(name)]
    fitting = [name for name in free if roles.LABEL.fits(name)]
    if len(fitting) > 1 and NEW_LABEL not in fitting:
        return choose(table, roles.LABEL).names
    if fitting:
        return [NEW_LABEL] if NEW_LABEL in fitting else fitting
    for name in free:
        values = [*filter(None, Selection(table, [table.columns.index(name)]).texts(head))]
        if sum(plain(value) in names for value in values) > len(values) / 2:
            return [name]
    return []


def _draws(table: Table, tickets: Tickets) -> list[str] | None:
    rows = len(tickets.records)
    # A model's own answers are not labels, whatever else the table says.
    if any(map(_holds_guesses, tickets.label_columns)):
        return [GUESS] * rows
    if DRAWN in table.columns:
        marks = map(plain, Selection(table, [table.columns.index(DRAWN)]).texts(tickets.records))
        return [mark if mark in DRAWS else "" for mark in marks]
    # Rows from `pick` or `audit` were chosen, even if the column that said so is gone.
    return [PICKED] * rows if SUGGESTED in table.columns else None


def _holds_guesses(column: str) -> bool:
    return column in (SUGGESTED, "predicted", "second") or column.startswith("predicted_")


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
