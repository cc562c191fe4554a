"""`CaseBase`: cases that many people add to and search at once."""

import logging
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from gongdan.bundle import Bundle
from gongdan.cases.answering import RERANKED, Answerer
from gongdan.cases.case_store import CaseStore
from gongdan.cases.fit_base import Fit, Request, fit_base, fitting_pairs
from gongdan.cases.marks import Marks
from gongdan.cases.replies import Reply, answer, as_marked, rerank
from gongdan.cases.results import Asked, Hit
from gongdan.cases.view import (
    ANSWER_MODEL,
    SEARCH_MODEL,
    View,
    Where,
    dictionary_of,
    store_snapshot,
)
from gongdan.errors import InputError, NotFoundError, StorageError
from gongdan.files import PathLike
from gongdan.index.ranking import NO_HIT
from gongdan.learning.method_settings import FOR_RETRIEVERS
from gongdan.learning.options import Options
from gongdan.learning.registry import FAST
from gongdan.match.matcher import as_matcher
from gongdan.store.case import MAX_TEXT_CHARACTERS, Case
from gongdan.store.database import Database
from gongdan.store.journal import MARK, Value
from gongdan.store.transaction import as_case
from gongdan.text.dictionary import Dictionary
from gongdan.text.identity import text_key
from gongdan.text.inputs import as_texts

log = logging.getLogger(__name__)

_HITS_A_ROUND = 50_000


