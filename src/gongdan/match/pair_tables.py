"""Tables of pairs in and out of a matcher."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from gongdan.engines.local import Engine, here
from gongdan.errors import InputError
from gongdan.match.matcher import Matcher
from gongdan.match.pairs import as_answers
from gongdan.tables import roles
from gongdan.tables.cells import Cell, Record
from gongdan.tables.columns import Selection, choose
from gongdan.tables.reader import Table
from gongdan.tables.writer import with_added, write_table


@dataclass(frozen=True)
class PairColumns:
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
        first = choose(table, roles.TEXT1, text1, remembered=remembered[:1])
        second = choose(table, roles.TEXT2, text2, remembered=remembered[1:2])
        if first.positions == second.positions:
            raise InputError("--text1 and --text2 are the same column. Name different columns.")
        return cls(first, second)

    def labelled(
        self, label: str | None = None, remembered: Sequence[str] = ()
    ) -> tuple[list[str], list[str], np.ndarray, list[str]]:
        """Both texts and the answer of every row, and the three columns' names."""
        table, names = self.first.table, self.first.names + self.second.names
        labels = choose(table, roles.SAME, label, remembered=remembered[2:], besides=names)
        records = table.load()
        answers = as_answers(labels.texts(records), [number for number, _ in records])
        return self.first.texts(records), self.second.texts(records), answers, names + labels.names


def match_table(
    matcher: Matcher, columns: PairColumns, output: Path, engine: Engine = here
) -> Counter[str]:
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
