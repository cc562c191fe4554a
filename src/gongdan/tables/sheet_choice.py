"""Which of a workbook's sheets hold the table, and which only go with it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from gongdan.errors import InputError
from gongdan.messages import Message
from gongdan.tables import roles
from gongdan.tables.cells import Record, as_text, plain
from gongdan.tables.grid import Grid
from gongdan.tables.header import Shape, named_columns
from gongdan.tables.table import Table

ALL_SHEETS = ("all", "全部", "*")

_FULL_SHEETS = (65_535, 65_536, 1_048_575, 1_048_576)  # where exporters go on to the next one
_LONGEST_NOTES = 100
_MOST_REMARKS = 15
_CONTINUED = re.compile(
    r"(?<![手后连持继陆])续(?:表|页|前表|上表)?[\d一二三四五六七八九十]{0,2}\)?$|cont(?:inued|'d)"
)
_NOTES = re.compile(
    r"^说明$|(?:填表|填写|填报|使用|导入|字段|模板|数据|分类|类别|代码)(?:说明|须知|要求|指南)"
    r"|^(?:图例|封面|目录|须知|备注|注意事项|readme|notes?|instructions?|legend|help)$"
)
_PERHAPS_NOTES = re.compile("说明|示例|样例|字典|码表|对照|选项|下拉|透视|pivot")
_EXPLAINING = re.compile("^(?:说明|字段|列名|含义|释义|定义|解释|示例|注意事项|填写.*|note|field)")
_OF_THE_TABLE = re.compile(
    "[本此该]表|(?:汇总|统计|登记|明细|工作)表|台账|表头|列名|[每各]一?列|填[写表报]|说明|导出|请勿|[制製]表|数据来源|注[:：]"
)


class Sheet:
    """A sheet's filled rows, and what they look like."""

    def __init__(self, path: Path, name: str, records: list[Record], wanted: Sequence[str]) -> None:
        self.name, self.records = name, records
        self.grid = grid = Grid(Message("tables.sheet", path=path, sheet=name), records, wanted)
        self.names = [*map(plain, grid.columns)]
        self.has_wanted = grid.has_header and any(plain(name) in self.names for name in wanted)
        self.is_named = grid.has_header and named_columns(grid.columns, wanted) > 0
        self.names_texts = grid.has_header and any(
            role.fits(column) or role.may_fit(column)
            for role in (roles.TEXT, roles.TEXT1)
            for column in grid.columns
        )
        prose = any(map(grid.is_prose, range(len(self.names))))
        self.has_texts = self.has_wanted or self.names_texts or prose

    def has_columns_of(self, other: "Sheet") -> bool:
        """Whether the two have the same names, or this one has none and the same kinds of cell."""
        if len(self.names) != len(other.names):
            return False
        if self.grid.has_header:
            distinct = len({*self.names}) == len(self.names)
            return self.names == other.names or (distinct and {*self.names} == {*other.names})
        for column in range(len(self.names)):
            shapes = {Shape.of_column(sheet.grid.sample, column) for sheet in (self, other)}
            if len(shapes - {Shape.BLANK}) > 1:
                return False
        return True

    def continues(self, earlier: "Sheet") -> bool:
        """Whether this is plainly the rest of the sheet before it, and not a copy or a sample."""
        name = plain(self.name)
        if earlier.records[-1][0] in _FULL_SHEETS or _CONTINUED.search(name):
            return True
        if self.grid.has_header or _NOTES.search(name) or _PERHAPS_NOTES.search(name):
            return False
        # Numbered notes look like tickets, but count from 1. A copy repeats the ids.
        own, theirs = ({row[0] for row in sheet.grid.sample} - {""} for sheet in (self, earlier))
        shapes = [Shape.of_column(self.grid.sample, c) for c in range(len(self.names))]
        if shapes[0] in (Shape.NUMBER, Shape.CODE):
            return "1" not in own and own.isdisjoint(theirs)
        return bool({*shapes} - {Shape.WORDS, Shape.BLANK}) and len(shapes) > 2

    def only_goes_with(self, main: "Sheet") -> bool:
        """Whether this is notes, a legend or a summary, beside a `main` sheet of texts."""
        smaller = len(self.records) <= len(main.records)
        if self.has_wanted != main.has_wanted and self.grid.has_header:
            return main.has_wanted
        if main._is_notes():
            return False
        if self._is_notes() or (smaller and _PERHAPS_NOTES.search(plain(self.name))):
            return True
        if len(self.names) == 1 and not self.is_named and main.names_texts and self.is_remarks():
            return True
        if self.grid.has_header and not self.grid.sample:
            return bool(main.grid.sample) and (self.is_named or len(self.names) != len(main.names))
        shapes = [Shape.of_column(self.grid.sample, c) for c in range(len(self.names))]
        if not self.has_texts:
            # As wide as the main sheet, it may be short tickets with the first taken for a header.
            unlike = self.is_named or len(shapes) != len(main.names) or shapes[-1] is Shape.NUMBER
            return unlike and (main.names_texts or smaller)
        if self.names_texts or not main.names_texts or self.has_columns_of(main):
            return False
        explains = self.grid.has_header and any(map(_EXPLAINING.search, self.names))
        jotted = len(shapes) < 3 and not {Shape.CODE, Shape.NUMBER} & {*shapes}
        jotted &= self.is_remarks() or (
            len(shapes) == 1 and 10 * len(self.records) < len(main.records)
        )
        return (explains or jotted) and (smaller or len(self.records) <= _MOST_REMARKS)

    def is_remarks(self) -> bool:
        """Whether a few rows speak of the table itself, or at least are no Chinese tickets."""
        if len(self.records) > _MOST_REMARKS:
            return False
        text = " ".join(as_text(cell) for _, cells in self.records for cell in cells)
        return text.isascii() or bool(_OF_THE_TABLE.search(text))

    def _is_notes(self) -> bool:
        return len(self.records) <= _LONGEST_NOTES and is_notes_name(self.name)


