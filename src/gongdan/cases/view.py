"""A case base's index in memory, at one revision.

Most cases are in a snapshot that is stored in the database. Those added since are indexed on
the spot, and those removed since are masked, so no change waits for a rebuild.
"""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.cases.answering import Answerer
from gongdan.cases.block import NO_ANSWER, IndexBlock, field_key, text_hashes
from gongdan.cases.marks import CaseMarks, OperatorNotes
from gongdan.cases.retriever import Corpus, Retriever
from gongdan.errors import ColumnError, StorageError
from gongdan.index.bm25 import Bm25, Segment
from gongdan.index.search_terms import sound_table
from gongdan.learning.registry import FAST, retriever_class
from gongdan.messages import Message
from gongdan.store.transaction import Reader, State, Writer
from gongdan.tables.cells import as_text, plain
from gongdan.text.dictionary import Dictionary

INDEX, SEARCH_MODEL, ANSWER_MODEL = "index", "search", "answer"
Where = Mapping[str, Any]


def dictionary_of(reader: Reader) -> Dictionary:
    """The base's terms and synonyms."""
    return Dictionary(reader.settings.get("dictionary", ()))


def stored_bundle(reader: Reader, folder: str) -> Bundle:
    """One of the base's fitted models."""
    files = reader.folder(folder)
    if files is None:
        raise StorageError("cases.fit_damaged")
    return Bundle(folder, files)


def store_snapshot(writer: Writer) -> None:
    """Index every case anew, and store the index."""
    rows = writer.rows_after(0)
    writer.put_folder(
        INDEX, IndexBlock.build(rows, dictionary_of(writer), sound_table()).snapshot()
    )
    writer.clear_removals()
    writer.settings.update(indexed_cases=len(rows), changes_since=0)


def note_changes(writer: Writer, count: int) -> None:
    """Renew the snapshot once the changes since the last would slow every refresh."""
    writer.settings["changes_since"] = writer.settings.get("changes_since", 0) + count
    indexed = writer.settings.get("indexed_cases")
    if indexed is None or writer.settings["changes_since"] > max(200, 3 * math.sqrt(indexed)):
        store_snapshot(writer)


@dataclass(frozen=True)
class Fitted:
    """The base's fitted method, which is loaded once for each fit."""

    fit_id: str = ""
    retriever: Retriever | None = None
    answerer: Answerer = field(default_factory=Answerer)

    def current(self, reader: Reader) -> "Fitted":
        """This one, or the fit that has replaced it."""
        fit_id = reader.settings.get("fit_id", "")
        if fit_id == self.fit_id:
            return self
        retriever, bundle = (
            retriever_class(reader.settings["method"]),
            stored_bundle(reader, SEARCH_MODEL),
        )
        answering = stored_bundle(reader, ANSWER_MODEL)
        loaded = retriever.load(bundle) if retriever else None
        return Fitted(fit_id, loaded, Answerer.load(answering))

    def gather(self, reader: Reader, serials: np.ndarray) -> Any:
        """The codes of these cases, as the retriever searches them."""
        if self.retriever is None:
            return None
        codes = reader.codes_after(int(serials[0]) - 1) if len(serials) else {}
        return self.retriever.gather([codes.get(serial, b"") for serial in serials.tolist()])


@dataclass(frozen=True)
class _Part:
    block: IndexBlock
    gathered: Any
    live: np.ndarray
    frequencies: np.ndarray

    @classmethod
    def of(cls, block: IndexBlock, fitted: Fitted, reader: Reader) -> Self:
        live = np.ones(len(block.serials), bool)
        return cls(block, fitted.gather(reader, block.serials), live, block.terms.frequencies(live))

    def without(self, serials: Sequence[int]) -> "_Part":
        if not serials or not (gone := np.isin(self.block.serials, serials)).any():
            return self
        live = self.live & ~gone
        return _Part(self.block, self.gathered, live, self.block.terms.frequencies(live))

    @cached_property
    def field_counts(self) -> Counter[tuple[str, str]]:
        """How many live cases have each (column, value)."""
        stored = Counter(self.block.record(at)[3] for at in np.flatnonzero(self.live).tolist())
        counts = Counter[tuple[str, str]]()
        for fields, count in stored.items():
            counts.update(dict.fromkeys(json.loads(fields).items(), count))
        return counts

    @cached_property
    def answer_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The live cases' distinct answer keys in order, and how many cases have each."""
        return np.unique(self.block.answer_keys[self.live], return_counts=True)


