"""A draft reply to a long complaint, from the best precedent."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gongdan.cases.hits import Hit
from gongdan.text.folding import tidy
from gongdan.text.phrasing import any_of
from gongdan.text.word_lists import word_list

_FORWARDED = re.compile(any_of(word_list("forwarded")))
_COURTESY = re.compile(any_of(word_list("reply_courtesies")))
_CLAUSE = re.compile(r"[^,。;:!?\s]+")
_LONGEST_FORWARDING = 400
_LEAST_SUBSTANCE = 12


@dataclass(frozen=True)
class Draft:
    """Text for an operator to edit, and the case that it was taken from."""

    text: str
    precedent: Hit


def only_forwards(reply: str) -> bool:
    """Whether a reply says no more than that the matter was passed on.

    >>> only_forwards("您好！您的留言已收悉，已转交相关部门处理，感谢您的支持。")
    True
    """
    if len(reply) > _LONGEST_FORWARDING or not _FORWARDED.search(folded := tidy(reply)):
        return False
    said = (c for c in _CLAUSE.findall(folded) if not (_FORWARDED.search(c) or _COURTESY.search(c)))
    return sum(len(re.sub(r"[\W\da-z年月日]", "", clause)) for clause in said) < _LEAST_SUBSTANCE


def draft_from(hits: Iterable[Hit]) -> Draft | None:
    """From the best hit whose reply says something, and that nobody marked wrong."""
    for hit in hits:
        if hit.answer and hit.mark is not False and not only_forwards(hit.answer):
            return Draft(hit.answer_for_caller, hit)
    return None
