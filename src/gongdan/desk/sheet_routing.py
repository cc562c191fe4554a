"""Routes one uploaded sheet."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.classify.ticket_tables import Routed, route_table
from gongdan.desk.jobs import Report
from gongdan.desk.uploads import by_name_alone, discard
from gongdan.errors import ColumnError
from gongdan.hotspots.repeats import find_repeats, largest_groups
from gongdan.store.journal import REVIEW
from gongdan.tables import roles
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_ROWS_GROUPED = 100_000


def route_sheet(
    desk: "Desk", folder: Path, report: Report, path: str, **order: Any
) -> dict[str, Any]:
    """The job that routes one uploaded sheet."""
    try:
        with by_name_alone(Path(path)):
            return _route(desk, report, path, folder / order.pop("output"), **order)
    finally:
        discard(Path(path))


def _route(
    desk: "Desk", report: Report, path: str, output: Path, text: list[str], **reading: Any
) -> dict[str, Any]:
    router, known = desk.classifier, desk.classifier.rules_.text_columns
    table = read_table(path, wanted=text or known, **reading)
    try:
        source = choose(table, roles.TEXT, text, remembered=known)
    except ColumnError:
        report(columns=table.columns)
        raise
    report(total=sum(1 for _ in table.records()))
    categories, texts = Counter[str](), list[str]()

    def progress(batch: Routed) -> None:
        categories.update(batch.predicted)
        texts.extend(batch.texts[: _ROWS_GROUPED - len(texts)])
        doubtful = [
            text for text, doubt in zip(batch.texts, batch.needs_review, strict=True) if doubt
        ]
        decisions = zip(doubtful, router.classify(doubtful).as_dicts(), strict=True)
        desk.feedback.queue(REVIEW, [{"text": text, **d} for text, d in decisions])
        report(rows=categories.total())

    counts = route_table(router, source, output, progress=progress)
    return {
        **counts,
        "categories": [{"category": name, "rows": rows} for name, rows in categories.most_common()],
        "repeats": largest_groups(texts, find_repeats(texts).tolist()),
        "rows_grouped": len(texts),
    }
