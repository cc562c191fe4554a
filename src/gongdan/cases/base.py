"""`CaseBase`: cases that many people add to and search at once."""

import logging
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.cases import editing
from gongdan.cases.answering import RERANKED, Answerer
from gongdan.cases.editing import Cases
from gongdan.cases.feedback import MARK, QUESTION, Feedback, keys_of
from gongdan.cases.fitting import Fit, Request, fit_base, fitting_pairs
from gongdan.cases.marks import Marks
from gongdan.cases.replies import Reply, answer, as_marked, rerank
from gongdan.cases.results import Asked, Changes, Hit
from gongdan.cases.view import (
    ANSWER_MODEL,
    SEARCH_MODEL,
    Fitted,
    View,
    Where,
    dictionary_of,
    store_snapshot,
)
from gongdan.errors import InputError, NotFoundError, StorageError
from gongdan.files import PathLike
from gongdan.match.judge import as_judge
from gongdan.methods.fused.settings import FusedSettings
from gongdan.methods.names import FAST
from gongdan.methods.protocols import Options
from gongdan.methods.ranking import NO_HIT
from gongdan.store.case import MAX_TEXT_CHARACTERS, Case, storable
from gongdan.store.database import Database
from gongdan.store.transaction import Writer, as_case
from gongdan.text.dictionary import Dictionary
from gongdan.text.inputs import as_texts

log = logging.getLogger(__name__)

_HITS_A_ROUND = 50_000


class CaseBase:
    """Safe to share between threads. Every search sees every change committed before it."""

    def __init__(self, database: Database) -> None:
        self._database, self.feedback = database, Feedback(database)
        self._view: View | None = None
        self._fitted = Fitted()
        self._refreshing = threading.Lock()

    @classmethod
    def open(cls, base: PathLike) -> Self:
        """A path or a PostgreSQL URL. A new base is created by the first `add` or correction."""
        return cls(Database(base))

    def __reduce__(self) -> tuple[type, tuple[Database]]:
        return type(self), (self._database,)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self._database.reading() as reader:
            return reader.count()

    def __iter__(self) -> Iterator[Case]:
        with self._database.reading() as reader:
            return map(as_case, reader.rows_after(0))

    def get(self, case_id: str) -> Case | None:
        with self._database.reading() as reader:
            row = reader.rows_by_id([case_id]).get(case_id)
        return as_case(row) if row else None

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

    def add(self, cases: Cases) -> Changes:
        """Add or update cases: all of them, or on any error none."""
        wanted, given, skipped = editing.checked_cases(cases)
        with self._database.writing(create=True) as writer:
            entries = editing.put_cases(writer, wanted, self._encode)
            changed, updated = len(entries), sum(entry.value is not None for entry in entries)
            if writer.journal.count(QUESTION):
                answered = keys_of([case.text for case in wanted.values() if case and case.answer])
                entries += writer.journal.put(QUESTION, dict.fromkeys(answered))
            action = "update" if updated == changed else "add"
            change = writer.journal.record(action, entries, changed)
        return Changes(changed - updated, updated, given - skipped - changed, skipped, change)

    def remove(self, ids: Iterable[str] | str) -> int:
        """Remove cases: all of them, or none if an id is unknown. Returns how many."""
        return self.withdraw(ids)[0]

    def withdraw(self, ids: Iterable[str] | str) -> tuple[int, int | None]:
        """`remove`, which also returns the number to give `undo`."""
        listed = [ids] if isinstance(ids, str | int) else ids
        wanted = list(dict.fromkeys(map(storable, listed)))
        with self._database.writing() as writer:
            stored = writer.rows_by_id(wanted)
            if unknown := [case_id for case_id in wanted if case_id not in stored]:
                raise NotFoundError(
                    f"No case has the id {', '.join(unknown[:10])}, so nothing was removed."
                )
            entries = editing.put_cases(writer, dict.fromkeys(wanted), self._encode)
            return len(entries), writer.journal.record("remove", entries, len(entries))

    def history(self, limit: int = 20, offset: int = 0) -> list[dict[str, Any]]:
        """Changes to cases and feedback, latest first, each with a few of its earlier values."""
        with self._database.reading() as reader:
            return [
                asdict(change)
                | {"earlier": [e._asdict() for e in reader.journal.entries(change.number, 3)]}
                for change in reader.journal.changes(offset, limit)
            ]

    def undo(self, change: int) -> int | None:
        """Put back what a change replaced. This is a change too, and its number is returned."""
        with self._database.writing() as writer:
            return editing.undo(writer, change, self._encode)

    @property
    def answerer(self) -> Answerer:
        return self._current().fitted.answerer

    @property
    def dictionary(self) -> list[list[str]]:
        with self._database.reading() as reader:
            return dictionary_of(reader).groups

    @property
    def retriever(self) -> Any:
        """The fitted search method; None for `fast`."""
        return self._current().fitted.retriever

    def set_dictionary(self, groups: Iterable[Sequence[str] | str]) -> None:
        """Replace the terms and synonyms. A group's first word stands for the rest."""
        checked = Dictionary(groups)
        with self._database.writing() as writer:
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
        fused: FusedSettings | None = None,
        seed: int = 0,
    ) -> dict[str, Any]:
        """Fit the search method and `ask`, replacing any earlier fit. Returns what was chosen.

        `method` defaults to the base's present one.
        `pairs` are (text1, text2, same), and marked hits join them.
        `matcher` is a fitted Matcher or its folder.
        """
        options = Options(seed, encoder, time_budget)
        with self._database.reading() as reader:
            rows, dictionary = reader.rows_after(0), dictionary_of(reader)
            method = method or str(reader.settings.get("method", FAST))
            marks = reader.journal.notes(MARK)
        if not rows:
            raise InputError("The base has no cases to fit to. Add some first.")
        texts = dictionary.unify([row[2] for row in rows])
        labelled = fitting_pairs(pairs, marks, dictionary, seed)
        source = Path(vectors) if vectors else None
        request = Request(
            method,
            labelled,
            as_judge(matcher),
            precision,
            source,
            fused or FusedSettings(),
            options,
        )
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
        with self._database.reading() as reader:
            if view and view.state == reader.state:
                return view
        with self._refreshing:
            with self._database.reading() as reader:
                if self._view and self._view.state == reader.state:
                    return self._view
                self._fitted = fitted = self._fitted.current(reader)
                view = self._view = View.at(reader, self._view, fitted)
            if view.snapshot_lost:
                log.info("The stored index was missing or damaged, and has been rebuilt")
                # A read-only base can still be searched.
                with suppress(StorageError), self._database.writing() as writer:
                    store_snapshot(writer)
            return view

    def _encode(self, writer: Writer, serials: Sequence[int], texts: Sequence[str]) -> None:
        self._fitted = fitted = self._fitted.current(writer)
        if fitted.retriever:
            writer.put_codes(serials, fitted.retriever.encode(dictionary_of(writer).unify(texts)))

    def _install(self, method: str, fit: Fit, texts: list[str], marks: Marks) -> None:
        bundle, answering, codes = Bundle(SEARCH_MODEL), Bundle(ANSWER_MODEL), {}
        fit.answerer.save(answering)
        answering.put_json("marks", marks.by_query)
        if fit.retriever:
            fit.retriever.save(bundle)
            # The slow part is done before other writers are made to wait.
            codes = dict(zip(texts, fit.retriever.encode(texts), strict=True))
        with self._database.writing() as writer:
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
