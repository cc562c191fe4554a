"""The fused-similarity paper's experiments, on labelled pairs or on a search set."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gongdan.cases.trial import Trial, corpus_of
from gongdan.index.bm25 import Bm25
from gongdan.learning.method_settings import WORD_MEASURES
from gongdan.learning.metrics import precision_curve
from gongdan.match.pairs import Pairs
from gongdan.messages import Message
from gongdan.methods.fused.fused_retriever import FusedRetriever
from gongdan.methods.fused.scorer import FusedScorer
from gongdan.methods.fused.word_measures import FusedSettings

log = logging.getLogger(__name__)

PAPERS_THRESHOLD = 0.8
_MOST_PAIRS_TO_FIT = 4000

_FULL = FusedSettings()
VARIANTS = {
    **{f"fused, {measure}": replace(_FULL, measure=measure) for measure in WORD_MEASURES},
    "fused, P = 0.8": replace(_FULL, word_threshold=0.8),
    "without part of speech": replace(_FULL, part_of_speech=False),
    "without order": replace(_FULL, order=False),
    "method 1 (soft-cosine)": _FULL.for_method("soft-cosine"),
    "method 2 (sif)": _FULL.for_method("sif"),
}


def on_pairs(train: Pairs, test: Pairs, seed: int) -> Iterator[dict[str, Any]]:
    """Scores at the paper's threshold and at one fitted on `train`, and the scores' histogram."""
    fitting = train.subset(np.arange(0, len(train.same), len(train.same) // _MOST_PAIRS_TO_FIT + 1))
    for name, scorer in _scorers(list(dict.fromkeys(train.firsts + train.seconds)), seed):
        fitted, scores = (
            np.fromiter(map(scorer.similarity, pairs.firsts, pairs.seconds), float)
            for pairs in (fitting, test)
        )
        thresholds, kept, precision = precision_curve(fitted, fitting.same)
        threshold = float(thresholds[np.argmax(kept * (2 * precision - 1))])  # the most accurate
        bins = np.bincount(np.searchsorted([0, 0.6, 0.8], scores), minlength=4) / len(scores)
        yield {
            "variant": name,
            **_at(scores >= PAPERS_THRESHOLD, test.same == 1),
            "fitted threshold": threshold,
            "fitted accuracy": float(np.mean((scores >= threshold) == test.same)),
            "fitted F1": _at(scores >= threshold, test.same == 1)["F1"],
            **dict(zip(("score 0", "to 0.6", "to 0.8", "to 1"), bins.tolist(), strict=True)),
        }


def on_search(trial: Trial, seed: int) -> Iterator[dict[str, Any]]:
    """MRR@10, with vectors trained on the stored cases alone."""
    for name, scorer in _scorers(trial.stored, seed):
        retriever = FusedRetriever(scorer)
        ranking = retriever.search(corpus_of(trial.stored, retriever), trial.queries, 10)
        yield {"variant": name, "MRR@10": trial.reciprocal_rank(ranking)}
    ranking = Bm25.of(trial.stored).search(trial.queries, 10)
    yield {"variant": "fast (BM25)", "MRR@10": trial.reciprocal_rank(ranking)}


def _scorers(texts: Sequence[str], seed: int) -> Iterator[tuple[str, FusedScorer]]:
    vectors = None
    for name, settings in VARIANTS.items():
        log.info(Message("studies.running", name=name))
        scorer = FusedScorer.fit(texts, settings, vectors, seed=seed)
        vectors = vectors or scorer.vectors
        yield name, scorer


def _at(said: np.ndarray, same: np.ndarray) -> dict[str, float]:
    right = int((said & same).sum())
    return {
        "precision": right / max(int(said.sum()), 1),
        "recall": right / int(same.sum()),
        "F1": 2 * right / int(said.sum() + same.sum()),
    }
