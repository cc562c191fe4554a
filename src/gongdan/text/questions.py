"""What makes two similar questions different: a negation, a code, a quantity or the topic."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from gongdan.text import phrasing
from gongdan.text.folding import tidy_all
from gongdan.text.words import tagged

NEGATION, CODE, QUANTITY, TOPIC = "negation", "code", "quantity", "topic"
ANY_WORD, THINGS = ("",), ("n", "a", "b", "f", "s", "j")  # as beginnings of jieba's tags

_VALUE = re.compile(r"(?:(?<![a-z0-9一-鿿])-|零下|负)?[a-z0-9]+(?:[-.][a-z0-9]+)*")
_NUMERAL = re.compile(rf"(?<![a-z0-9])[零一二两三四五六七八九十百千万半]+(?={phrasing.COUNTED})")
_DIGITS = dict(zip("零一二两三四五六七八九", (0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_LONGEST_EXCHANGE = 30
_POWERS = {"十": 10, "百": 100, "千": 1000}
# Nouns, verbs, adjectives, positions, times, abbreviations, idioms and unknown words.
_CONTENT_TAGS = ("n", "v", "a", "b", "f", "s", "t", "j", "l", "i", "x", "z", "g", "m", "q")


def usual_forms(texts: Sequence[str]) -> list[str]:
    """Questions without pleasantries, and with one wording for what has many. A greeting is ""."""
    forms = dict.fromkeys(texts, "")
    for given, text in zip(forms, tidy_all(list(forms)), strict=True):
        text = phrasing.PLEASANTRIES.sub(" ", text.encode("utf-8", "replace").decode("utf-8"))
        text = phrasing.EITHER_WAY.sub(r"\2", text)
        text = phrasing.VARIANT.sub(lambda found: phrasing.USUAL[found[0]], text)
        text = _NUMERAL.sub(lambda found: _as_number(found[0]), text)
        text = phrasing.PARTICLES.sub("", phrasing.UNIT_GAP.sub("", text))
        forms[given] = text.strip() if any(map(str.isalnum, text)) else ""
    return [forms[text] for text in texts]


@dataclass
class Question:
    form: str  # from `usual_forms`

    @cached_property
    def values(self) -> set[str]:
        """Codes, numbers with their units, and Latin words."""
        found = (re.sub("^(零下|负)", "-", value) for value in _VALUE.findall(self.form))
        return {re.sub(r"(?<=[a-z])-|(?<=\d)\.0+(?!\d)", "", value) for value in found}

    @cached_property
    def measures(self) -> dict[str, str]:
        """Each plain number with what it counts: 3天 is not 3年."""
        return dict(re.findall(rf"(?<![a-z0-9.])([\d.]+)个?({phrasing.COUNTED})", self.form))

    @cached_property
    def negated(self) -> set[str]:
        """The character after each negation."""
        return {found[1] for found in phrasing.NEGATION.finditer(self.form) if found[1] is not None}

    @cached_property
    def bare(self) -> str:
        return "".join(filter(str.isalnum, self.form))

    @cached_property
    def topic_words(self) -> dict[str, str]:
        """Each with its tag."""
        return {
            word: tag
            for word, tag in tagged(phrasing.NOT_TOPICS.sub(" ", self.form))
            if tag.startswith(_CONTENT_TAGS) and word.isalpha() and not word.isascii()
        } | dict.fromkeys(phrasing.ASKED.findall(self.form), "r")

    @cached_property
    def is_vague(self) -> bool:
        return sum(len(word) for word, tag in self.topic_words.items() if tag != "r") <= 4

    def words_beyond(self, other: "Question", tags: tuple[str, ...] = ANY_WORD) -> list[str]:
        """The topic words that have a character which the other question lacks."""
        known = set(other.form).issuperset
        return [w for w, tag in self.topic_words.items() if not known(w) and tag.startswith(tags)]


def difference(
    first: Question,
    second: Question,
    harmless: Collection[str] = (),
    tags: tuple[str, ...] = ANY_WORD,
) -> str | None:
    """The kind of difference that makes these two different questions, if there is one.

    The topic differs when each has a word that the other lacks; extra detail on one side is no
    difference. `harmless` words are those that labelled rewordings were seen to swap.
    """
    if first.form == second.form:
        return None
    if kind := plain_difference(first, second):
        return kind
    if _exchanged(first.bare, second.bare):
        return TOPIC
    beyond = (one.words_beyond(other, tags) for one, other in ((first, second), (second, first)))
    return TOPIC if all(any(word not in harmless for word in words) for words in beyond) else None


def otherwise_equal(first: Question, second: Question) -> bool:
    """Whether nothing differs but negations, codes, quantities and swapped words."""
    ours, theirs = first.words_beyond(second), second.words_beyond(first)
    swapped = "".join(ours + theirs) if len(ours) == len(theirs) else ""
    differing = set(first.bare) ^ set(second.bare)
    return all(c.isascii() or c in swapped or c in "不没无未非" for c in differing)


def plain_difference(first: Question, second: Question) -> str | None:
    """A difference in a code, a quantity or a negation."""
    only_first, only_second = first.values - second.values, second.values - first.values
    if any(re.search(r"[a-z]\d", value) for value in only_first | only_second):
        return CODE
    if only_first and only_second:
        return QUANTITY if any(map(str.isdigit, "".join(only_first | only_second))) else CODE
    if any(second.measures.get(number, unit) != unit for number, unit in first.measures.items()):
        return QUANTITY
    fewer, more = sorted((first, second), key=lambda question: len(question.negated))
    if more.negated and not fewer.negated:
        return NEGATION
    # Both negate something; 启动不了 and 不能启动 only do it in different places.
    if _denies(more, fewer) and (len(more.negated) > len(fewer.negated) or _denies(fewer, more)):
        return NEGATION
    return None


def _denies(first: Question, second: Question) -> bool:
    """Whether the first negates something that the second states."""
    return any(c.isalnum() and c in second.form for c in first.negated - second.negated)


def _exchanged(first: str, second: str) -> bool:
    """Whether two things have changed places, as in 微信转银行卡 and 银行卡转微信."""
    if len(first) != len(second) or sorted(first) != sorted(second):
        return False
    differing = [place for place in range(len(first)) if first[place] != second[place]]
    if not differing or differing[-1] - differing[0] > _LONGEST_EXCHANGE:
        return False
    ours, theirs = (text[differing[0] : differing[-1] + 1] for text in (first, second))
    return any(
        theirs == ours[end:] + ours[start:end] + ours[:start]
        and not phrasing.NO_DIRECTION.fullmatch(ours[start:end])
        for start, end in combinations(range(1, len(ours)), 2)
    )


def _as_number(numeral: str) -> str:
    if "半" in numeral:
        return "0.5" if numeral == "半" else numeral
    total = section = digits = 0
    for character in numeral:
        if character in _DIGITS:
            digits = 10 * digits + _DIGITS[character]
        elif character in _POWERS:
            section, digits = section + (digits or 1) * _POWERS[character], 0
        else:
            total, section, digits = total + ((section + digits) or 1) * 10_000, 0, 0
    return str(total + section + digits)
