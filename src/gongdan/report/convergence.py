"""The page of the optimisers' results and convergence curves."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from gongdan.messages import Language, Message
from gongdan.report.chart import Axis, Chart, Series
from gongdan.report.page import write_page

FLOOR = 1e-16  # about where floats stop telling a shifted point from the optimum


def write_convergence(
    path: Path, rows: Sequence[dict[str, Any]], runs: int, language: Language
) -> None:
    """Write a chart and a table for each function of the optimisers' trials."""
    groups = [list(own) for _, own in groupby(rows, lambda row: (row["function"], row["shifted"]))]
    panels = [(own, _chart(own, language)) for own in groups]
    write_page(path, "convergence.html", language, panels=panels, runs=runs, floor=FLOOR)


def _chart(rows: list[dict[str, Any]], language: Language) -> Chart:
    budget, steps = rows[0]["evaluations"], len(rows[0]["curve"])
    series = [
        Series(
            row["search"],
            [(budget * n / steps, max(value, FLOOR)) for n, value in enumerate(row["curve"], 1)],
        )
        for row in rows
    ]
    ticks = [(budget * n / 5, f"{budget * n // 5:,}") for n in range(6)]
    heights = [height for one in series for _, height in one.points]
    return Chart(
        Axis(Message("report.evaluations").say(language), ticks),
        Axis.of_powers(Message("report.distance_axis").say(language), heights),
        series,
    )
