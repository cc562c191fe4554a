"""Hot spots from a table's file to the files that are handed on."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gongdan.errors import ColumnError, OutputError
from gongdan.files import PathLike
from gongdan.hotspots.issues import find_hotspots
from gongdan.hotspots.report import check_workbook
from gongdan.hotspots.results import Hotspots
from gongdan.messages import Language, Message
from gongdan.report.page import check_page
from gongdan.tables import roles
from gongdan.tables.cells import Cell, plain
from gongdan.tables.columns import Selection, choose, named
from gongdan.tables.reader import Table, read_table
from gongdan.tables.writer import check_output, with_added, write_table

log = logging.getLogger(__name__)

ADDED = ["issue", "issue_title", "issue_size"]
_TITLE_ENDINGS = ("标题", "主题", "title", "subject")


def workbook_beside(report: Path) -> Path:
    """Where a report's tables go unless another place is given."""
    return report.with_name(f"{report.stem}-tables.xlsx")


def hotspots_of_table(
    table: PathLike,
    output: Path,
    *,
    text: Sequence[str] | None = None,
    date: str | None = None,
    person: str | None = None,
    weight: str | None = None,
    category: str | None = None,
    department: str | None = None,
    period: str | None = None,
    until: str | None = None,
    report: Path | None = None,
    workbook: Path | None = None,
    language: Language = Language.CHINESE,
    top: int = 20,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Hotspots:
    """Write every row to `output` with its issue, and the report and the workbook if named.

    A column that is not named is found by its usual name, except for `weight`.
    """
    _check_outputs(Path(table), output, report, workbook)
    others = [name for name in (date, person, weight, category, department) if name]
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=[*(text or ()), *others])
    texts = named(source, text) if text else _text_columns(source, others)
    taken = [*texts.names, *others]
    chosen = {
        "dates": _optional(source, roles.DATE, date, taken),
        "people": _optional(source, roles.PERSON, person, taken),
        "weights": named(source, [weight]).positions if weight else [],
        "categories": _optional(source, roles.CATEGORY, category, taken),
        "departments": _optional(source, roles.DEPARTMENT, department, taken),
    }
    records = source.load()
    found = find_hotspots(
        texts.values(records) if len(texts.positions) > 1 else texts.texts(records),
        period=period,
        until=until,
        progress=None,
        **{name: [row[at[0]] for _, row in records] for name, at in chosen.items() if at},
    )
    added: list[Sequence[Cell]] = [(None, None, None)]
    added += [(issue.number, issue.title, issue.size) for issue in found.issues]
    rows = ([*row, *added[n]] for (_, row), n in zip(records, found.numbers.tolist(), strict=True))
    write_table(output, with_added(source.columns, ADDED), rows)
    if report:
        found.write_report(report, language, top)
    if workbook:
        found.write_workbook(workbook, language)
    return found


def _check_outputs(table: Path, output: Path, report: Path | None, workbook: Path | None) -> None:
    check_output(output, table)
    if report:
        check_page(report, table)
    if workbook:
        check_workbook(workbook)
        check_output(workbook, table)
        if str(workbook.resolve()).casefold() == str(output.resolve()).casefold():
            raise OutputError("hotspots.same_file", path=output)


def _text_columns(table: Table, besides: Sequence[str]) -> Selection:
    """The usual text column, and the title beside it if there is one."""
    titles = [
        name
        for name in table.columns
        if plain(name).endswith(_TITLE_ENDINGS) and name not in (*besides, *ADDED)
    ]
    if len(titles) != 1:
        return choose(table, roles.TEXT, besides=[*besides, *ADDED])
    body = choose(table, roles.TEXT, besides=[*besides, *ADDED, *titles], required=False)
    log.info(Message("hotspots.using_title", name=titles[0]))
    return named(table, [*titles, *body.names])


def _optional(table: Table, role: roles.Role, given: str | None, besides: list[str]) -> list[int]:
    """The column that is given or plainly meant. Of categories in levels, the top one."""
    if not given:
        fitting = [name for name in table.columns if role.fits(name) and name not in besides]
        tops = [name for name in fitting if "一级" in name or "1级" in name]
        if role is roles.CATEGORY and len(fitting) > 1 and len(tops) == 1:
            besides = [*besides, *(name for name in fitting if name != tops[0])]
    try:
        return choose(table, role, given, besides=besides, required=False).positions
    except ColumnError:
        if given:
            raise
        log.warning(Message("hotspots.unclear_column", role=role.title))
        return []
