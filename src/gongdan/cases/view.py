"""A case base's index in memory, at one revision.

Most cases are in a snapshot that is stored in the database. Those added since are indexed on
the spot, and those removed since are masked, so no change waits for a rebuild.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.cases.answering import Answerer
from gongdan.cases.block import Block, field_key
from gongdan.cases.marks import Marks
from gongdan.cases.retriever import Corpus, Retriever
from gongdan.errors import ColumnError, StorageError
from gongdan.index.bm25 import Bm25, Segment
from gongdan.learning.registry import FAST, retriever_class
from gongdan.store.transaction import Reader, State, Writer
from gongdan.tables.cells import as_text, plain
from gongdan.text.dictionary import Dictionary

INDEX, SEARCH_MODEL, ANSWER_MODEL = "index", "search", "answer"
Where = Mapping[str, Any]


def dictionary_of(reader: Reader) -> Dictionary:
    return Dictionary(reader.settings.get("dictionary", ()))


def _stored(reader: Reader, folder: str) -> Bundle:
    files = reader.folder(folder)
    if files is None:
        raise StorageError("The base's fitted model is damaged. Run `gongdan cases fit` again.")
    return Bundle(folder, files)


def store_snapshot(writer: Writer) -> None:
    rows = writer.rows_after(0)
    writer.put_folder(INDEX, Block.build(rows, dictionary_of(writer)).snapshot())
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
    marks: Marks = field(default_factory=Marks)

    def current(self, reader: Reader) -> "Fitted":
        fit_id = reader.settings.get("fit_id", "")
        if fit_id == self.fit_id:
            return self
        retriever, bundle = (
            retriever_class(reader.settings["method"]),
            _stored(reader, SEARCH_MODEL),
        )
        answering = _stored(reader, ANSWER_MODEL)
        marks = Marks(answering.json("marks") if "marks.json" in answering.files else {})
        loaded = retriever.load(bundle) if retriever else None
        return Fitted(fit_id, loaded, Answerer.load(answering), marks)

    def gather(self, reader: Reader, serials: np.ndarray) -> Any:
        if self.retriever is None:
            return None
        codes = reader.codes_after(int(serials[0]) - 1) if len(serials) else {}
        return self.retriever.gather([codes.get(serial, b"") for serial in serials.tolist()])


@dataclass(frozen=True)
class _Part:
    block: Block
    gathered: Any
    live: np.ndarray
    frequencies: np.ndarray

    @classmethod
    def of(cls, block: Block, fitted: Fitted, reader: Reader) -> Self:
        live = np.ones(len(block.serials), bool)
        return cls(block, fitted.gather(reader, block.serials), live, block.terms.frequencies(live))

    def without(self, serials: Sequence[int]) -> "_Part":
        if not serials or not (gone := np.isin(self.block.serials, serials)).any():
            return self
        live = self.live & ~gone
        return _Part(self.block, self.gathered, live, self.block.terms.frequencies(live))


@dataclass(frozen=True)
class View:
    state: State
    settings: dict[str, Any]
    dictionary: Dictionary
    fitted: Fitted
    parts: tuple[_Part, _Part]
    snapshot_lost: bool

    @classmethod
    def at(cls, reader: Reader, earlier: "View | None", fitted: Fitted) -> "View":
        """The view at the reader's revision, keeping whatever still holds of `earlier`."""
        lost = False
        if earlier and earlier.state.generation == reader.state.generation:
            dictionary = earlier.dictionary
            main = earlier.parts[0].without(reader.removed_since(earlier.state.revision))
        else:
            dictionary, block = dictionary_of(reader), Block.restore(reader.folder(INDEX) or {})
            if lost := block is None:
                block = Block.build(reader.rows_after(0), dictionary)
            assert block is not None
            main = _Part.of(block, fitted, reader).without(reader.removed_since(0))
        recent = reader.rows_after(int(main.block.serials[-1]) if len(main.live) else 0)
        tail = _Part.of(Block.build(recent, dictionary), fitted, reader)
        return cls(reader.state, reader.settings, dictionary, fitted, (main, tail), lost)

    @property
    def method(self) -> str:
        return self.settings.get("method", FAST)

    def record(self, position: int) -> list[str]:
        """A case's id, text, answer and fields, as stored."""
        main, tail = self.parts[0].block, self.parts[1].block
        beyond = position - len(main.serials)
        return main.record(position) if beyond < 0 else tail.record(beyond)

    @cached_property
    def everything(self) -> Corpus:
        live = np.concatenate([part.live for part in self.parts])
        ties = np.concatenate([part.block.ties for part in self.parts])
        segments = [Segment(part.block.terms, part.frequencies) for part in self.parts]
        return Corpus(Bm25(segments, live, ties), [p.gathered for p in self.parts], live, ties)

    def corpus(self, where: Where | None) -> Corpus:
        """Every column must match; a list of values for one column matches any of them."""
        whole = self.everything
        if not where:
            return whole
        allowed, columns = whole.allowed, self.settings.get("columns", [])
        for name, wanted in where.items():
            if plain(name) not in map(plain, columns):
                raise ColumnError(
                    f"The base has no column '{name}' to filter on. "
                    f"It has: {', '.join(columns) or 'none beyond id, text and answer'}."
                )
            values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            keys = np.array([field_key(name, as_text(value)) for value in values], np.int64)
            allowed = allowed & np.concatenate([p.block.fields.holders(keys) for p in self.parts])
        return Corpus(whole.lexical, whole.gathered, allowed, whole.ties)
