"""The report of several methods on the same splits, as a page or as a table."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gongdan.messages import Language, Message
from gongdan.report.chart import Axis, Chart, Series
from gongdan.report.page import check_page, is_page, write_page
from gongdan.tables.writer import check_output, write_dicts

_COSTS = ("training_seconds", "texts_a_second", "model_bytes")


def check_report(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work, a path that the report could not or must not take."""
    (check_page if is_page(path) else check_output)(path, *inputs)


def write_report(
    path: Path, result: dict[str, Any], failures: Mapping[str, Message], language: Language
) -> None:
    """Write `standings` as a page if the path ends in .html, else as a table."""
    if not is_page(path):
        return write_dicts(path, list(_rows(result)))
    points = {m["method"]: (m["texts_a_second"], m["macro_f1"]) for m in result["methods"]}
    speeds, scores = zip(*points.values(), strict=True)
    chart = Chart(
        Axis.of_powers(Message("report.speed_axis").say(language), speeds),
        Axis.of_shares(Message("report.macro_f1").say(language), scores),
        [Series(name, [point]) for name, point in points.items()],
    )
    failed = {name: cause.say(language) for name, cause in failures.items()}
    return write_page(path, "comparison.html", language, chart=chart, **result | {"failed": failed})


def _rows(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for method in result["methods"]:
        for part in (method, *method["per_category"]):
            for scores in (part, *part["per_class"]):
                row = {"method": method["method"], "category": part.get("category")}
                row |= {"class": scores.get("label"), "rows": scores["rows"]}
                for name, (low, high) in scores["intervals"].items():
                    row |= {name: scores[name], f"{name}_low": low, f"{name}_high": high}
                yield row | {name: scores.get(name) for name in _COSTS}
    yield from ({"method": name, "error": error} for name, error in result["failed"].items())
