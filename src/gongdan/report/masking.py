"""Hiding phone, ID and account numbers in text that will be passed around."""

import re

# Digits of any width, which may be grouped by spaces, dots, dashes or brackets.
_NUMBER = re.compile(r"\d(?:[\s\u200b.．·\-－—–‐()（）]{0,3}\d)*[xXｘＸ]?")
_DATE = re.compile(r"(19|20)\d\d[-.][01]?\d[-.][0-3]?\d(\s+[0-2]?\d)?")
_EMAIL = re.compile(r"[A-Za-z0-9._%+-]{1,64}(?=@[A-Za-z0-9-]+\.)")
_SHORTEST_PHONE = 7


def masked(text: str) -> str:
    """Every number of seven digits or more, other than a date, and every e-mail name."""
    return _NUMBER.sub(_mask_number, _EMAIL.sub("***", text))


def _mask_number(match: re.Match[str]) -> str:
    number = match[0]
    if sum(map(str.isdigit, number)) < _SHORTEST_PHONE or _DATE.fullmatch(number):
        return number
    return re.sub(r"[\dxXｘＸ]", "*", number)
