"""How two questions differ: in a hard fact, which forbids a match, or only in words."""

import re
from collections import defaultdict
from collections.abc import Container
from itertools import combinations
from typing import NamedTuple

from gongdan.text import phrasing
from gongdan.text.questions import Question

NEGATION, CODE, QUANTITY, TOPIC = "negation", "code", "quantity", "topic"
THINGS = ("n", "a", "b", "f", "s", "j")  # as beginnings of jieba's tags

_WHETHER, _WH = re.compile("(?<![不功性智])[能会]"), re.compile("怎么|什么")
_LONGEST_EXCHANGE = 30
_MOST_COMPARED = 40  # negations or words; a text with more is compared by its first ones
_NOUN_ENDINGS = "子儿头器人者们"
_Values = dict[str, list[tuple[str, str]]]  # by unit: each number with its comparison


def hard_difference(first: Question, second: Question) -> str | None:
    """The kind of fact on which the two disagree, if any. A fact that one leaves out is none."""
    if first.values and second.values and (kind := _value_difference(first, second)):
        return kind
    ours, theirs = first.affirmed[1], second.affirmed[1]
    if not (ours or theirs):
        return None
    denials = _denials(first, second), _denials(second, first)
    # Where both have a negation of their own, as 启动不了 and 不能启动 do, each must be denied.
    if all(denials) or (denials[0] and len(ours) > len(theirs)):
        return NEGATION
    return NEGATION if denials[1] and len(theirs) > len(ours) else None


class WordDifference(NamedTuple):
    """The content words, numbers and codes that only one side has, each with its tag."""

    ours: dict[str, str]
    theirs: dict[str, str]
    redirected: bool  # they ask for different things, or two things have changed places
    negated: bool  # only one has a negation

    @classmethod
    def of(cls, first: Question, second: Question, idle: Container[str] = ()) -> "WordDifference":
        """`idle` words are known to make no difference."""
        if first.exact == second.exact:
            return cls({}, {}, False, False)
        ours, theirs = _words_beyond(first, second), _words_beyond(second, first)
        if ours or theirs:
            ours, theirs = (
                {w: t for w, t in own.items() if w not in idle and not _lengthens(w, t, a, b)}
                for own, a, b in ((ours, first, second), (theirs, second, first))
            )
        redirected = _ask_differently(first, second) or exchanged(first, second)
        return cls(ours, theirs, redirected, bool(first.affirmed[1]) != bool(second.affirmed[1]))

    @property
    def swapped(self) -> bool:
        """Whether each side says something that the other does not."""
        return self.redirected or bool(self.ours and self.theirs)

    @property
    def kind(self) -> str | None:
        """What differs, in the terms of `hard_difference`; None for a plain rewording."""
        tags = {*self.ours.values(), *self.theirs.values()}
        if self.negated:
            return NEGATION
        if tags - {CODE, QUANTITY} or self.redirected:
            return TOPIC
        return min(tags, default=None)


def _value_difference(first: Question, second: Question) -> str | None:
    ours, theirs = _by_unit(first), _by_unit(second)
    for unit in ours.keys() & theirs.keys():
        numbers = [[number for number, _ in side[unit]] for side in (ours, theirs)]
        if {*numbers[0]} - {*numbers[1]} and {*numbers[1]} - {*numbers[0]}:
            return CODE if unit == CODE else QUANTITY
        # 220v转110v is not 110v转220v.
        if unit != CODE and numbers[0] != numbers[1] and sorted(numbers[0]) == sorted(numbers[1]):
            return QUANTITY
        if _opposed({*ours[unit]}, {*theirs[unit]}):
            return QUANTITY
    # 3天 is not 3年, nor 1个月.
    our_rest, their_rest = _in_other_units(ours, theirs), _in_other_units(theirs, ours)
    only_values = len(first.values) == len(second.values) == 1
    return QUANTITY if our_rest & their_rest or (only_values and our_rest and their_rest) else None


def _in_other_units(ours: _Values, theirs: _Values) -> set[str]:
    return {number for unit in ours.keys() - theirs.keys() - {"", CODE} for number, _ in ours[unit]}


def _by_unit(question: Question) -> _Values:
    values = defaultdict(list)
    for unit, number, comparison in question.values:
        values[unit].append((number, comparison))
    return values


