"""Fitting a base again: what an earlier fit lends to the next, and storing the new one."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gongdan.bundle import Bundle
from gongdan.cases.answering import DEFAULT_PRECISION, MATCHER_THRESHOLD, Answerer
from gongdan.cases.fit_base import FitRequest, FitResult, checked_pairs, fit_base, fitting_pairs
from gongdan.cases.view import ANSWER_MODEL, SEARCH_MODEL, Fitted, dictionary_of
from gongdan.errors import InputError, StorageError
from gongdan.learning.method_settings import FOR_RETRIEVERS
from gongdan.learning.metrics import check_precision
from gongdan.learning.registry import ACCURATE, FAST
from gongdan.learning.training_options import Options
from gongdan.match.matcher import Matcher
from gongdan.store.database import Database
from gongdan.store.journal import MARK
from gongdan.store.transaction import Reader
from gongdan.text.identity import pair_fingerprints

_RECIPE = "recipe"  # what the fit was given: its options, its pairs and a digest of its marks


def refit(
    database: Database,
    method: str | None,
    pairs: Iterable[Sequence[Any]] | None,
    matcher: Matcher | None,
    options: Mapping[str, Any],
    fresh: bool,
) -> dict[str, Any]:
    """Fit and store. Whatever is None, `options` included, is as in the last fit unless `fresh`."""
    with database.reading() as reader:
        rows, dictionary = reader.rows_after(0), dictionary_of(reader)
        earlier_method, marks = reader.settings.get("method", FAST), reader.journal.notes(MARK)
        earlier, recipe = (Fitted(), {}) if fresh else _earlier_fit(reader)
    if not rows:
        raise InputError("cases.nothing_to_fit")
    method, texts = method or earlier_method, dictionary.unify([row[2] for row in rows])
    given = {name: value for name, value in options.items() if value is not None}
    kept = recipe.get("options", {}) | given
    check_precision(precision := kept.setdefault("precision", DEFAULT_PRECISION))
    known = FOR_RETRIEVERS.get(method, {})
    settings = {name: kept[name] for name in known if name in kept}
    training = Options(kept.get("seed", 0), kept.get("encoder"), kept.get("time_budget"), settings)

    listed = recipe.get("pairs") if pairs is None else checked_pairs(pairs)
    labelled = fitting_pairs(listed, marks, dictionary, training.seed)
    digest = (
        int(pair_fingerprints(labelled.firsts, labelled.seconds) @ (labelled.same + 1))
        if labelled
        else 0
    )
    # A format 1 or 2 fit did not keep its pairs, so nothing but new ones can stand in for them.
    irreplaceable = earlier.answerer.matcher and "pairs" not in recipe and pairs is None
    unchanged = matcher is None and (irreplaceable or digest == recipe.get("digest", 0))
    same_search = method == earlier_method and not given.keys() & {"encoder", "seed", "time_budget"}
    # An encoder does not depend on the cases, and may have been tuned. Word vectors do.
    retriever = earlier.retriever if method == ACCURATE and same_search else None
    own_matcher = bool(matcher) or bool(recipe.get("own_matcher") and pairs is None)
    matcher = matcher or (earlier.answerer.matcher if own_matcher else None)

    request = FitRequest(
        method, labelled, matcher, precision, training.for_method(method, FOR_RETRIEVERS)
    )
    if unchanged and earlier.answerer.matcher and (same_search or irreplaceable):
        fit = fit_base(
            texts, dictionary, replace(request, pairs=None, matcher=None, retriever=retriever)
        )
        fit = replace(fit, answerer=_carried_over(earlier.answerer, precision, same_search))
        if irreplaceable and "precision" in given and earlier.answerer.blend:
            raise InputError("cases.pairs_not_kept")
    else:
        # With pairs, the encoder is tuned anew, or it would have seen those that are held out.
        fit = fit_base(
            texts, dictionary, replace(request, retriever=None if labelled else retriever)
        )
    recipe = {"options": kept, "own_matcher": own_matcher, "digest": digest}
    _store(
        database,
        method,
        fit,
        texts,
        recipe | ({} if unchanged and irreplaceable else {"pairs": listed}),
    )
    summary = {"method": method, "cases": len(rows), "marks": len(marks), **fit.summary}
    return summary | {"rerank_weight": fit.answerer.rerank_weight}


def _carried_over(answerer: Answerer, precision: float, same_search: bool) -> Answerer:
    if same_search or not answerer.blend:
        return replace(answerer, precision=precision)
    # The blend weighs the scores of a search method that is gone.
    return Answerer(answerer.matcher, precision, threshold=MATCHER_THRESHOLD)


def _earlier_fit(reader: Reader) -> tuple[Fitted, dict[str, Any]]:
    bundle = Bundle(ANSWER_MODEL, reader.folder(ANSWER_MODEL) or {})
    recipe = bundle.json(_RECIPE) if f"{_RECIPE}.json" in bundle.files else {}
    try:
        return Fitted().current(reader), recipe
    except StorageError:  # fitting again is how a damaged fit is repaired
        return Fitted(), recipe | {"own_matcher": False}


def _store(
    database: Database, method: str, fit: FitResult, texts: list[str], recipe: dict[str, Any]
) -> None:
    searching, answering, codes = Bundle(SEARCH_MODEL), Bundle(ANSWER_MODEL), {}
    fit.answerer.save(answering)
    answering.put_json(_RECIPE, recipe)
    if fit.retriever:
        fit.retriever.save(searching)
        # The slow part is done before other writers are made to wait.
        codes = dict(zip(texts, fit.retriever.encode(texts), strict=True))
    with database.writing() as writer:
        writer.clear_codes()
        if fit.retriever:
            rows = writer.rows_after(0)
            current = dictionary_of(writer).unify([row[2] for row in rows])
            late = [text for text in current if text not in codes]
            codes.update(zip(late, fit.retriever.encode(late), strict=True))
            writer.put_codes([row[0] for row in rows], map(codes.__getitem__, current))
        for model in (searching, answering):
            writer.put_folder(model.kind, model.files)
        writer.settings.update(method=method, fit_id=uuid.uuid4().hex)
