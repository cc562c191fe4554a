"""An inverted index over a fixed run of documents."""

from typing import NamedTuple, Self

import numpy as np

from gongdan.kernels.compiler import in_place, kernel
from gongdan.kernels.hash_table import number_keys

_MOST_REPEATS = 255
_DENSE_KEYS = 128


class Postings(NamedTuple):
    """For each key, the documents that have it and how often."""

    keys: np.ndarray  # sorted
    starts: np.ndarray  # where each key's documents begin; one empty list past the last key
    documents: np.ndarray
    # A posting's shape is its count and its document's length, which together fix its gain.
    shapes: np.ndarray
    shape_counts: np.ndarray
    shape_lengths: np.ndarray
    highest_count: np.ndarray  # for each key
    lengths: np.ndarray  # for each document
    # The commonest keys also have a count for every document, to be looked up in one step.
    dense_rows: np.ndarray  # for each key; -1 for the rest
    dense_counts: np.ndarray

    @classmethod
    def build(
        cls,
        keys: np.ndarray,
        offsets: np.ndarray,
        dense_keys: int = 0,
        lengths: np.ndarray | None = None,
    ) -> Self:
        """From each document's keys, end to end. `lengths` defaults to how many each has."""
        distinct, numbers = number_keys(keys)
        order = np.argsort(distinct)
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        lengths = (np.diff(offsets) if lengths is None else lengths).astype(np.int32)
        starts, documents, counts, highest = _invert(numbers, rank, offsets)
        dense = _dense(starts, documents, counts, len(lengths), dense_keys)
        kinds, shapes = _shapes(documents, counts, lengths)
        shaped = (shapes.astype("u2" if len(kinds) < 1 << 16 else "u4"), kinds & 255, kinds >> 8)
        return cls(distinct[order], starts, documents, *shaped, highest, lengths, *dense)

    @classmethod
    def for_search(cls, keys: np.ndarray, offsets: np.ndarray, lengths: np.ndarray) -> Self:
        """From `document_terms`, with the look-up table that makes common terms quick."""
        return cls.build(keys, offsets, min(_DENSE_KEYS, len(lengths) // 8), lengths)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's list; the empty one for a key that no document has."""
        found = np.zeros(len(keys), np.int64)
        _find(self.keys, keys, found)
        return found

    def holders(self, keys: np.ndarray) -> np.ndarray:
        """Which documents have any of the keys."""
        mask = np.zeros(len(self.lengths), bool)
        for term in self.find(keys):
            mask[self.documents[self.starts[term] : self.starts[term + 1]]] = True
        return mask

    def frequencies(self, live: np.ndarray) -> np.ndarray:
        """How many live documents have each key."""
        if live.all():
            return np.diff(self.starts)
        return _live_frequencies(self.starts, self.documents, live)


def _shapes(
    documents: np.ndarray, counts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of length * 256 + count, and each posting's number among them."""
    numbers = np.zeros(256 * (int(lengths.max(initial=0)) + 1), np.int32)
    shapes, kinds = np.empty(len(documents), np.int32), np.zeros(len(numbers), np.int64)
    found = _number_shapes(documents, counts, lengths, numbers, shapes, kinds)
    return kinds[:found], shapes


@in_place
def _number_shapes(
    documents: np.ndarray,
    counts: np.ndarray,
    lengths: np.ndarray,
    numbers: np.ndarray,
    shapes: np.ndarray,
    kinds: np.ndarray,
) -> int:
    found = 1
    for entry in range(len(documents)):
        kind = np.int64(lengths[documents[entry]]) * 256 + counts[entry]
        if not numbers[kind]:
            numbers[kind], kinds[found], found = found, kind, found + 1
        shapes[entry] = numbers[kind]
    return found


def _dense(
    starts: np.ndarray, documents: np.ndarray, counts: np.ndarray, size: int, keys: int
) -> tuple[np.ndarray, np.ndarray]:
    commonest = np.argsort(-np.diff(starts), kind="stable")[:keys] if keys else starts[:0]
    rows, table = np.full(len(starts) - 1, -1, np.int16), np.zeros((len(commonest), size), np.uint8)
    for row, term in enumerate(commonest):
        entries = slice(starts[term], starts[term + 1])
        rows[term], table[row, documents[entries]] = row, counts[entries]
    return rows, table


@in_place
def _find(known: np.ndarray, keys: np.ndarray, found: np.ndarray) -> None:
    # All the binary searches take each step together, so none waits on its own last read.
    span = len(known)
    while span > 1:
        half = span >> 1
        for place in range(len(keys)):
            found[place] += half * (known[np.uint64(found[place] + half)] <= keys[place])
        span -= half
    for place in range(len(keys)):
        if span and known[found[place]] != keys[place]:
            found[place] = len(known)


def _invert(numbers: np.ndarray, rank: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    starts, last_seen = np.zeros(len(rank) + 2, np.int64), np.full(len(rank), -1, np.int32)
    _count_holders(numbers, rank, offsets, last_seen, starts[1:])
    starts, last_seen[:] = np.cumsum(starts), -1
    documents, counts = np.empty(starts[-1], np.int32), np.zeros(starts[-1], np.uint8)
    lists = documents, counts, np.zeros(len(rank) + 1, np.uint8)
    _fill_lists(numbers, rank, offsets, last_seen, starts[rank] - 1, lists)
    return starts, *lists


@in_place
def _count_holders(
    numbers: np.ndarray,
    rank: np.ndarray,
    offsets: np.ndarray,
    last_seen: np.ndarray,
    holders: np.ndarray,
) -> None:
    for document in range(len(offsets) - 1):
        for number in numbers[offsets[document] : offsets[document + 1]]:
            if last_seen[number] != document:
                last_seen[number] = document
                holders[rank[number]] += 1


@in_place
def _fill_lists(
    numbers: np.ndarray,
    rank: np.ndarray,
    offsets: np.ndarray,
    last_seen: np.ndarray,
    cursor: np.ndarray,
    lists: tuple[np.ndarray, ...],
) -> None:
    documents, counts, highest = lists
    for document in range(len(offsets) - 1):
        for number in numbers[offsets[document] : offsets[document + 1]]:
            if last_seen[number] != document:
                last_seen[number] = document
                cursor[number] += 1
                documents[cursor[number]] = document
            count = min(counts[cursor[number]] + 1, _MOST_REPEATS)
            counts[cursor[number]] = count
            highest[rank[number]] = max(highest[rank[number]], count)


@kernel
def _live_frequencies(starts: np.ndarray, documents: np.ndarray, live: np.ndarray) -> np.ndarray:
    frequencies = np.zeros(len(starts) - 1, np.int64)
    for term in range(len(frequencies)):
        for document in documents[starts[term] : starts[term + 1]]:
            frequencies[term] += live[document]
    return frequencies
