"""The index of a fixed run of cases, and its stored form."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.index.postings import Postings
from gongdan.index.search_terms import document_terms
from gongdan.tables.cells import plain
from gongdan.text.dictionary import Dictionary
from gongdan.text.folding import tidy_all

# Raise this when terms change: snapshots of another version are rebuilt from the cases.
_SNAPSHOT = "index-3"
NO_ANSWER = 0


@dataclass(frozen=True)
class IndexBlock:
    """A run of cases with their postings. A position counts from the run's start."""

    serials: np.ndarray
    ties: np.ndarray  # from the ids, so that equal scores rank alike in any order of adding
    # Each case's id, text, answer and fields, so that hits need no second trip to the database.
    records: np.ndarray
    record_starts: np.ndarray
    answer_keys: np.ndarray  # equal for equal answers; NO_ANSWER for none
    sounds: np.ndarray  # kept, so that a search need not load the dictionary of sounds
    terms: Postings
    fields: Postings

    @classmethod
    def build(
        cls, rows: Sequence[Sequence[Any]], dictionary: Dictionary, sounds: np.ndarray
    ) -> Self:
        """From the database's rows, in order of serial."""
        serials, ids, texts, answers, stored = zip(*rows, strict=True) if rows else [()] * 5
        fields = json.loads(f"[{','.join(stored)}]")
        keys = [field_key(name, value) for row in fields for name, value in row.items()]
        records = ["\0".join(row[1:]).encode("utf-8") for row in rows]
        terms = document_terms(dictionary.unify(texts), sounds, dictionary.unify(answers), ids)
        return cls(
            np.array(serials, np.int64),
            text_hashes(ids),
            np.frombuffer(b"".join(records), np.uint8),
            np.cumsum([0, *map(len, records)]),
            _answer_keys(answers),
            sounds,
            Postings.for_search(*terms),
            Postings.build(np.array(keys, np.int64), np.cumsum([0, *map(len, fields)])),
        )

    def record(self, position: int) -> list[str]:
        """A case's id, text, answer and fields, as stored."""
        # Memory views index several times quicker than arrays do.
        starts = self.record_starts.data
        return str(self.records.data[starts[position] : starts[position + 1]], "utf-8").split("\0")

    def snapshot(self) -> dict[str, bytes]:
        """The files that `restore` reads."""
        bundle = Bundle("index")
        names = ("serials", "ties", "records", "record_starts", "answer_keys", "sounds")
        bundle.put_arrays(_SNAPSHOT, **{name: getattr(self, name) for name in names})
        bundle.put_arrays("terms", **self.terms._asdict())
        bundle.put_arrays("fields", **self.fields._asdict())
        return bundle.files

    @classmethod
    def restore(cls, files: dict[str, bytes]) -> Self | None:
        """None if the files are missing or of another version."""
        if files.keys() != {f"{name}.safetensors" for name in (_SNAPSHOT, "terms", "fields")}:
            return None
        bundle = Bundle("index", files)
        terms, fields = Postings(**bundle.arrays("terms")), Postings(**bundle.arrays("fields"))
        return cls(**bundle.arrays(_SNAPSHOT), terms=terms, fields=fields)


@lru_cache(maxsize=4096)
def field_key(name: str, value: str) -> int:
    """The key under which cases with this value are listed."""
    return int(text_hashes([f"{plain(name)} {plain(value)}"])[0]) >> 1 | 1


def _answer_keys(answers: Sequence[str]) -> np.ndarray:
    distinct = list(dict.fromkeys(answers))
    hashes = text_hashes(answer.rstrip("。.!") for answer in tidy_all(distinct))
    key = dict(zip(distinct, hashes.tolist(), strict=True)) | {"": NO_ANSWER}
    return np.array([key[answer] for answer in answers], np.int64)


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit number for each text."""
    encoded = (text.encode("utf-8", "replace") for text in texts)
    digests = (hashlib.blake2b(text, digest_size=8).digest() for text in encoded)
    return np.frombuffer(b"".join(digests), "<i8").copy()
