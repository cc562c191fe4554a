"""Repeats from a table's file to the files that are handed on."""

import datetime
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.hotspots.candidate_pairs import candidate_pairs
from gongdan.hotspots.repeats import find_repeats, time_window
from gongdan.messages import Message
from gongdan.tables import roles
from gongdan.tables.cells import Record, as_time, plain
from gongdan.tables.columns import Selection, choose, named
from gongdan.tables.reader import read_table
from gongdan.tables.writer import check_output, with_added, write_table

log = logging.getLogger(__name__)

_LISTED = 10


@dataclass(frozen=True)
class RepeatSummary:
    """What grouping a table found."""

    rows: int
    groups: int
    repeated: int  # groups of two rows or more
    largest: list[dict[str, Any]]  # up to ten of those, each with its group, size and first text
    pairs: int  # written for labelling


def repeats_of_table(
    table: PathLike,
    output: Path,
    *,
    text: Sequence[str] = (),
    within: Sequence[str] = (),
    date: str | None = None,
    window: str | None = None,
    matcher: Path | None = None,
    threshold: float | None = None,
    candidates: Path | None = None,
    finder: str = "index",
    sheet: str | None = None,
    encoding: str | None = None,
) -> RepeatSummary:
    """Write every row to `output` with its group, and similar pairs to `candidates` if named."""
    for path in filter(None, (output, candidates)):
        check_output(path, table, matcher)
    if candidates and candidates.resolve() == output.resolve():
        raise InputError("repeats.same_file")
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=[*text, *within])
    column, blocking = choose(source, roles.TEXT, text, besides=within), named(source, within)
    records = source.load()
    texts, values = column.texts(records), blocking.values(records)
    blocks = [tuple(map(plain, cells)) for cells in values]
    pairs = candidate_pairs(texts, blocks, finder) if candidates else []
    groups = find_repeats(
        texts,
        within=blocks,
        times=_times(named(source, [date]), records) if date else None,
        window=time_window(window) if window else None,
        matcher=matcher,
        threshold=threshold,
    ).tolist()
    sizes = np.bincount(groups, minlength=1).tolist()
    rows = ([*cells, g, sizes[g]] for (_, cells), g in zip(records, groups, strict=True))
    write_table(output, with_added(source.columns, ["group", "group_size"]), rows)
    if candidates:
        listed = ([texts[a], texts[b], "", round(score, 4), *values[a]] for a, b, score in pairs)
        write_table(candidates, ["text1", "text2", "label", "overlap", *blocking.names], listed)
    repeated = sum(size > 1 for size in sizes)
    largest = [
        {"group": group, "size": sizes[group], "text": texts[groups.index(group)]}
        for group in range(1, min(repeated, _LISTED) + 1)
    ]
    return RepeatSummary(len(groups), len(sizes) - 1, repeated, largest, len(pairs))


def _times(column: Selection, records: Sequence[Record]) -> Sequence[datetime.datetime | None]:
    times = [as_time(row[column.positions[0]]) for _, row in records]
    if not any(times):
        return column.times(records)  # which refuses the column, and says how to write a date
    if undated := times.count(None):
        log.warning(Message("repeats.undated", rows=undated))
    return times
