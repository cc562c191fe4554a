"""Cell values as text, as dates and as yes or no."""

import datetime
import json
import re
import unicodedata
from typing import Any

Cell = Any  # what a sheet or JSON holds: text, a number, a date, a boolean, None or nested JSON
Record = tuple[int, list[Cell]]  # a row's number in its file, and its cells

_YEAR_FIRST = re.compile(
    r"(\d{4})(?:\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})\s*[日号]?|(\d\d)(\d\d))"
    r"(?:[\sT]*(上午|下午)?\s*(\d{1,2})[:时点]?(\d\d)?[:分]?(\d\d)?秒?(?:\.\d+)?\s*([AP]M)?"
    r"\s*(Z|[+-]\d\d:?\d\d)?)?",
    re.IGNORECASE,
)
_EXCEL_DAYS = re.compile(r"[3-6]\d{4}(\.\d+)?")  # a date that has lost its format
_YES_NO = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "是"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "n", "否"], False),
}


def as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return str(cell)


def is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def plain(cell: Cell) -> str:
    """A name or value without the differences that people do not see: width, case and spaces."""
    return "".join(unicodedata.normalize("NFKC", as_text(cell)).casefold().split())


def as_yes_no(cell: Cell) -> bool | None:
    return _YES_NO.get(plain(cell))


def as_time(cell: Cell) -> datetime.datetime | None:
    """A date with the year first, as China writes it. 01/02/2024 is ambiguous and gives None."""
    text = unicodedata.normalize("NFKC", as_text(cell)).strip()
    if _EXCEL_DAYS.fullmatch(text):
        return datetime.datetime(1899, 12, 30) + datetime.timedelta(
            seconds=round(float(text) * 86400)
        )
    match = _YEAR_FIRST.fullmatch(text)
    if not match:
        return None
    year, month, day, short_month, short_day, half, hour, minute, second, am_pm, zone = (
        match.groups()
    )
    hours = int(hour or 0)
    if half or am_pm:
        hours = hours % 12 + (12 if (half or am_pm).upper() in ("下午", "PM") else 0)
    try:
        date = int(year), int(month or short_month), int(day or short_day)
        time = datetime.datetime(*date, hours, int(minute or 0), int(second or 0))
        offset = datetime.datetime.strptime((zone or "Z").upper(), "%z").utcoffset()
    except ValueError:
        return None
    return time - (offset or datetime.timedelta())
