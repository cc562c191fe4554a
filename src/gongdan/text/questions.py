"""A question without its pleasantries, and the facts and words that it states."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from gongdan.text import phrasing
from gongdan.text.folding import tidy_all
from gongdan.text.identity import without_idle_marks
from gongdan.text.negation import NEGATION
from gongdan.text.spelling import with_digits, with_unit_symbols
from gongdan.text.words import tagged

_CALL_HINT = re.compile(r"\d(?:\d{3}|[:时点日号/.-])|时间")  # spares most texts CALLER_DETAILS
_CODE_HYPHEN = re.compile(r"-(?<=[a-z]-)(?=\d)(?!\d{1,9}[度.])")  # E-01, but not t-5度
_WORDED = re.compile(r"[^\W_]")
_ABOVE = ">=?|[≥⩾]|大于|高于|超过|多于|不[低少小]于|至少"
_BELOW = "<=?|[≤⩽]|小于|低于|少于|不[到足满]|不超过|不[高大]于|未满"
_SYMBOL = "|".join(
    sorted({s for s in phrasing.UNIT_SYMBOLS.values() if s.isascii()} | {"h"}, key=len)[::-1]
)
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8"}
_VALUE = re.compile(
    rf"(?:(?P<above>{_ABOVE})|(?P<below>{_BELOW}))? ?(?P<ordinal>第|周|星期)?"
    rf"(?:(?P<minus>(?<![a-z\d])-|零下|负)?(?<![a-z\d])(?P<number>\d+(?:\.\d+)?|{'|'.join(_ROMAN)})"
    rf"(?:(?P<symbol>{_SYMBOL})(?![a-z\d])|(?![a-z\d]|[-.]\d)个?(?P<unit>{phrasing.COUNTED}|%)?)"
    r"(?:(?P<over>以上)|(?P<under>以[下内]))?"
    r"|(?P<code>(?:[a-z]{1,3} (?=\d))?[a-z\d]+(?:[-.][a-z\d]+)*(?:\+\+?|#)?))"
)
_HAS_VALUE = re.compile(r"[a-z\d]")
_SAME_UNIT = {"块": "元", "挡": "档", "幢": "栋", "星期": "周", "h": "小时", "层": "楼", "日": "号"}
_CLAUSE_BREAK = re.compile(r"[,。;:!?、]|(?<![a-z\d]) | (?![a-z\d])")
# Nouns, verbs, adjectives, positions, times, abbreviations, idioms and unknown words.
_CONTENT_TAGS = ("n", "v", "a", "b", "f", "s", "t", "j", "l", "i", "x", "z", "g", "m", "q")


def usual_forms(texts: Sequence[str]) -> list[str]:
    """Questions without pleasantries, the caller's phone number or the time of the call, and with
    one wording for what has many. A greeting is ""."""
    distinct = list(dict.fromkeys(texts))
    if not distinct:
        return []
    lines = (
        phrasing.CALLER_DETAILS.sub(" ", line) if _CALL_HINT.search(line) else line
        for line in tidy_all(distinct)
    )
    text = "\n".join(lines).encode("utf-8", "replace").decode("utf-8")
    text = "\n".join(
        phrasing.EITHER_WAY.sub(r"\2", line)
        if "不" in line or "没" in line or "否" in line
        else line
        for line in phrasing.PLEASANTRIES.sub(" ", text).split("\n")
    )
    text = phrasing.VARIANT.sub(lambda found: phrasing.USUAL[found[0]], text)
    text = phrasing.PARTICLES.sub("", _CODE_HYPHEN.sub("", with_unit_symbols(with_digits(text))))
    unaddressed = phrasing.ADDRESSEE.sub(" ", text).split("\n")
    forms = {
        given: form.strip() if _WORDED.search(form) else _lone_word(given, whole)
        for given, form, whole in zip(distinct, unaddressed, text.split("\n"), strict=True)
    }
    return [forms[text] for text in texts]


def _lone_word(given: str, whole: str) -> str:
    """客服 alone asks for something; 客服，你好 is a greeting."""
    word = without_idle_marks(whole)
    return word if len(word) == len(_WORDED.findall(given)) else ""


def clauses(form: str) -> list[str]:
    """The parts of a usual form between its punctuation."""
    return [clause for clause in _CLAUSE_BREAK.split(form) if clause]


_Part = TypeVar("_Part")


class _lazy(Generic[_Part]):
    """`cached_property` without the one lock that Python 3.11 makes every instance share."""

    def __init__(self, compute: Callable[[Any], _Part]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type) -> _Part:
        if instance is None:
            return self  # type: ignore[return-value]
        part = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return part


class Question:
    """One of `usual_forms`. Each part is worked out when it is first read."""

    def __init__(self, form: str) -> None:
        self.form = form

    @_lazy
    def exact(self) -> str:
        """Equal for questions that differ only in punctuation that says nothing."""
        return without_idle_marks(self.form)

    @_lazy
    def characters(self) -> Counter[str]:
        """How often each character occurs."""
        return Counter(self.exact)

    @_lazy
    def content_characters(self) -> set[str]:
        """The Chinese characters that are seldom part of a function word."""
        return {c for c in self.form if "㐀" <= c <= "鿿"} - phrasing.GRAMMAR_CHARACTERS

    @_lazy
    def values(self) -> list[tuple[str, str, str]]:
        """Each number as (unit, number, comparison), and each code as ("code", code, "")."""
        if not _HAS_VALUE.search(self.form):
            return []
        return [_value(found) for found in _VALUE.finditer(self.form)]

    @_lazy
    def affirmed(self) -> tuple[str, list[int]]:
        """The question without its negations, and the places in it where they stood."""
        text, kept, places, end, length = self.exact, [], [], 0, 0
        for found in NEGATION.finditer(text):
            if found[1]:
                kept.append(text[end : found.start()])
                length, end = length + len(kept[-1]), found.end()
                places.append(length)
        return "".join(kept) + text[end:], places

    @_lazy
    def asks(self) -> set[str]:
        """What it asks for: why, how, when, where or how much."""
        return set(phrasing.ASKED.findall(phrasing.HOW_COME.sub("为什么", self.form)))

    @_lazy
    def content_words(self) -> dict[str, str]:
        """Each with its jieba tag."""
        plain = _VALUE.sub(" ", self.form) if self.values else self.form
        return {
            word: tag
            for word, tag in tagged(phrasing.NOT_TOPICS.sub(" ", plain))
            if tag.startswith(_CONTENT_TAGS)
            and word.isalpha()
            and not phrasing.FUNCTION_CHARACTERS.issuperset(word)
        }

    @_lazy
    def is_vague(self) -> bool:
        """Whether it says as little as 小区停电."""
        return sum(map(len, self.content_words)) <= 4


def _value(found: re.Match[str]) -> tuple[str, str, str]:
    if code := found["code"]:
        return "code", re.sub("[- ]", "", code) if re.search("[a-z]", code) else code, ""
    number = _ROMAN.get(found["number"], found["number"])
    number = number.rstrip("0").rstrip(".") if "." in number else number.lstrip("0") or "0"
    unit = found["symbol"] or found["unit"] or found["ordinal"] or ""
    above, below = found["above"] or found["over"], found["below"] or found["under"]
    comparison = ">" if above else "<" if below else ""
    return _SAME_UNIT.get(unit, unit), "-" * bool(found["minus"]) + number, comparison
