"""Cell values as text, as dates and as yes or no."""

import datetime
import json
import re
import unicodedata
from typing import Any

Cell = Any  # what a sheet or JSON holds: text, a number, a date, a boolean, None or nested JSON
Record = tuple[int, list[Cell]]  # a row's number in its file, and its cells

# What a formula shows when it fails.
ERROR_VALUES = frozenset(
    ["#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
)

_LONGEST_DATE = 60
_YEAR_FIRST = re.compile(
    r"(?P<year>\d{4})"
    r"(?: ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?) ?[日号]?|(?P<mm>\d\d)(?P<dd>\d\d))"
    r"(?: ?\(?(?:星期|周)[一二三四五六日天]\)?)?"
    r"(?:[ T]?(?P<half>凌晨|早上|上午|中午|下午|傍晚|晚上)? ?(?P<hour>\d\d?)"
    r"(?: ?[:时点] ?(?:(?P<minute>\d\d?)(?: ?[:分] ?(?:(?P<second>\d\d?) ?秒?)?)?|(?P<past>半)|整)?"
    r"|(?P<nn>\d\d)(?P<ss>\d\d)?)?"
    r"(?:[.,]\d+)? ?(?P<am_pm>[AP]M)? ?(?:UTC|GMT)?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?)?"
)
_EXCEL_DAYS = re.compile(r"[3-6]\d{4}(\.\d+)?")  # a date that has lost its format
_YES_NO = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "是"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "n", "否"], False),
}
_SIGNS = "=+-@＝＋－＠"
_FORMULA_STARTS = frozenset(_SIGNS + " \t\r\n'")
_FORMULA = re.compile(rf"'*+\s*+(?![+-]?[\d.]*+\s*+\Z)[{re.escape(_SIGNS)}]")


def as_text(cell: Cell) -> str:
    """A cell as text, which is empty for an empty cell."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def is_blank(cell: Cell) -> bool:
    """Whether a cell holds nothing but spaces."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def plain(cell: Cell) -> str:
    """A name or value without the differences that people do not see: width, case and spaces."""
    return "".join(unicodedata.normalize("NFKC", as_text(cell)).casefold().split())


def escape_formula(text: str) -> str:
    """The text with a leading ' if a spreadsheet would run it, or if it looks so escaped."""
    return f"'{text}" if text[:1] in _FORMULA_STARTS and _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """The text that `escape_formula` was given."""
    return text[1:] if text[:1] == "'" and escape_formula(text[1:]) == text else text


def as_yes_no(cell: Cell) -> bool | None:
    """True for 1, yes or 是, False for their opposites, and None for anything else."""
    return _YES_NO.get(plain(cell))


def as_time(cell: Cell) -> datetime.datetime | None:
    """A date with the year first, as China writes it. 01/02/2024 is ambiguous and gives None.

    A time that names its zone is given in UTC.
    """
    text = " ".join(unicodedata.normalize("NFKC", as_text(cell)).upper().split())
    if len(text) > _LONGEST_DATE:
        return None
    if _EXCEL_DAYS.fullmatch(text):
        seconds = round(float(text) * 86400)
        return datetime.datetime(1899, 12, 30) + datetime.timedelta(seconds=seconds)
    if not (found := _YEAR_FIRST.fullmatch(text)):
        return None
    hour = _hour_of_day(int(found["hour"] or 0), found["half"] or found["am_pm"])
    minute = 30 if found["past"] else int(found["minute"] or found["nn"] or 0)
    second = int(found["second"] or found["ss"] or 0)
    month, day = int(found["month"] or found["mm"]), int(found["day"] or found["dd"])
    try:
        time = datetime.datetime(int(found["year"]), month, day, hour % 24, minute, second)
        if found["zone"]:
            zoned = datetime.datetime.fromisoformat(time.isoformat() + found["zone"])
            time = zoned.astimezone(datetime.UTC).replace(tzinfo=None)
        # 24:00 is the midnight that ends the day.
        return time + datetime.timedelta(days=hour // 24) if hour <= 24 else None
    except (ValueError, OverflowError):
        return None


def _hour_of_day(hour: int, half: str | None) -> int:
    if half is None or hour > 12:
        return hour
    if half == "中午":
        return hour if hour > 9 else hour + 12
    if half == "晚上":
        return hour + 12
    return hour % 12 + 12 * (half in ("下午", "傍晚", "PM"))
