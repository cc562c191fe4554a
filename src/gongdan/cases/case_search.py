"""Searching and browsing a base. `CaseBase` adds answering questions."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from gongdan.cases.answering import RERANKED
from gongdan.cases.case_store import CaseStore
from gongdan.cases.hits import Hit, HitSource
from gongdan.cases.marks import OperatorNotes
from gongdan.cases.relevance import relevant_hits
from gongdan.cases.view import BaseView, Where, dictionary_of, store_snapshot
from gongdan.errors import InputError, NotFoundError, StorageError
from gongdan.index.ranking import NO_HIT
from gongdan.learning.registry import FAST
from gongdan.messages import Message
from gongdan.store.case import MAX_TEXT_CHARACTERS, Case
from gongdan.store.database import Database
from gongdan.store.journal import MARK, Value
from gongdan.store.schema import FORMAT_VERSION
from gongdan.store.transaction import Writer, as_case
from gongdan.tables.cells import plain
from gongdan.text.dictionary import Dictionary
from gongdan.text.identity import text_key
from gongdan.text.inputs import as_texts

log = logging.getLogger(__name__)

_HITS_A_ROUND = 50_000
_NO_NOTES = OperatorNotes()


class CaseSearch(CaseStore):
    """The cases of one database, with an index that follows every change."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._view: BaseView | None = None
        self._notes = _NO_NOTES
        self._refreshing = threading.Lock()

    def browse(
        self, offset: int = 0, limit: int = 50, *, where: Where | None = None
    ) -> tuple[int, list[Case]]:
        """How many cases pass `where`, and a page of them, the latest change first."""
        view, _ = self._current()
        positions = np.flatnonzero(view.corpus(where).allowed)[::-1]
        page = positions[offset : offset + limit].tolist()
        return len(positions), [as_case([at, *view.record(at)]) for at in page]

    @property
    def columns(self) -> list[str]:
        """The fields that `where` can filter on."""
        return self._current()[0].settings.get("columns", [])

    def column_values(
        self, column: str, containing: str = "", limit: int = 50
    ) -> list[tuple[str, int]]:
        """The values in a filter column, each with its number of cases, the commonest first.

        Args:
            column: One of `columns`.
            containing: Only values with this in them, ignoring width, case and spaces.
            limit: The most values to return.
        """
        view, _ = self._current()
        name, wanted, counts, spelling = (
            view.column(column),
            plain(containing),
            Counter[str](),
            dict[str, str](),
        )
        for part in view.parts:
            for (field, value), count in part.field_counts.items():
                if field == name and wanted in (key := plain(value)):
                    counts[spelling.setdefault(key, value)] += count
        return counts.most_common(limit)

    @property
    def dictionary(self) -> list[list[str]]:
        """The base's terms, each with its synonyms."""
        with self.database.reading() as reader:
            return dictionary_of(reader).groups

    @property
    def retriever(self) -> Any:
        """The fitted search method; None for `fast`."""
        return self._current()[0].fitted.retriever

    def set_dictionary(self, groups: Iterable[Sequence[str] | str]) -> None:
        """Replace the terms and synonyms. A group's first word stands for the rest.

        Example::

            base.set_dictionary([["变压器", "主变"], "有载分接开关"])
        """
        checked = Dictionary(groups)
        with self.database.writing() as writer:
            writer.settings["dictionary"] = checked.groups
            rows = writer.rows_after(0)
            writer.clear_codes()
            self._encode(writer, [row[0] for row in rows], [row[2] for row in rows])
            store_snapshot(writer)

    def search(
        self,
        text: str,
        k: int = 10,
        *,
        where: Where | None = None,
        method: str | None = None,
        weak: bool = False,
    ) -> list[Hit]:
        """The closest cases, best first; none if nothing is relevant.

        Args:
            text: A symptom or question, a code or part of one, a case's id, or words of a fix.
            k: The most hits to return.
            where: Values by column. Every column must match, and a list matches any of its values.
            method: "fast", in place of the fitted method.
            weak: List the least bad cases even when nothing is relevant.

        Example::

            base.search("冒黑烟", k=5, where={"品牌": "大众"})
        """
        return self.search_many([checked_query(text)], k, where=where, method=method, weak=weak)[0]

    def search_many(
        self,
        texts: Iterable[str],
        k: int = 10,
        *,
        where: Where | None = None,
        method: str | None = None,
        weak: bool = False,
    ) -> list[list[Hit]]:
        """`search` for each text; an empty text gets no hits."""
        if k < 1:
            raise InputError("cases.k_too_small", k=k)
        return [
            hits
            for queries in in_rounds(texts, k)
            for hits in self._ranked(queries, k, where, method, weak)
        ]

    def mark(self, query: str, case_id: str, right: bool | None) -> int | None:
        """Say whether a case is a right hit for a query. Returns the number to give `undo`.

        It acts at once: for this query a right case comes first and answers `ask`, and a wrong one
        comes last and never answers.

        Args:
            query: As it was searched for; punctuation, width and case do not matter.
            case_id: The hit's id.
            right: True or False, or None to take the mark away.
        """
        key = f"{text_key(query)} {case_id}"
        with self.database.writing() as writer:
            text = self._noted_case(writer, case_id).text
            value: Value = {"query": query, "case_id": case_id, "text": text, "right": right}
            entries = writer.journal.put(MARK, {key: None if right is None else value})
            return writer.journal.record("mark", entries, 1)

    def _noted_case(self, writer: Writer, case_id: str) -> Case:
        """The case that is about to get a note, which every reader must from now on look for."""
        row = writer.rows_by_id([case_id]).get(case_id)
        if row is None:
            raise NotFoundError("cases.no_case", id=case_id)
        writer.settings["has_notes"] = True
        return as_case(row)

    def _ranked(
        self, queries: list[str], k: int, where: Where | None, method: str | None, weak: bool
    ) -> list[list[Hit]]:
        view, notes = self._current()
        if method not in (None, FAST, view.method):
            raise InputError("cases.other_method", fitted=view.method, method=method)
        retriever, corpus = None if method == FAST else view.fitted.retriever, view.corpus(where)
        reranks = method != FAST and view.fitted.answerer.rerank_weight
        marks = notes.marks(queries) if notes.by_query else []
        wanted = k + RERANKED * bool(reranks) + max(map(len, marks), default=0)
        wanted, unified = max(1, min(wanted, len(corpus.allowed))), view.dictionary.unify(queries)
        if retriever:
            positions, scores = retriever.search(
                replace(corpus, relevant_only=not weak), unified, wanted
            )
        else:
            allowed = corpus.allowed if where else None
            positions, scores = (
                corpus.lexical.search(unified, wanted, allowed)
                if weak
                else relevant_hits(corpus, unified, wanted, allowed)
            )
        counts = np.count_nonzero(positions != NO_HIT, axis=1).tolist()
        sources = [HitSource(query, view, notes, retriever) for query in queries]
        rows = zip(positions.tolist(), scores.tolist(), sources, counts, strict=True)
        found = [list(map(Hit, at, ranked, repeat(source, n))) for at, ranked, source, n in rows]
        if reranks:
            found = _reranked(view, queries, found)
        for row, own in enumerate(marks):
            if own:
                found[row] = _as_marked(
                    found[row], view.marked_positions(own, corpus), sources[row]
                )
        return found if wanted <= k and not marks else [hits[:k] for hits in found]

    def _current(self) -> tuple[BaseView, OperatorNotes]:
        view = self._view
        if view and not view.has_notes and self.database.is_at(view.state):
            return view, _NO_NOTES
        with self.database.reading() as reader:
            if view and view.state == reader.state:
                self._notes = notes = self._notes.current(reader) if view.has_notes else _NO_NOTES
                return view, notes
        with self._refreshing:
            with self.database.reading() as reader:
                view = self._view
                if stale := not view or view.state != reader.state:
                    self._fitted = fitted = self._fitted.current(reader)
                    view = self._view = BaseView.at(reader, view, fitted)
                assert view
                self._notes = notes = self._notes.current(reader) if view.has_notes else _NO_NOTES
            # Any write migrates an earlier format, which a mere search must not.
            if stale and view.snapshot_lost and view.state.format_version == FORMAT_VERSION:
                log.info(Message("cases.index_rebuilt"))
                # A read-only base can still be searched.
                with suppress(StorageError), self.database.writing() as writer:
                    store_snapshot(writer)
            return view, notes


