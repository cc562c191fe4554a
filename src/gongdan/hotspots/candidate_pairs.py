"""Pairs of similar texts for people to label, found by the index or by SimHash."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from gongdan.errors import InputError
from gongdan.index.bm25 import Bm25
from gongdan.index.terms import terms_of
from gongdan.match.features import overlap
from gongdan.text.folding import bare_forms

_BITS = 64
_ORDERINGS = 32
_BEAM = 16


def candidate_pairs(
    texts: Sequence[str], within: Sequence[Hashable] | None, finder: str = "index", each: int = 3
) -> list[tuple[int, int, float]]:
    """Up to `each` partners for every distinct text: (row, row, shared wording), closest first."""
    if finder not in FINDERS:
        raise InputError("repeats.no_finder", finder=finder, finders=[*FINDERS])
    blocks: dict[Hashable, dict[str, int]] = defaultdict(dict)
    for row, bare_form in enumerate(bare_forms(texts)):
        if bare_form:
            blocks[None if within is None else within[row]].setdefault(bare_form, row)
    pairs: set[tuple[int, int]] = set()
    for block in blocks.values():
        rows = list(block.values())
        for own, nearest in enumerate(
            FINDERS[finder]([texts[row] for row in rows], each + 1).tolist()
        ):
            others = [other for other in nearest if other >= 0 and other != own][:each]
            pairs.update((rows[min(own, other)], rows[max(own, other)]) for other in others)
    listed = sorted(pairs)
    scores = overlap([texts[a] for a, _ in listed], [texts[b] for _, b in listed]).tolist()
    scored = [(a, b, score) for (a, b), score in zip(listed, scores, strict=True) if score]
    return sorted(scored, key=lambda pair: -pair[2])


def simhashes(texts: Sequence[str]) -> np.ndarray:
    """A row of 64 bits a text: the signs of its terms' random bits, summed by rarity."""
    from scipy.sparse import csr_array

    keys, starts = terms_of(texts)
    distinct, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    weights = np.log(1 + len(texts) / counts) * np.where(distinct < 0, 0.5, 1)
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (len(distinct), _BITS))
    return csr_array((weights[numbers], numbers, starts), (len(texts), len(distinct))) @ signs > 0


def _by_simhash(texts: Sequence[str], k: int) -> np.ndarray:
    """Charikar's search: sort under many orders of the bits, and compare with those nearby."""
    bits, rng, count = simhashes(texts), np.random.default_rng(0), len(texts)
    hashes = np.packbits(bits, axis=1).view(np.uint64)[:, 0]
    nothing = (_BITS + 1) * count
    best = np.full((count, k), nothing)  # distance * count + row
    for _ in range(_ORDERINGS):
        shuffled = np.ascontiguousarray(bits[:, rng.permutation(_BITS)])
        order = np.argsort(np.packbits(shuffled, axis=1).view(">u8")[:, 0])
        places = np.argsort(order)[:, None] + np.arange(-_BEAM, _BEAM + 1)
        near = order[np.clip(places, 0, count - 1)]
        distances = np.bitwise_count(hashes[near] ^ hashes[:, None]).astype(np.int64)
        merged = np.sort(np.hstack([best, distances * count + near]), axis=1)
        merged[np.diff(merged, axis=1, prepend=-1) == 0] = nothing
        best = np.sort(merged, axis=1)[:, :k]
    return np.where(best < nothing, best % count, -1)


def _by_index(texts: Sequence[str], k: int) -> np.ndarray:
    return Bm25.of(texts).search(texts, k).positions


FINDERS: dict[str, Callable[[Sequence[str], int], np.ndarray]] = {
    "index": _by_index,
    "simhash": _by_simhash,
}
