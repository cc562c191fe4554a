"""Routes one uploaded sheet. Takes its order on stdin, and reports in lines of JSON."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from gongdan.classify.classifier import Classifier
from gongdan.classify.ticket_tables import Routed, route_table
from gongdan.errors import ColumnError, GongdanError
from gongdan.hotspots.repeats import find_repeats, largest_groups
from gongdan.tables import roles
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table

_ROWS_GROUPED = 100_000


def _report(**news: object) -> None:
    print(json.dumps(news), flush=True)


def _route(order: dict[str, Any]) -> None:
    router, text = Classifier.load(order["model"]), order["text"]
    known, chosen = (
        router.rules_.text_columns,
        {n: order[n] or None for n in ("sheet", "encoding")},
    )
    table = read_table(order["source"], wanted=text or known, **chosen)
    try:
        source = choose(table, roles.TEXT, text, remembered=known)
    except ColumnError:
        _report(columns=table.columns)
        raise
    _report(total=sum(1 for _ in table.records()))
    categories, texts = Counter[str](), list[str]()

    def progress(batch: Routed) -> None:
        categories.update(batch.predicted)
        texts.extend(batch.texts[: _ROWS_GROUPED - len(texts)])
        doubtful = [
            text for text, doubt in zip(batch.texts, batch.needs_review, strict=True) if doubt
        ]
        decisions = zip(doubtful, router.classify(doubtful).as_dicts(), strict=True)
        _report(rows=categories.total(), review=[{"text": text, **d} for text, d in decisions])

    counts = route_table(router, source, Path(order["output"]), progress=progress)
    summary = {
        **counts,
        "categories": [{"category": name, "rows": rows} for name, rows in categories.most_common()],
        "repeats": largest_groups(texts, find_repeats(texts).tolist()),
        "rows_grouped": len(texts),
    }
    _report(summary=summary)


if __name__ == "__main__":
    try:
        _route(json.loads(sys.stdin.buffer.read()))
    except GongdanError as error:
        _report(problem=str(error))
