"""Choosing the encoder's weight beside BM25."""

import re
from typing import TYPE_CHECKING

import numpy as np

from gongdan.cases.fit_answers import FEWEST_JUDGED
from gongdan.cases.retriever import Material
from gongdan.cases.trial import Trial, corpus_of

if TYPE_CHECKING:
    from gongdan.cases.accurate.hybrid import HybridRetriever

_WEIGHTS = np.linspace(0.05, 0.95, 19)
# By the cases' mean length: the encoder lifts short questions and blurs reports.
_WEIGHT_BY_LENGTH = ((20, 40, 100), (0.68, 0.3, 0.2))
_REPORT_LENGTH = 40
_CASES_TO_CUT = 500
_CLEAR_GAIN = 0.005
_CLAUSE = re.compile(r"[^。！？；，,;!?\n]{6,}")


def encoder_weight(retriever: "HybridRetriever", material: Material, seed: int) -> float:
    """From held-out pairs if they are like the cases, else from the cases themselves."""
    texts, held = material.texts, material.held
    length = _mean_length(texts)
    weight = float(np.interp(length, *_WEIGHT_BY_LENGTH))
    trial = Trial.of(held).answerable() if held else None
    # Pairs of short questions say nothing about how to search long reports.
    if trial and len(trial.queries) >= FEWEST_JUDGED and length < 3 * _mean_length(trial.stored):
        weight = float(_WEIGHTS[_ranks(retriever, trial).argmax()])
    elif length >= _REPORT_LENGTH:
        trial = _clauses(texts, seed)
        if len(trial.queries) >= FEWEST_JUDGED:
            # The encoder keeps only as much weight as it clearly earns here.
            ranks = _ranks(retriever, trial)
            weight = min(weight, float(_WEIGHTS[np.argmax(ranks >= ranks.max() - _CLEAR_GAIN)]))
    return weight


def _ranks(retriever: "HybridRetriever", trial: Trial) -> np.ndarray:
    """MRR@10 at each weight, smoothed over its neighbours."""
    found = retriever.candidates(corpus_of(trial.stored, retriever), trial.queries, 10)
    ranks = [trial.reciprocal_rank(found.ranked(weight, 10)) for weight in _WEIGHTS]
    return np.convolve(np.pad(ranks, 1, "edge"), [0.25, 0.5, 0.25], "valid")


def _clauses(texts: list[str], seed: int) -> Trial:
    """One clause of a case as a query for the rest of it."""
    rng, stored, queries = np.random.default_rng(seed), [], []
    for text in texts[:: len(texts) // _CASES_TO_CUT + 1]:
        if len(clauses := _CLAUSE.findall(text)) > 1:
            queries.append(clauses[rng.integers(len(clauses))])
            stored.append(text.replace(queries[-1], ""))
    return Trial(stored, queries, [{row: True} for row in range(len(queries))])


def _mean_length(texts: list[str]) -> float:
    return sum(map(len, texts)) / len(texts)