def _opposed(ours: set[tuple[str, str]], theirs: set[tuple[str, str]]) -> bool:
    opposite = {">": "<", "<": ">"}
    return any((number, opposite.get(sign)) in theirs for number, sign in ours - theirs)


def _denials(first: Question, second: Question) -> bool:
    """Whether the first negates something that the second states in the same surroundings."""
    (text, places), (other, negated) = first.affirmed, second.affirmed
    for place in places[:_MOST_COMPARED]:
        for before, after in ((2, 1), (1, 2), (0, 3)):
            start = max(place - before, 0)
            context = text[start : place + after]
            if place == len(text) or len(context) < 2 or (found := other.find(context)) < 0:
                continue
            at = found + place - start
            # A negation close by, as in 还不上 for 不能还上, is the same one.
            if not any(other.startswith(context, max(n - place + start, 0)) for n in negated) and (
                not any(abs(n - at) <= 1 for n in negated)
            ):
                return True
            break
    return False


def _words_beyond(first: Question, second: Question) -> dict[str, str]:
    ours, theirs, known = first.characters, second.characters, second.content_words
    words = {
        word: tag
        for word, tag in first.content_words.items()
        if word not in known
        and (len(word) == 1 or word not in second.exact)
        and any(ours[c] > theirs[c] and c not in phrasing.FUNCTION_CHARACTERS for c in word)
    }
    stated = {value[1:] for value in second.values}
    for unit, number, comparison in first.values:
        # 一个 and 一次 mostly count nothing.
        if (number, comparison) not in stated and (
            number != "1" or unit not in ("", "个", "次", "点")
        ):
            words[comparison + number] = CODE if unit == CODE else QUANTITY
    return words


def _lengthens(word: str, tag: str, own: Question, other: Question) -> bool:
    """Whether the other question has this word in a longer or shorter form: 丢 and 丢失."""
    if tag in (CODE, QUANTITY) or len(other.content_words) > 10 * _MOST_COMPARED:
        return False
    if len(word) > 2 and word[-1] in _NOUN_ENDINGS and word[:-1] in other.exact:
        return True
    for partner, partner_tag in other.content_words.items():
        if abs(len(partner) - len(word)) != 1 or partner in own.content_words:
            continue
        short, long = sorted((word, partner), key=len)
        long_tag = tag if long == word else partner_tag
        if len(short) == 1 and long.startswith(short) and long_tag.startswith(("v", "a")):
            return True
        if long.startswith(short) and long[-1] in _NOUN_ENDINGS:
            return True
    return False


def _ask_differently(first: Question, second: Question) -> bool:
    """A statement of a fault may stand for asking why, or what to do, but not for asking when."""
    if first.asks and second.asks:
        return not first.asks & second.asks
    if (first.asks | second.asks) - {"为什么", "怎么"}:
        return True
    # Nor does asking whether something can be done stand for asking how, or what.
    whether, wh = ([bool(p.search(q.form)) for q in (first, second)] for p in (_WHETHER, _WH))
    return wh[0] != wh[1] and whether[wh[0]]


def _says_nothing(part: str) -> bool:
    return phrasing.FUNCTION_CHARACTERS.issuperset(part) or bool(
        phrasing.NOT_TOPICS.fullmatch(part)
    )


def exchanged(first: Question, second: Question) -> bool:
    """Whether two things have changed places, as in 微信转银行卡 and 银行卡转微信."""
    ours = "".join(filter(second.characters.__contains__, first.exact))
    theirs = "".join(filter(first.characters.__contains__, second.exact))
    if ours == theirs or len(ours) != len(theirs) or sorted(ours) != sorted(theirs):
        return False
    differing = [place for place in range(len(ours)) if ours[place] != theirs[place]]
    if differing[-1] - differing[0] > _LONGEST_EXCHANGE:
        return False
    ours, theirs = (text[differing[0] : differing[-1] + 1] for text in (ours, theirs))
    return any(
        theirs == ours[end:] + ours[start:end] + ours[:start]
        and not phrasing.NO_DIRECTION.fullmatch(ours[start:end])
        and not any(map(_says_nothing, (ours[:start], ours[end:])))
        for start, end in combinations(range(1, len(ours)), 2)
    )
