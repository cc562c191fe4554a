"""Tickets as weighted term vectors, and groups of tickets as the sums of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from gongdan.hotspots.lexicon import PROBLEMS, TOWN
from gongdan.hotspots.reading import TERMS, read
from gongdan.parallel import each, shares

Ticket = tuple[str, ...]  # its text columns, the one most like a title first

# These are counted as well, so that a small table's terms seem neither rare nor common.
_IMAGINED_GROUPS = 1000
_RAREST, _UNSHARED_WEIGHT = 7.0, 0.8
_TERMS_IN_A_TITLE, _LENGTH_POWER = 20, 0.4
_LOOSEST = 0.35  # the least squared length that a group's mean is taken to have


class Groups(NamedTuple):
    """Groups of tickets. Each has a run of terms, in order, in the three long arrays."""

    starts: np.ndarray
    ends: np.ndarray
    terms: np.ndarray
    sums: np.ndarray  # of the members' vectors
    holders: np.ndarray  # how many members have the term
    totals: np.ndarray  # for each term, how many tickets have it in all
    sizes: np.ndarray
    names: np.ndarray  # the terms of the subject's name, then zeros; -1 for an unshared term
    kinds: np.ndarray  # the kind of that name, or 0

    def means(self, width: int) -> csr_array:
        """The mean vectors. The dot product of two is the mean over their pairs of members."""
        values = self.sums / np.repeat(self.sizes.astype(np.float32), self.ends - self.starts)
        bounds = np.append(self.starts, len(self.terms)).astype(np.int32)
        return csr_array((values, self.terms, bounds), (len(self.sizes), width))


@dataclass(frozen=True)
class TicketTerms:
    """The terms of each column of each ticket, numbered by their place in `vocabulary`."""

    vocabulary: np.ndarray
    columns: list[csr_array]
    unshared: list[np.ndarray]  # each column's squared weight in terms outside the vocabulary
    names: np.ndarray
    kinds: np.ndarray

    @classmethod
    def of(
        cls, tickets: Sequence[Ticket], vocabulary: np.ndarray | None = None, fewest: int = 2
    ) -> Self:
        """Read tickets in a given vocabulary, or in that of the terms which `fewest` have."""
        width = max(map(len, tickets), default=1)
        parts = each(lambda part: _read(tickets[part], width), shares(len(tickets), 1024, 8192))
        if vocabulary is None:
            numbers = np.zeros(TERMS, np.int32)
            numbers[: 2 * PROBLEMS] = fewest
            for columns, _, _ in parts:
                np.add.at(numbers, sum(columns[1:], columns[0]).indices, np.int32(1))
            vocabulary = np.flatnonzero(numbers >= fewest).astype(np.int32)
            numbers[:] = -1
            numbers[vocabulary] = np.arange(len(vocabulary))
            number = numbers.__getitem__
        else:

            def number(terms: np.ndarray) -> np.ndarray:  # type: ignore[misc]
                places = np.minimum(np.searchsorted(vocabulary, terms), len(vocabulary) - 1)
                return np.where(vocabulary[places] == terms, places, -1).astype(np.int32)

        unshared: list[list[np.ndarray]] = [[] for _ in range(width)]
        for columns, _, _ in parts:
            for place, column in enumerate(columns):
                terms = number(column.indices)
                known = terms >= 0
                unshared[place].append(_row_sums(column, column.data**2 * ~known))
                bounds = np.append(0, np.cumsum(known))[column.indptr].astype(np.int32)
                shape = column.shape[0], len(vocabulary)
                columns[place] = csr_array((column.data[known], terms[known], bounds), shape)
        return cls(
            vocabulary,
            [vstack([part[0][place] for part in parts], "csr") for place in range(width)],
            [np.concatenate(column) for column in unshared],
            number(np.concatenate([part[1] for part in parts])),
            np.concatenate([part[2] for part in parts]),
        )

    def rarity(self, labels: np.ndarray) -> np.ndarray:
        """Each term's weight, by how few groups have it; the last is for unshared terms.

        Counting groups, and not tickets, keeps the words of a large issue from seeming common.
        """
        held = _members(labels) @ sum(self.columns[1:], self.columns[0])
        count = held.shape[0]
        groups = np.append(np.bincount(held.indices, minlength=held.shape[1]), 1).clip(1)
        weights = np.minimum(np.log((count + _IMAGINED_GROUPS) / groups), _RAREST)
        weights *= np.maximum(1 - groups / (count + 10), 0.1)
        weights[-1] *= _UNSHARED_WEIGHT
        return weights.astype(np.float32)

    def vectors(self, rarity: np.ndarray) -> csr_array:
        """A row a ticket, in which every column counts alike.

        A title's row has length 1. A long text's is longer, since two accounts of one issue
        share less of their wording than two titles do.
        """
        total: csr_array | None = None
        rest = np.zeros(len(self.kinds), np.float32)
        for column, unshared in zip(self.columns, self.unshared, strict=True):
            values, alone = column.data * rarity[column.indices], unshared * rarity[-1] ** 2
            squares = np.maximum(_row_sums(column, values**2) + alone, 1e-9)
            values /= np.repeat(np.sqrt(squares), np.diff(column.indptr))
            unit = csr_array((values, column.indices, column.indptr), column.shape)
            total, rest = unit if total is None else total + unit, rest + alone / squares
        assert total is not None
        squared = total.data**2
        squares = np.maximum(_row_sums(total, squared) + rest, 1e-9)
        # The number of equal terms that would spread their weight as evenly as these do.
        fourths = _row_sums(total, squared**2) + rest**2 / np.maximum(sum(self.unshared), 1)
        spread = squares**2 / np.maximum(fourths, 1e-18)
        scale = np.sqrt(np.maximum(spread / _TERMS_IN_A_TITLE, 1) ** _LENGTH_POWER / squares)
        total.data *= np.repeat(scale.astype(np.float32), np.diff(total.indptr))
        return total

    def groups(
        self,
        vectors: csr_array,
        labels: np.ndarray,
        rows: np.ndarray | None = None,
        stretched: bool = False,
    ) -> Groups:
        """The groups that `labels` number from 0, each named as most of its members are.

        `rows` are the tickets that the labels belong to, by default all. `stretched` brings each
        mean toward length 1, so that what its members share outweighs what each says alone.
        """
        names, kinds = self.names, self.kinds
        totals = np.zeros(vectors.shape[1], np.float32)
        np.add.at(totals, vectors.indices, np.float32(1))
        if rows is not None:
            vectors, names, kinds = vectors[rows], names[rows], kinds[rows]
        members, sizes = _members(labels), np.bincount(labels)
        present = np.ones_like(vectors.data)
        held = members @ csr_array((present, vectors.indices, vectors.indptr), vectors.shape)
        held.sort_indices()
        holders = held.data
        del held, present
        sums = members @ vectors
        sums.sort_indices()
        if stretched:
            pairs = _pair_sums(vectors, members, sums)
            lengths = np.sqrt(np.clip((pairs + sizes) / sizes**2, _LOOSEST, 1), dtype=np.float32)
            sums.data /= np.repeat(lengths, np.diff(sums.indptr))
        mixers = np.random.default_rng(0).integers(1 << 40, size=names.shape[1])
        keys = names @ mixers * len(labels) + labels
        _, same, counts = np.unique(keys, return_inverse=True, return_counts=True)
        votes = counts[same] * (kinds > 0) * (1 + kinds / 100)  # a narrower kind wins a tie
        named_by = np.lexsort((-votes, labels))[members.indptr[:-1]]
        bounds = sums.indptr.astype(np.int64)
        return Groups(
            starts=bounds[:-1].copy(),
            ends=bounds[1:].copy(),
            terms=sums.indices.astype(np.int32, copy=False),
            sums=sums.data,
            holders=holders,
            totals=totals,
            sizes=sizes,
            names=names[named_by],
            kinds=kinds[named_by],
        )

    def weighed_groups(self, labels: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, Groups]:
        """The terms' rarity and the groups, when the tickets in `rows` have these labels."""
        everyone = np.arange(len(self.kinds)) + len(labels)
        everyone[rows] = labels
        rarity = self.rarity(np.unique(everyone, return_inverse=True)[1])
        return rarity, self.groups(self.vectors(rarity), labels, rows)


