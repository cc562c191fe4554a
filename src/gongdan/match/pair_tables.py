"""Tables of pairs in and out of a matcher."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from gongdan.bundle import check_replaceable
from gongdan.engines.local import Engine, here
from gongdan.errors import InputError
from gongdan.match.matcher import KIND, Matcher
from gongdan.match.pairs import as_answers, labelled_pairs
from gongdan.tables import roles
from gongdan.tables.cells import Cell, Record
from gongdan.tables.columns import Selection, choose
from gongdan.tables.reader import Table
from gongdan.tables.writer import with_added, write_table


@dataclass(frozen=True)
class PairColumns:
    """The two text columns of a table of pairs."""

    first: Selection
    second: Selection

    @classmethod
    def of(
        cls,
        table: Table,
        text1: str | None = None,
        text2: str | None = None,
        remembered: Sequence[str] = (),
    ) -> Self:
        """The columns that are named, else those remembered, else those with the usual names."""
        first = choose(table, roles.TEXT1, text1, remembered=remembered[:1])
        second = choose(table, roles.TEXT2, text2, remembered=remembered[1:2])
        if first.positions == second.positions:
            raise InputError("match.same_column")
        return cls(first, second)

    def labelled_rows(self, label: str | None = None) -> list[tuple[str, str, int]]:
        """The rows that have a label, as `CaseBase.fit` takes them."""
        firsts, seconds, answers, _ = self.labelled(label)
        return [row for row in zip(firsts, seconds, answers.tolist(), strict=True) if row[2] >= 0]

    def labelled(
        self, label: str | None = None, remembered: Sequence[str] = ()
    ) -> tuple[list[str], list[str], np.ndarray, list[str]]:
        """Both texts and the answer of every row, and the three columns' names."""
        table, names = self.first.table, self.first.names + self.second.names
        labels = choose(table, roles.SAME, label, remembered=remembered[2:], besides=names)
        records = table.load()
        answers = as_answers(labels.texts(records), [number for number, _ in records])
        return self.first.texts(records), self.second.texts(records), answers, names + labels.names


def train_matcher_on(
    table: Table,
    folder: Path,
    text1: str | None = None,
    text2: str | None = None,
    label: str | None = None,
    **options: Any,
) -> tuple[Matcher, int]:
    """Train a matcher and save it. Returns it, and how many rows had no label or text.

    A matcher that is in the folder already lends its columns, and each of `Matcher`'s options that
    is None here. Its settings belong to its method, and go when that changes.
    """
    check_replaceable(folder, KIND)
    kept, remembered = Matcher.saved_options(folder)
    given = {name: value for name, value in options.items() if value is not None}
    settings = given.pop("settings", {})
    if given.get("method") in (None, kept.get("method")):
        settings = (kept.get("settings") or {}) | settings
    matcher = Matcher(**kept | given | {"settings": settings})
    columns = PairColumns.of(table, text1, text2, remembered)
    firsts, seconds, answers, matcher.columns_ = columns.labelled(label, remembered)
    matcher.fit_pairs(labelled_pairs(firsts, seconds, answers, matcher.seed)).save(folder)
    return matcher, len(answers) - matcher.summary_["pairs"]


def match_table(
    matcher: Matcher, columns: PairColumns, output: Path, engine: Engine = here
) -> Counter[str]:
    """Write the table with `score` and `duplicate`. Returns counts of pairs and duplicates."""
    table, counts = columns.first.table, Counter(pairs=0, duplicates=0)

    def rows() -> Iterator[list[Cell]]:
        for batch in engine(partial(_matched, matcher, columns), table, 8192):
            counts.update(pairs=len(batch), duplicates=sum(row[-1] for row in batch))
            yield from batch

    write_table(output, with_added(table.columns, ["score", "duplicate"]), rows())
    return counts


def _matched(matcher: Matcher, columns: PairColumns, batch: list[Record]) -> list[list[Cell]]:
    probabilities = matcher.probabilities(columns.first.texts(batch), columns.second.texts(batch))
    added = probabilities.round(4).tolist(), (probabilities >= matcher.threshold_).tolist()
    return [[*cells, score, same] for (_, cells), score, same in zip(batch, *added, strict=True)]