class CaseBase(CaseStore):
    """Safe to share between threads. Every search sees every change committed before it."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._view: View | None = None
        self._refreshing = threading.Lock()

    def browse(
        self, offset: int = 0, limit: int = 50, *, where: Where | None = None
    ) -> tuple[int, list[Case]]:
        """How many cases pass `where`, and a page of them, the latest change first."""
        view = self._current()
        positions = np.flatnonzero(view.corpus(where).allowed)[::-1]
        page = positions[offset : offset + limit].tolist()
        return len(positions), [as_case([at, *view.record(at)]) for at in page]

    @property
    def columns(self) -> list[str]:
        """The fields that `where` can filter on."""
        return self._current().settings.get("columns", [])

    @property
    def answerer(self) -> Answerer:
        return self._current().fitted.answerer

    @property
    def dictionary(self) -> list[list[str]]:
        with self.database.reading() as reader:
            return dictionary_of(reader).groups

    @property
    def retriever(self) -> Any:
        """The fitted search method; None for `fast`."""
        return self._current().fitted.retriever

    def set_dictionary(self, groups: Iterable[Sequence[str] | str]) -> None:
        """Replace the terms and synonyms. A group's first word stands for the rest."""
        checked = Dictionary(groups)
        with self.database.writing() as writer:
            writer.settings["dictionary"] = checked.groups
            rows = writer.rows_after(0)
            writer.clear_codes()
            self._encode(writer, [row[0] for row in rows], [row[2] for row in rows])
            store_snapshot(writer)

    def fit(
        self,
        method: str | None = None,
        *,
        pairs: Iterable[Sequence[Any]] | None = None,
        matcher: Any = None,
        precision: float = 0.95,
        encoder: str | Path | None = None,
        time_budget: float | None = None,
        vectors: PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> dict[str, Any]:
        """Fit the search method and `ask`, replacing any earlier fit. Returns what was chosen.

        `method` defaults to the base's present one.
        `pairs` are (text1, text2, same), and marked hits join them.
        `matcher` is a fitted Matcher or its folder.
        """
        with self.database.reading() as reader:
            rows, dictionary = reader.rows_after(0), dictionary_of(reader)
            method = method or str(reader.settings.get("method", FAST))
            marks = reader.journal.notes(MARK)
        if not rows:
            raise InputError("The base has no cases to fit to. Add some first.")
        texts = dictionary.unify([row[2] for row in rows])
        labelled = fitting_pairs(pairs, marks, dictionary, seed)
        known, given = FOR_RETRIEVERS.get(method, {}), {**(settings or {}), "vectors": vectors}
        chosen = {name: given[name] for name in known if given.get(name) is not None}
        options = Options(seed, encoder, time_budget, chosen).for_method(method, FOR_RETRIEVERS)
        request = Request(method, labelled, as_matcher(matcher), precision, options)
        fit = fit_base(texts, dictionary, request)
        self._install(method, fit, texts, Marks.of(marks))
        return {"method": method, "cases": len(rows), "marks": len(marks), **fit.summary}

    def search(
        self, text: str, k: int = 10, *, where: Where | None = None, method: str | None = None
    ) -> list[Hit]:
        """The closest cases, best first. `where` filters on fields before the top k is cut."""
        return self.search_many([checked_query(text)], k, where=where, method=method)[0]

    def search_many(
        self,
        texts: Iterable[str],
        k: int = 10,
        *,
        where: Where | None = None,
        method: str | None = None,
    ) -> list[list[Hit]]:
        """`search` for each text; an empty text gets no hits."""
        if k < 1:
            raise InputError(f"k must be 1 or more, not {k}.")
        return [
            hits
            for queries in _rounds(texts, k)
            for hits in self._ranked(queries, k, where, method)
        ]

    def ask(self, text: str, *, where: Where | None = None) -> Reply:
        """The stored answer if this question was asked before, else the nearest cases."""
        return self.ask_many([checked_query(text)], where=where)[0]

    def ask_many(self, texts: Iterable[str], *, where: Where | None = None) -> list[Reply]:
        replies = []
        for queries in _rounds(texts, RERANKED):
            view = self._current()
            replies += answer(view, queries, self._search(view, queries, RERANKED, where, None))
        return replies

    def mark(self, query: str, case_id: str, right: bool) -> int | None:
        """Say whether a case was a right hit for a query. Returns the number to give `undo`."""
        key = f"{text_key(query)} {case_id}"
        with self.database.writing() as writer:
            row = writer.rows_by_id([case_id]).get(case_id)
            if row is None:
                raise NotFoundError(f"No case has the id {case_id}.")
            value: Value = {"query": query, "case_id": case_id, "text": row.text, "right": right}
            return writer.journal.record("mark", writer.journal.put(MARK, {key: value}), 1)

    def _ranked(
        self, queries: list[str], k: int, where: Where | None, method: str | None
    ) -> list[list[Hit]]:
        view = self._current()
        if method not in (None, FAST, view.method):
            raise InputError(
                f"The base is fitted for {view.method}, not {method}. "
                f"Run `gongdan cases fit --method {method}` first."
            )
        reranks = method != FAST and view.fitted.answerer.rerank_weight
        if not (reranks or view.fitted.marks.by_query):
            return self._search(view, queries, k, where, method)
        found = self._search(view, queries, k + RERANKED, where, method)
        found = rerank(view, queries, found) if reranks else found
        return [as_marked(view, *pair)[:k] for pair in zip(queries, found, strict=True)]

    def _search(
        self, view: View, queries: list[str], k: int, where: Where | None, method: str | None
    ) -> list[list[Hit]]:
        retriever = None if method == FAST else view.fitted.retriever
        corpus, unified = view.corpus(where), view.dictionary.unify(queries)
        k = max(1, min(k, len(corpus.allowed)))
        if retriever:
            positions, scores = retriever.search(corpus, unified, k)
        else:
            positions, scores = corpus.lexical.search(unified, k, corpus.allowed if where else None)
        counts = np.count_nonzero(positions != NO_HIT, axis=1).tolist()
        return [
            list(map(Hit, found, ranked, repeat(Asked(query, view, retriever), count)))
            for query, found, ranked, count in zip(
                queries, positions.tolist(), scores.tolist(), counts, strict=True
            )
        ]

    def _current(self) -> View:
        view = self._view
        with self.database.reading() as reader:
            if view and view.state == reader.state:
                return view
        with self._refreshing:
            with self.database.reading() as reader:
                if self._view and self._view.state == reader.state:
                    return self._view
                self._fitted = fitted = self._fitted.current(reader)
                view = self._view = View.at(reader, self._view, fitted)
            if view.snapshot_lost:
                log.info("The stored index was missing or damaged, and has been rebuilt")
                # A read-only base can still be searched.
                with suppress(StorageError), self.database.writing() as writer:
                    store_snapshot(writer)
            return view

    def _install(self, method: str, fit: Fit, texts: list[str], marks: Marks) -> None:
        bundle, answering, codes = Bundle(SEARCH_MODEL), Bundle(ANSWER_MODEL), {}
        fit.answerer.save(answering)
        answering.put_json("marks", marks.by_query)
        if fit.retriever:
            fit.retriever.save(bundle)
            # The slow part is done before other writers are made to wait.
            codes = dict(zip(texts, fit.retriever.encode(texts), strict=True))
        with self.database.writing() as writer:
            writer.clear_codes()
            if fit.retriever:
                rows = writer.rows_after(0)
                current = dictionary_of(writer).unify([row[2] for row in rows])
                late = [text for text in current if text not in codes]
                codes.update(zip(late, fit.retriever.encode(late), strict=True))
                writer.put_codes([row[0] for row in rows], map(codes.__getitem__, current))
            for model in (bundle, answering):
                writer.put_folder(model.kind, model.files)
            writer.settings.update(method=method, fit_id=uuid.uuid4().hex)


def _rounds(texts: Iterable[str], k: int) -> Iterator[list[str]]:
    """At least one round, so that even no queries find out a mistyped path."""
    queries = [text[:MAX_TEXT_CHARACTERS] for text in as_texts(texts)]
    step = max(1, _HITS_A_ROUND // k)
    return (queries[start : start + step] for start in range(0, max(len(queries), 1), step))


def checked_query(text: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("The query is empty. Type what to look for, such as 发动机冒黑烟.")
    return text
