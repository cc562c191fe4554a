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
from gongdan.tables.cells import plain
from gongdan.text.dictionary import Dictionary

# Raise this when terms change: snapshots of another version are rebuilt from the cases.
_SNAPSHOT = "index-2"


@dataclass(frozen=True)
class Block:
    serials: np.ndarray
    ties: np.ndarray  # from the ids, so that equal scores rank alike in any order of adding
    # Each case's id, text, answer and fields, so that hits need no second trip to the database.
    records: np.ndarray
    record_starts: np.ndarray
    terms: Postings
    fields: Postings

    @classmethod
    def build(cls, rows: Sequence[Sequence[Any]], dictionary: Dictionary) -> Self:
        """From the database's rows, in order of serial."""
        serials, ids, texts, _, stored = zip(*rows, strict=True) if rows else [()] * 5
        fields = json.loads(f"[{','.join(stored)}]")
        keys = [field_key(name, value) for row in fields for name, value in row.items()]
        records = ["\0".join(row[1:]).encode("utf-8") for row in rows]
        return cls(
            np.array(serials, np.int64),
            _hashes(ids),
            np.frombuffer(b"".join(records), np.uint8),
            np.cumsum([0, *map(len, records)]),
            Postings.of_texts(dictionary.unify(texts)),
            Postings.build(np.array(keys, np.int64), np.cumsum([0, *map(len, fields)])),
        )

    def record(self, position: int) -> list[str]:
        # Memory views index several times quicker than arrays do.
        starts = self.record_starts.data
        return str(self.records.data[starts[position] : starts[position + 1]], "utf-8").split("\0")

    def snapshot(self) -> dict[str, bytes]:
        bundle = Bundle("index")
        names = ("serials", "ties", "records", "record_starts")
        bundle.put_arrays(_SNAPSHOT, **{name: getattr(self, name) for name in names})
        bundle.put_arrays("terms", **self.terms._asdict())
        bundle.put_arrays("fields", **self.fields._asdict())
        return bundle.files

    @classmethod
    def restore(cls, files: dict[str, bytes]) -> Self | None:
        if files.keys() != {f"{name}.safetensors" for name in (_SNAPSHOT, "terms", "fields")}:
            return None
        bundle = Bundle("index", files)
        terms, fields = Postings(**bundle.arrays("terms")), Postings(**bundle.arrays("fields"))
        return cls(**bundle.arrays(_SNAPSHOT), terms=terms, fields=fields)


@lru_cache(maxsize=4096)
def field_key(name: str, value: str) -> int:
    return int(_hashes([f"{plain(name)} {plain(value)}"])[0]) >> 1 | 1


def _hashes(texts: Iterable[str]) -> np.ndarray:
    encoded = (text.encode("utf-8", "replace") for text in texts)
    digests = (hashlib.blake2b(text, digest_size=8).digest() for text in encoded)
    return np.frombuffer(b"".join(digests), "<i8").copy()
