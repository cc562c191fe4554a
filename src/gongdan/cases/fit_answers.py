"""Fitting `ask`'s threshold, and the matcher's part in ranking, to labelled pairs."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np

from gongdan.cases.answering import CANDIDATES, RERANKED, Answerer
from gongdan.cases.retriever import Retriever
from gongdan.cases.trial import Trial, corpus_of
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.match.answer_threshold import Calibration
from gongdan.match.matcher import Matcher
from gongdan.match.pairs import Pairs

FEWEST_JUDGED = 40
_REHEARSALS = 2
_NEAR_MISS_SHARE = 0.25
_RERANK_WEIGHTS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def calibrate(
    folds: Sequence[tuple[Matcher, Pairs]], retriever: Retriever | None, seed: int
) -> Calibration | None:
    """From matchers, each with pairs that neither it nor the retriever has trained on.

    None if the pairs show too little.
    """
    parts, allowed, known, asked, answerable = [], [], [], [], 0
    for run, ((matcher, held), number) in enumerate(product(folds, range(_REHEARSALS))):
        trial = Trial.of(held, seed + number)
        ranking = _search(trial, retriever, CANDIDATES)
        answerable += len(trial.answerable().queries)
        rows, places = np.nonzero(ranking.positions != NO_HIT)
        hits = [*zip(rows.tolist(), ranking.positions[rows, places].tolist(), strict=True)]
        # BM25's scores move with a base's size, so only a retriever's own scale carries over.
        found = ranking.scores[rows, places] * (retriever is not None)
        sides = [trial.queries[row] for row, _ in hits], [trial.stored[at] for _, at in hits]
        evidence, comparisons = Answerer(matcher).evidence(*sides, found)
        parts.append(evidence)
        allowed += [not comparison.forbidden for comparison in comparisons]
        known += [trial.verdicts[row].get(at) for row, at in hits]
        asked += [(run, row) for row, _ in hits]
    # An unlabelled hit may well be right, and is left out. But where the pairs labelled different
    # are too easy ever to be retrieved, unlabelled hits are the only near misses, and count wrong.
    counts = Counter(known)
    all_count = counts[False] < _NEAR_MISS_SHARE * counts[True]
    right = np.array([bool(same) for same in known], float)
    judged = np.array([all_count or same is not None for same in known], bool)
    if counts[True] < FEWEST_JUDGED * _REHEARSALS / 2 or judged.sum() == counts[True]:
        return None
    # A fold's rehearsals share their questions, so together they are worth one.
    evidence, weights = np.vstack(parts), judged * np.array(allowed) / _REHEARSALS
    calibration = Calibration.fit(evidence, right, weights)
    scores = calibration.scores(evidence) * allowed
    best = [*{asked[row]: row for row in np.argsort(scores, kind="stable").tolist()}.values()]
    outcomes = scores[best], right[best], weights[best]
    return calibration.with_outcomes(*outcomes, answerable / _REHEARSALS)


def rerank_weight(matcher: Matcher, held: Pairs, retriever: Retriever) -> float:
    """How much of the matcher's probability to add to the best hits' scores."""
    trial = Trial.of(held).answerable()
    ranking = _search(trial, retriever, RERANKED)
    rows, places = np.nonzero(ranking.positions != NO_HIT)
    probabilities = np.zeros(ranking.scores.shape)
    stored = [trial.stored[position] for position in ranking.positions[rows, places]]
    probabilities[rows, places] = matcher.probabilities(
        [trial.queries[row] for row in rows], stored
    )

    def reciprocal_rank(weight: float) -> float:
        order = np.argsort(-(ranking.scores + weight * probabilities), axis=1, kind="stable")
        return trial.reciprocal_rank(
            Ranking(np.take_along_axis(ranking.positions, order, 1), probabilities)
        )

    return max(_RERANK_WEIGHTS, key=reciprocal_rank)


def _search(trial: Trial, retriever: Retriever | None, k: int) -> Ranking:
    corpus = corpus_of(trial.stored, retriever)
    if retriever:
        return retriever.search(corpus, trial.queries, k)
    return corpus.lexical.search(trial.queries, k)
