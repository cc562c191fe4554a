"""Fitting `ask`'s threshold, and the matcher's part in ranking, to labelled pairs."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from gongdan.cases.answering import CANDIDATES, RERANKED, Answerer
from gongdan.cases.retriever import Retriever
from gongdan.cases.trial import Trial, corpus_of
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.learning.metrics import threshold_for
from gongdan.match.matcher import Matcher
from gongdan.match.pairs import Pairs

FEWEST_JUDGED = 40
_REHEARSALS = 3
_NEAR_MISS_SHARE = 0.25
_RERANK_WEIGHTS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_ONLY_THE_SAME_WORDING = 1.0


def fit_threshold(
    answerer: Answerer, held: Pairs, retriever: Retriever | None, precision: float, seed: int
) -> tuple[Answerer, dict[str, Any]] | None:
    """None if `held` shows too little. Neither matcher nor retriever may have trained on it."""
    from sklearn.linear_model import LogisticRegression

    trials = [Trial.of(held, seed + number) for number in range(_REHEARSALS)]
    rankings = [_search(trial, retriever, CANDIDATES) for trial in trials]
    retrieved = [
        (
            trial.queries[row],
            trial.stored[position],
            ranking.scores[row, place],
            known.get(position),
        )
        for trial, ranking in zip(trials, rankings, strict=True)
        for row, known in enumerate(trial.verdicts)
        for place, position in enumerate(ranking.positions[row].tolist())
        if position != NO_HIT
    ]
    # An unlabelled hit may well be right, and is left out. But where the pairs labelled different
    # are too easy ever to be retrieved, unlabelled hits are the only near misses, and count wrong.
    counts = Counter(row[3] for row in retrieved)
    unlabelled = None if counts[False] >= _NEAR_MISS_SHARE * counts[True] else False
    judged = [
        (*row[:3], bool(row[3])) for row in retrieved if row[3] is not None or unlabelled is False
    ]
    if counts[True] < FEWEST_JUDGED * _REHEARSALS / 2 or len(judged) == counts[True]:
        return None
    firsts, seconds, found, same = zip(*judged, strict=True)
    # BM25's scores move with a base's size, so only a retriever's own scale carries over.
    evidence = answerer.evidence(firsts, seconds, np.array(found) * (retriever is not None))
    weights = LogisticRegression(C=10, fit_intercept=False).fit(evidence, same).coef_[0]
    answerer = replace(answerer, blend=[*np.maximum(weights[:-1], 0).tolist(), float(weights[-1])])

    outcomes, answerable = [], 0
    for trial, ranking in zip(trials, rankings, strict=True):
        positions = ranking.positions.tolist()
        candidates = [
            [(trial.stored[p], s) for p, s in zip(row, scores, strict=True) if p != NO_HIT]
            for row, scores in zip(positions, ranking.scores.tolist(), strict=True)
        ]
        answerable += len(trial.answerable().queries)
        verdicts = answerer.verdicts(trial.queries, candidates)
        for verdict, row, known in zip(verdicts, positions, trial.verdicts, strict=True):
            outcome = None if verdict.place is None else known.get(row[verdict.place], unlabelled)
            if outcome is not None:
                outcomes.append((verdict.score, outcome))
    scores, right = np.array(outcomes, float).reshape(-1, 2).T
    # The rehearsals share their questions, so together they are worth one.
    reached = threshold_for(scores, right, precision, doubt=_REHEARSALS)
    if reached is None and unlabelled is False:
        return None
    threshold = _ONLY_THE_SAME_WORDING if reached is None else max(reached, 0.5)
    given = right[scores >= threshold]
    summary = {
        "ask_precision": round(float(given.mean()), 3) if len(given) else None,
        "ask_answered_share": round(float(given.sum()) / max(answerable, 1), 3),
    }
    return replace(answerer, threshold=threshold), summary


def rerank_weight(matcher: Matcher, held: Pairs, retriever: Retriever) -> float:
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
