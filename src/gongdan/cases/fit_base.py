"""Fitting a base: its search method, and how `ask` decides."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gongdan.cases.answering import MATCHER_THRESHOLD, Answerer
from gongdan.cases.fit_answers import FEWEST_JUDGED, calibrate, rerank_weight
from gongdan.cases.retriever import Material, Retriever
from gongdan.learning.held_out import Split
from gongdan.learning.registry import ACCURATE, FAST, PAIR_NETWORKS, retriever_class
from gongdan.learning.training_options import Options
from gongdan.match.matcher import Matcher
from gongdan.match.pairs import Pairs, as_answers, as_sides, labelled_pairs, with_splits
from gongdan.messages import Message
from gongdan.store.case import storable
from gongdan.store.journal import Note
from gongdan.text.dictionary import Dictionary
from gongdan.text.identity import pair_fingerprints
from gongdan.text.inputs import as_rows

log = logging.getLogger(__name__)

_MOST_HELD_OUT = 3000
_MOST_CROSS_VALIDATED = 20_000
_FEWEST_MARKS = 10
_UNFITTED_RERANK_WEIGHT = 0.05


@dataclass(frozen=True)
class FitRequest:
    """What a base is to be fitted with. `retriever` is one to keep in place of fitting anew."""

    method: str
    pairs: Pairs | None
    matcher: Matcher | None
    precision: float
    options: Options
    retriever: Retriever | None = None


@dataclass(frozen=True)
class FitResult:
    """What a fit made, and what it chose."""

    retriever: Retriever | None
    answerer: Answerer
    summary: dict[str, Any] = field(default_factory=dict)


def checked_pairs(given: Iterable[Sequence[Any]]) -> list[list[Any]]:
    """Rows of (text1, text2, same) as a base stores them."""
    rows = as_rows(given)
    sides, answers = as_sides([row[:-1] for row in rows]), as_answers([row[-1] for row in rows])
    columns = [[*map(storable, side)] for side in sides]
    return [[*row] for row in zip(*columns, answers.tolist(), strict=True) if row[2] >= 0]


def fitting_pairs(
    given: list[list[Any]] | None, marks: Sequence[Note], dictionary: Dictionary, seed: int
) -> Pairs | None:
    """The given pairs and the marked hits. Marks alone count once there are some of each kind."""
    marked = [[note.value[name] for name in ("query", "text", "right")] for note in marks]
    right = sum(row[2] for row in marked)
    if given is None and min(right, len(marked) - right) < _FEWEST_MARKS:
        return None
    listed = (given or []) + marked
    firsts, seconds = map(dictionary.unify, as_sides([row[:-1] for row in listed]))
    return labelled_pairs(firsts, seconds, as_answers([row[-1] for row in listed]), seed)


def fit_base(texts: list[str], dictionary: Dictionary, request: FitRequest) -> FitResult:
    """Fit the search method to the texts, and `ask` to any pairs."""
    searching = retriever_class(request.method)
    pairs, matcher = request.pairs, request.matcher
    split = _split(pairs, matcher) if pairs else None
    train, held = (pairs.subset(rows) for rows in split) if pairs and split else (None, None)
    material = Material(texts, dictionary, train, held)
    retriever, summary = request.retriever, dict[str, Any]()
    if searching and not retriever:
        retriever, summary = searching.fit(material, request.options)
    reranks = request.method == ACCURATE

    answerer, seed = Answerer(precision=request.precision), request.options.seed
    if matcher:
        weight = _UNFITTED_RERANK_WEIGHT * reranks
        answerer = Answerer(matcher, request.precision, None, weight, MATCHER_THRESHOLD)
    if pairs and train and held and (rehearsed := _unbiased(matcher, train, held, request.options)):
        folds = [(rehearsed, held)]
        # One fold leaves the threshold to chance, and a linear matcher is cheap to train again.
        if not (matcher or retriever) and len(pairs.same) <= _MOST_CROSS_VALIDATED:
            more = ([pairs.subset(rows) for rows in split] for split in pairs.splits[1:])
            trained = ((_unbiased(None, a, b, request.options), b) for a, b in more)
            folds += [(model, checked) for model, checked in trained if model]
        calibration = calibrate(folds, retriever, seed)
        if calibration and calibration.points:
            weight = rerank_weight(rehearsed, held, retriever) if retriever and reranks else 0.0
            matcher = matcher or Matcher(seed=seed).fit_pairs(pairs)
            answerer = Answerer(matcher, request.precision, calibration, weight)
            summary |= {"held_out_pairs": sum(len(checked.same) for _, checked in folds)}
    if pairs and not answerer.calibration:
        log.warning(Message("cases.too_few_pairs"))
    return FitResult(retriever, answerer, summary)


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