def is_notes_name(sheet: str) -> bool:
    """Whether a sheet's name says that it holds instructions or a legend."""
    return bool(_NOTES.search(plain(sheet)))


def table_of_sheets(
    path: Path, filled: Mapping[str, list[Record]], wanted: Sequence[str], every: bool = False
) -> Table:
    """The table in these sheets. `every` joins all that have the same columns."""
    sheets = [Sheet(path, name, records, wanted) for name, records in filled.items()]
    if not sheets:
        raise InputError("tables.empty", path=path)
    runs: list[list[Sheet]] = []
    for sheet in sheets:
        for run in runs[:20] if every else runs[-1:]:
            if sheet.has_columns_of(run[0]) and (
                (every and (sheet.grid.has_header or not sheet.is_remarks()))
                or sheet.continues(run[-1])
            ):
                run.append(sheet)
                break
        else:
            runs.append([sheet])
    # The table is the one run that every other merely goes with.
    mains = [
        run
        for run in runs
        if len(runs) == 1
        or (run[0].has_texts and all(o is run or o[0].only_goes_with(run[0]) for o in runs))
    ]
    if len(mains) != 1:
        alike = not every and any(sheet.has_columns_of(sheets[0]) for sheet in sheets[1:])
        code = "tables.several_sheets_alike" if alike else "tables.several_sheets"
        raise InputError(code, path=path, sheets=list(filled))
    used = [sheet.name for sheet in mains[0]]
    rows, notes = _joined(mains[0])
    if passed := [name for name in filled if name not in used]:
        notes.insert(0, Message("tables.sheets_skipped", path=path, sheets=passed))
    if len(used) > 1:
        notes.insert(0, Message("tables.sheets_joined", path=path, sheets=used))
    return Table(path, mains[0][0].grid.columns, lambda: iter(rows), sheet=used[0], notes=notes)


def _joined(run: list[Sheet]) -> tuple[list[Record], list[Message]]:
    rows, notes, first = [], [], run[0]
    for sheet in run:
        kept, skipped = sheet.grid.sheet_rows(sheet.records)
        if sheet.grid.has_header and sheet.names != first.names:
            order = [*map(sheet.names.index, first.names)]
            kept = [(number, [cells[place] for place in order]) for number, cells in kept]
        rows += kept
        said = sheet.grid.notes() + skipped
        notes += [note for note in said if sheet is first or note.code != "tables.no_header"]
    return rows, notes
