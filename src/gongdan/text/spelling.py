"""One spelling for units, numerals and signs, whichever way they were typed."""

import re
import unicodedata
from collections.abc import Sequence

from gongdan.text import phrasing
from gongdan.text.folding import tidy_all

_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_WHOLE = {"半": "0.5", "单": "1", "双": "2"}
_POWERS = {"十": 10, "百": 100, "千": 1000}
# Roman numerals, and units squeezed into one character such as ㎏, fold to several letters.
_LIGATURE = re.compile("[\u2160-\u217f\u3380-\u33df]")
_MAY_HAVE_UNIT = re.compile(
    "[0-9０-９] ?[{}]|[0-9０-９] [A-Za-z]|{}".format(
        "".join({word[0] for word in phrasing.UNIT_SYMBOLS}), _LIGATURE.pattern
    )
)


def with_unit_symbols(folded: str) -> str:
    """10千伏 and 10 kv as 10kv, and Ⅱ as ii."""
    folded = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]).lower(), folded)
    return phrasing.UNIT.sub(lambda m: m[1] + phrasing.UNIT_SYMBOLS.get(m[2], m[2]), folded)


def with_digits(folded: str) -> str:
    """三天 as 3天 and 第二 as 第2. Numerals that count nothing, as in 一直, stay."""
    return phrasing.NUMERAL.sub(lambda found: _as_number(found[0]), folded)


def search_spellings(texts: Sequence[str]) -> list[str]:
    """The texts as the index reads them. The many with no unit are passed on as they are."""
    spelled = list(texts)
    rows = [row for row, found in enumerate(map(_MAY_HAVE_UNIT.search, texts)) if found]
    if rows:
        folded = "\n".join(tidy_all([texts[row] for row in rows]))
        for row, text in zip(rows, with_unit_symbols(folded).split("\n"), strict=True):
            spelled[row] = text
    return spelled


def _as_number(numeral: str) -> str:
    if numeral in _WHOLE or "半" in numeral:
        return _WHOLE.get(numeral, numeral)
    total = section = digits = 0
    for character in numeral:
        if character in _DIGITS:
            digits = 10 * digits + _DIGITS[character]
        elif character in _POWERS:
            section, digits = section + (digits or 1) * _POWERS[character], 0
        else:
            total, section, digits = total + ((section + digits) or 1) * 10_000, 0, 0
    return str(total + section + digits)