def _read(tickets: Sequence[Ticket], width: int) -> tuple[list[csr_array], np.ndarray, np.ndarray]:
    """Each column's terms, and the subject that the first column with a narrow one names."""
    readings = [read([t[at] if at < len(t) else "" for t in tickets]) for at in range(width)]
    columns, names, kinds = [], readings[0].names, readings[0].kinds
    for reading in readings:
        bounds = reading.starts.astype(np.int32)
        column = csr_array((reading.weights, reading.terms, bounds), (len(tickets), TERMS))
        column.sum_duplicates()
        np.minimum(column.data, 1 + np.log(np.maximum(column.data, 1)), out=column.data)
        columns.append(column)
        better = (kinds <= TOWN) & (reading.kinds > kinds)
        names[better], kinds[better] = reading.names[better], reading.kinds[better]
    return columns, names, kinds


def cohesion(vectors: csr_array, labels: np.ndarray) -> np.ndarray:
    """Each group's mean closeness over its pairs of members; 0 for a group of one."""
    members, sizes = _members(labels), np.bincount(labels)
    return _pair_sums(vectors, members, members @ vectors) / np.maximum(sizes * (sizes - 1), 1)


def _pair_sums(vectors: csr_array, members: csr_array, sums: csr_array) -> np.ndarray:
    return _row_sums(sums, sums.data**2) - members @ _row_sums(vectors, vectors.data**2)


def _members(labels: np.ndarray) -> csr_array:
    rows = np.arange(len(labels), dtype=np.int32)
    return csr_array((np.ones(len(labels), np.float32), (labels.astype(np.int32), rows)))


def _row_sums(like: csr_array, values: np.ndarray) -> np.ndarray:
    return csr_array((values, like.indices, like.indptr), like.shape).sum(axis=1)
