"""Fitting a base: its search method, and how `ask` decides."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gongdan.cases.answering import MATCHER_THRESHOLD, Answerer
from gongdan.cases.fit_answers import FEWEST_JUDGED, fit_threshold, rerank_weight
from gongdan.cases.retriever import Material, Retriever
from gongdan.learning.held_out import Split
from gongdan.learning.metrics import check_precision
from gongdan.learning.options import Options
from gongdan.learning.registry import ACCURATE, FAST, PAIR_NETWORKS, retriever_class
from gongdan.match.matcher import Matcher
from gongdan.match.pairs import Pairs, as_answers, as_sides, labelled_pairs, with_splits
from gongdan.store.journal import Note
from gongdan.text.dictionary import Dictionary
from gongdan.text.identity import pair_fingerprints
from gongdan.text.inputs import as_rows

log = logging.getLogger(__name__)

_MOST_HELD_OUT = 3000
_FEWEST_MARKS = 10
_UNFITTED_RERANK_WEIGHT = 0.05


@dataclass(frozen=True)
class Request:
    method: str
    pairs: Pairs | None
    matcher: Matcher | None
    precision: float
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
    searching = retriever_class(request.method)
    check_precision(request.precision)
    pairs, matcher = request.pairs, request.matcher
    split = _split(pairs, matcher) if pairs else None
    train, held = (pairs.subset(rows) for rows in split) if pairs and split else (None, None)
    material = Material(texts, dictionary, train, held)
    retriever, summary = searching.fit(material, request.options) if searching else (None, {})
    reranks = request.method == ACCURATE

    answerer = Answerer()
    if matcher:
        answerer = Answerer(
            matcher, MATCHER_THRESHOLD, rerank_weight=_UNFITTED_RERANK_WEIGHT * reranks
        )
    if pairs and train and held and (rehearsed := _unbiased(matcher, train, held, request.options)):
        trying = Answerer(rehearsed)
        if fitted := fit_threshold(
            trying, held, retriever, request.precision, request.options.seed
        ):
            weight = rerank_weight(rehearsed, held, retriever) if retriever and reranks else 0.0
            matcher = matcher or Matcher(seed=request.options.seed).fit_pairs(pairs)
            answerer = replace(fitted[0], matcher=matcher, rerank_weight=weight)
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


def _split(pairs: Pairs, matcher: Matcher | None) -> Split | None:
    """Pairs that a given matcher never saw are the ones to hold out, if there are enough."""
    if matcher:
        unseen = np.flatnonzero(
            ~np.isin(pair_fingerprints(pairs.firsts, pairs.seconds), matcher.trained_on_)
        )
        if 2 * FEWEST_JUDGED <= len(unseen) <= len(pairs.same) / 2:
            return pairs.holding_out(unseen[:_MOST_HELD_OUT])
    return pairs.holding_out(pairs.splits[0].test[:_MOST_HELD_OUT]) if pairs.splits else None


def _unbiased(
    matcher: Matcher | None, train: Pairs, held: Pairs, options: Options
) -> Matcher | None:
    """A matcher like the one that will serve, which has not seen the held-out pairs."""
    if (
        matcher
        and np.isin(pair_fingerprints(held.firsts, held.seconds), matcher.trained_on_).mean() < 0.02
    ):
        return matcher
    method = matcher.method if matcher else FAST
    if method in (ACCURATE, *PAIR_NETWORKS) or len(set(train.same)) < 2:
        return None
    return Matcher(method, seed=options.seed).fit_pairs(with_splits(train, options.seed))
