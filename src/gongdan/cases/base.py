"""`CaseBase`: cases that many people add to and search at once."""

import logging
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.cases.answering import RERANKED
from gongdan.cases.fitting import Fit, Request, fit_base
from gongdan.cases.replies import Reply, answer, rerank
from gongdan.cases.results import Asked, Changes, Hit
from gongdan.cases.view import (
    ANSWER_MODEL,
    SEARCH_MODEL,
    Fitted,
    View,
    Where,
    dictionary_of,
    note_changes,
    store_snapshot,
)
from gongdan.errors import InputError, StorageError
from gongdan.files import PathLike
from gongdan.match.judge import as_judge
from gongdan.match.pairs import as_answers, as_sides, labelled_pairs
from gongdan.methods.fused.settings import FusedSettings
from gongdan.methods.names import FAST
from gongdan.methods.protocols import Options
from gongdan.methods.ranking import NO_HIT
from gongdan.store.case import MAX_TEXT_CHARACTERS, Case
from gongdan.store.database import Database
from gongdan.store.transaction import Writer, as_case
from gongdan.tables.cells import as_text
from gongdan.text.dictionary import Dictionary
from gongdan.text.inputs import as_rows, as_texts

log = logging.getLogger(__name__)

_HITS_A_ROUND = 50_000


class CaseBase:
    """Safe to share between threads. Every search sees every change committed before it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._view: View | None = None
        self._fitted = Fitted()
        self._refreshing = threading.Lock()

    @classmethod
    def open(cls, base: PathLike) -> Self:
        """A base that does not exist yet is created by the first `add`, and by nothing else."""
        return cls(Database(base))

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

    def add(self, cases: Iterable[Case | Mapping[str, Any] | str]) -> Changes:
        """Add or update cases: all of them, or on any error none."""
        if hasattr(cases, "iterrows"):
            cases = cases.to_dict("records")  # type: ignore[attr-defined]
        given = [
            Case.of(c) for c in ([cases] if isinstance(cases, Case | Mapping | str) else cases)
        ]
        wanted: dict[str, Case] = {}
        for case in given:
            if case.text and wanted.setdefault(case.id, case) != case:
                raise InputError(
                    f"Two different cases have the id '{case.id}', so nothing was added. "
                    "Give each case its own id, or no ids at all."
                )
        skipped = sum(not case.text for case in given)
        if not wanted:
            raise InputError("There is no case with a text to add.")
        with self._database.writing(create=True) as writer:
            stored = writer.rows_by_id(list(wanted))
            new = [c for c in wanted.values() if c.id not in stored or as_case(stored[c.id]) != c]
            replaced = [stored[case.id][0] for case in new if case.id in stored]
            if new:
                writer.delete(replaced)
                self._encode(writer, writer.insert(new), [case.text for case in new])
                columns = [*writer.settings.get("columns", []), *(n for c in new for n in c.fields)]
                writer.settings["columns"] = list(dict.fromkeys(columns))
                if any(case.answer for case in new):
                    writer.settings["has_answers"] = True
                note_changes(writer, len(new))
        updated = len(replaced)
        return Changes(len(new) - updated, updated, len(given) - skipped - len(new), skipped)

    def remove(self, ids: Iterable[str] | str) -> int:
        """Remove cases: all of them, or none if an id is unknown. Returns how many."""
        listed = [ids] if isinstance(ids, str | int) else ids
        wanted = list(dict.fromkeys(as_text(case_id).strip() for case_id in listed))
        with self._database.writing() as writer:
            stored = writer.rows_by_id(wanted)
            if unknown := [case_id for case_id in wanted if case_id not in stored]:
                raise InputError(
                    f"No case has the id {', '.join(unknown[:10])}, so nothing was removed."
                )
            writer.delete([row[0] for row in stored.values()])
            note_changes(writer, len(stored))
        return len(stored)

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
        `pairs` are (text1, text2, same). `matcher` is a fitted Matcher or its folder.
        """
        options = Options(seed, encoder, time_budget)
        with self._database.reading() as reader:
            rows, dictionary = reader.rows_after(0), dictionary_of(reader)
            method = method or str(reader.settings.get("method", FAST))
        if not rows:
            raise InputError("The base has no cases to fit to. Add some first.")
        texts, labelled = dictionary.unify([row[2] for row in rows]), None
        if pairs is not None:
            listed = as_rows(pairs)
            sides = map(dictionary.unify, as_sides([row[:-1] for row in listed]))
            labelled = labelled_pairs(
                next(sides), next(sides), as_answers([row[-1] for row in listed]), seed
            )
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
        self._install(method, fit, texts)
        return {"method": method, "cases": len(rows), **fit.summary}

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
        if method == FAST or not view.fitted.answerer.rerank_weight:
            return self._search(view, queries, k, where, method)
        found = self._search(view, queries, max(k, RERANKED), where, method)
        return [hits[:k] for hits in rerank(view, queries, found)]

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

    def _install(self, method: str, fit: Fit, texts: list[str]) -> None:
        bundle, answering, codes = Bundle(SEARCH_MODEL), Bundle(ANSWER_MODEL), {}
        fit.answerer.save(answering)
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
