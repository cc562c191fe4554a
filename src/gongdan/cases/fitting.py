"""Fitting a base: its search method, and how `ask` decides."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gongdan.cases.answering import MATCHER_THRESHOLD, Answerer
from gongdan.cases.fit_answers import FEWEST_JUDGED, fit_threshold, rerank_weight
from gongdan.match import training
from gongdan.match.judge import Judge, fingerprints
from gongdan.match.pairs import as_answers, as_sides, labelled_pairs, with_splits
from gongdan.methods.fused.settings import FusedSettings
from gongdan.methods.names import ACCURATE, FAST, FUSED_METHODS, PAIR_NETWORKS, retriever_class
from gongdan.methods.protocols import Options, Pairs, Retriever, Split
from gongdan.metrics import check_precision
from gongdan.store.journal import Note
from gongdan.text.dictionary import Dictionary
from gongdan.text.inputs import as_rows

log = logging.getLogger(__name__)

_MOST_HELD_OUT = 3000
_FEWEST_MARKS = 10
_UNFITTED_RERANK_WEIGHT = 0.05


@dataclass(frozen=True)
class Request:
    method: str
    pairs: Pairs | None
    judge: Judge | None
    precision: float
    vectors: Path | None
    fused: FusedSettings
    options: Options


@dataclass(frozen=True)
class Fit:
    retriever: Retriever | None
    answerer: Answerer
    summary: dict[str, Any] = field(default_factory=dict)


def fitting_pairs(
    given: Iterable[Sequence[Any]] | None, marks: Sequence[Note], dictionary: Dictionary, seed: int
) -> Pairs | None:
    """The given pairs and the marked hits. Marks alone count once there are some of each kind."""
    marked = [[note.value[name] for name in ("query", "text", "right")] for note in marks]
    right = sum(row[2] for row in marked)
    if given is None and min(right, len(marked) - right) < _FEWEST_MARKS:
        return None
    listed = ([] if given is None else as_rows(given)) + marked
    firsts, seconds = map(dictionary.unify, as_sides([row[:-1] for row in listed]))
    return labelled_pairs(firsts, seconds, as_answers([row[-1] for row in listed]), seed)


def fit_base(texts: list[str], dictionary: Dictionary, request: Request) -> Fit:
    retriever_class(request.method)
    check_precision(request.precision)
    pairs, judge = request.pairs, request.judge
    split = _split(pairs, judge) if pairs else None
    train, held = (pairs.subset(rows) for rows in split) if pairs and split else (None, None)
    retriever, summary = _retriever(texts, dictionary, train, held, request)
    reranks = request.method == ACCURATE

    answerer = Answerer()
    if judge:
        answerer = Answerer(
            judge, MATCHER_THRESHOLD, rerank_weight=_UNFITTED_RERANK_WEIGHT * reranks
        )
    if pairs and train and held and (rehearsed := _unbiased(judge, train, held, request.options)):
        trying = Answerer(rehearsed)
        if fitted := fit_threshold(
            trying, held, retriever, request.precision, request.options.seed
        ):
            weight = rerank_weight(rehearsed, held, retriever) if retriever and reranks else 0.0
            judge = judge or training.train(pairs, FAST, request.options)
            answerer = replace(fitted[0], judge=judge, rerank_weight=weight)
            summary |= {"held_out_pairs": len(held.same), **fitted[1]}
    if pairs and not answerer.blend:
        log.warning(
            "These pairs are not enough to fit the threshold of `ask`, so it keeps its cautious "
            "default. Give several hundred that the matcher has not trained on, with near misses "
            "among them, such as `dedupe --candidates` writes."
        )
    summary |= {
        "ask_threshold": round(answerer.threshold, 4),
        "rerank_weight": answerer.rerank_weight,
    }
    return Fit(retriever, answerer, summary)


def _split(pairs: Pairs, judge: Judge | None) -> Split | None:
    """Pairs that a given matcher never saw are the ones to hold out, if there are enough."""
    if judge:
        unseen = np.flatnonzero(
            ~np.isin(fingerprints(pairs.firsts, pairs.seconds), judge.trained_on)
        )
        if 2 * FEWEST_JUDGED <= len(unseen) <= len(pairs.same) / 2:
            return pairs.holding_out(unseen[:_MOST_HELD_OUT])
    return pairs.holding_out(pairs.splits[0].test[:_MOST_HELD_OUT]) if pairs.splits else None


def _unbiased(judge: Judge | None, train: Pairs, held: Pairs, options: Options) -> Judge | None:
    """A matcher like the one that will serve, which has not seen the held-out pairs."""
    if judge and np.isin(fingerprints(held.firsts, held.seconds), judge.trained_on).mean() < 0.02:
        return judge
    method = judge.settings.method if judge else FAST
    if method in (ACCURATE, *PAIR_NETWORKS) or len(set(train.same)) < 2:
        return None
    return training.train(with_splits(train, options.seed), method, options)


def _retriever(
    texts: list[str],
    dictionary: Dictionary,
    train: Pairs | None,
    held: Pairs | None,
    request: Request,
) -> tuple[Retriever | None, dict[str, Any]]:
    if request.method == ACCURATE:
        from gongdan.cases.fit_hybrid import fit_hybrid

        return fit_hybrid(texts, train, held, request.options)
    if request.method not in FUSED_METHODS:
        return None, {}
    from gongdan.methods.fused.retriever import FusedRetriever
    from gongdan.methods.fused.scorer import FusedScorer

    settings = request.fused.for_method(request.method)
    scorer = FusedScorer.fit(texts, settings, request.vectors, dictionary, request.options.seed)
    return FusedRetriever(scorer), {"word_vectors": len(scorer.vectors.words)}