def _as_marked(hits: list[Hit], marks: dict[int, bool], source: HitSource) -> list[Hit]:
    """Those marked right for this very query come first, found or not, and the wrong ones last."""
    present = {hit.position for hit in hits}
    added = [Hit(at, 0.0, source) for at, right in marks.items() if right and at not in present]
    return sorted(
        hits + added, key=lambda hit: {True: 0, None: 1, False: 2}[marks.get(hit.position)]
    )


def _reranked(view: BaseView, queries: list[str], found: list[list[Hit]]) -> list[list[Hit]]:
    """Raise each of the best few hits by the matcher's belief in it."""
    answerer, unify = view.fitted.answerer, view.dictionary.unify
    best = [
        (query, hit) for query, hits in zip(queries, found, strict=True) for hit in hits[:RERANKED]
    ]
    if answerer.matcher:
        sides = unify([query for query, _ in best]), unify([hit.text for _, hit in best])
        probabilities = answerer.matcher.probabilities(*sides).tolist()
        for (_, hit), probability in zip(best, probabilities, strict=True):
            hit.score += answerer.rerank_weight * probability
    return [sorted(hits, key=lambda hit: -hit.score) for hits in found]


def in_rounds(texts: Iterable[str], k: int) -> Iterator[list[str]]:
    """At least one round, so that even no queries find out a mistyped path."""
    queries = [text[:MAX_TEXT_CHARACTERS] for text in as_texts(texts)]
    step = max(1, _HITS_A_ROUND // k)
    return (queries[start : start + step] for start in range(0, max(len(queries), 1), step))


def checked_query(text: str) -> str:
    """The text, unless it is blank."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("cases.empty_query")
    return text
