"""Searching by words, with no hits where the best cases share little but a question's framing.

In a base of terse reports, 今天 and 怎么样 are as rare as any part's name, so BM25 alone takes them
for evidence.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from gongdan.cases.retriever import Corpus
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.text.phrasing import any_of
from gongdan.text.word_lists import word_list

_FRAMING = re.compile(rf"{any_of(word_list('framing'))}|\W")
_CODED = re.compile(r"[a-zA-Zａ-ｚＡ-Ｚ\d]")  # a code, a part of one or an id is evidence enough
_LARGE = 20_000  # cases; from here framing words are common, and so weigh little already
_SURE = 1.9  # times the logarithm of the base's size: the score of about four rare characters
_LONGEST_SUBJECT = 12  # characters; a long query rightly finds cases that share a small part of it
_BEST = 3
# A subject's closeness, times the root of its length: to one of the best hits, or to any case.
_LEAST_IN_THE_BEST, _LEAST_ELSEWHERE = 0.5, 0.75
_MUCH_OF_THE_QUERY = 0.35  # a case this close to the whole query is relevant, whatever they share


def relevant_hits(
    corpus: Corpus, texts: Sequence[str], k: int, allowed: np.ndarray | None
) -> Ranking:
    """Each text's best k allowed cases by BM25; none where nothing is relevant."""
    if not 0 < (size := len(corpus.allowed)) < _LARGE:
        return corpus.lexical.search(texts, k, allowed, True)
    ranking = corpus.lexical.search(texts, max(k, _BEST), allowed, True)
    best = ranking.scores[:, 0]
    subjects = {
        row: subject
        for row in np.flatnonzero((best > 0) & (best < _SURE * math.log(size / 1.5))).tolist()
        if 0 < len(subject := _FRAMING.sub("", texts[row])) <= _LONGEST_SUBJECT
        and not _CODED.search(subject)
        and subject != "".join(filter(str.isalnum, texts[row]))
    }
    if subjects:
        found = ranking.positions[[*subjects], :_BEST]
        subjects = _far(corpus, subjects, found, _LEAST_IN_THE_BEST)
    if subjects:
        others = corpus.lexical.search([*subjects.values()], 1, allowed, True).positions
        subjects = _far(corpus, subjects, others, _LEAST_ELSEWHERE)
    if subjects:
        rows = np.array([*subjects])
        whole = corpus.lexical.closeness([texts[row] for row in rows], ranking.positions[rows, :1])
        weak = rows[whole[:, 0] < _MUCH_OF_THE_QUERY]
        ranking.positions[weak], ranking.scores[weak] = NO_HIT, 0
    return Ranking(ranking.positions[:, :k], ranking.scores[:, :k])


def _far(
    corpus: Corpus, subjects: dict[int, str], positions: np.ndarray, least: float
) -> dict[int, str]:
    closeness = corpus.lexical.closeness([*subjects.values()], positions).max(axis=1).tolist()
    return {
        row: subject
        for (row, subject), close in zip(subjects.items(), closeness, strict=True)
        if close * math.sqrt(len(subject)) < least
    }