@dataclass(frozen=True)
class BaseView:
    """Never changes, so searches need no lock. A position counts through both parts."""

    state: State
    settings: dict[str, Any]
    dictionary: Dictionary
    fitted: Fitted
    parts: tuple[_Part, _Part]
    snapshot_lost: bool
    has_notes: bool  # marks or approvals, whose changes leave `state` as it is

    @classmethod
    def at(cls, reader: Reader, earlier: "BaseView | None", fitted: Fitted) -> "BaseView":
        """The view at the reader's revision, keeping whatever still holds of `earlier`."""
        lost, noted = False, reader.settings.get("has_notes", False)
        if earlier and earlier.state.generation == reader.state.generation:
            dictionary, noted = earlier.dictionary, noted or earlier.has_notes
            main = earlier.parts[0].without(reader.removed_since(earlier.state.revision))
        else:
            dictionary, block = (
                dictionary_of(reader),
                IndexBlock.restore(reader.folder(INDEX) or {}),
            )
            if lost := block is None:
                block = IndexBlock.build(reader.rows_after(0), dictionary, sound_table())
            assert block is not None
            noted = noted or OperatorNotes.exist_in(reader.journal)
            main = _Part.of(block, fitted, reader).without(reader.removed_since(0))
        recent = reader.rows_after(int(main.block.serials[-1]) if len(main.live) else 0)
        tail = _Part.of(IndexBlock.build(recent, dictionary, main.block.sounds), fitted, reader)
        return cls(reader.state, reader.settings, dictionary, fitted, (main, tail), lost, noted)

    @property
    def method(self) -> str:
        """The name of the search method."""
        return self.settings.get("method", FAST)

    def record(self, position: int) -> list[str]:
        """A case's id, text, answer and fields, as stored."""
        main, tail = self.parts[0].block, self.parts[1].block
        beyond = position - len(main.serials)
        return main.record(position) if beyond < 0 else tail.record(beyond)

    def marked_positions(self, marks: CaseMarks, corpus: Corpus) -> dict[int, bool]:
        """The marks by position, for the allowed cases whose text is still the one marked."""
        return {
            at: right
            for (case_id, (text, right)), tie in zip(marks.items(), text_hashes(marks), strict=True)
            for at in np.flatnonzero((corpus.ties == tie) & corpus.allowed).tolist()
            if self.record(at)[:2] == [case_id, text]
        }

    @cached_property
    def answer_keys(self) -> np.ndarray:
        """Each position's, as in `IndexBlock`."""
        return np.concatenate([part.block.answer_keys for part in self.parts])

    def wordings(self, keys: np.ndarray) -> np.ndarray:
        """How many live cases have each answer key. A case with no answer stands alone."""
        total = np.zeros(keys.shape, np.int64)
        for distinct, counts in (part.answer_counts for part in self.parts):
            if len(distinct):
                at = np.minimum(np.searchsorted(distinct, keys), len(distinct) - 1)
                total += counts[at] * (distinct[at] == keys)
        return np.where(keys == NO_ANSWER, 1, total)

    @property
    def has_answers(self) -> bool:
        """Whether any case was ever given an answer."""
        return self.settings.get("has_answers", False)

    def column(self, name: str) -> str:
        """The stored spelling of a field's name."""
        columns = self.settings.get("columns", [])
        for column in columns:
            if plain(column) == plain(name):
                return column
        raise ColumnError(
            "cases.no_column", name=name, columns=columns or Message("cases.no_fields")
        )

    @cached_property
    def everything(self) -> Corpus:
        """All the live cases."""
        live = np.concatenate([part.live for part in self.parts])
        ties = np.concatenate([part.block.ties for part in self.parts])
        segments = [Segment(part.block.terms, part.frequencies) for part in self.parts]
        lexical = Bm25(segments, live, ties, self.parts[0].block.sounds, self.has_answers)
        return Corpus(lexical, [p.gathered for p in self.parts], live, ties)

    def corpus(self, where: Where | None) -> Corpus:
        """Every column must match; a list of values for one column matches any of them."""
        whole = self.everything
        if not where:
            return whole
        allowed = whole.allowed
        for name, wanted in where.items():
            self.column(name)
            values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            keys = np.array([field_key(name, as_text(value)) for value in values], np.int64)
            allowed = allowed & np.concatenate([p.block.fields.holders(keys) for p in self.parts])
        return Corpus(whole.lexical, whole.gathered, allowed, whole.ties)
