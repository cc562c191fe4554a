"""Whether pairs of texts ask the same, by the best judge at hand."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from gongdan.cases.case_base import CaseBase
from gongdan.match.decision import REWORDING_SCORE, rule_scores
from gongdan.match.matcher import Matcher
from gongdan.match.pairs import as_sides
from gongdan.text.dictionary import Dictionary


class PairMatch(NamedTuple):
    """One pair's score from 0 to 1, and whether that makes it a duplicate."""

    score: float
    duplicate: bool


def match_pairs(
    pairs: Iterable[Any], matcher: Matcher | None = None, base: CaseBase | None = None
) -> list[PairMatch]:
    """Judge (text1, text2) pairs by `matcher`, else by the base's matcher, else with no model.

    >>> [match.duplicate for match in match_pairs([("怎么交电费", "电费如何缴纳"), ("E01", "E07")])]
    [True, False]
    """
    firsts, seconds = as_sides(pairs)
    if matcher is None and base is not None:
        matcher, dictionary = base.answerer.matcher, Dictionary(base.dictionary)
        firsts, seconds = dictionary.unify(firsts), dictionary.unify(seconds)
    scores = matcher.probabilities(firsts, seconds) if matcher else rule_scores(firsts, seconds)
    threshold = matcher.threshold_ if matcher else REWORDING_SCORE
    return [PairMatch(score, score >= threshold) for score in scores.tolist()]
