"""Finding the tickets that were filed again, so that validation sees each only once.

A repost, a reminder or the same words with another phone number would let a model be tested on
what it has learned by heart. A template that fills the history would set the threshold alone.
Both show as shingles, runs of three characters, that rows share.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gongdan.kernels.compiler import kernel
from gongdan.kernels.hash_table import joined, joined_each, number_keys
from gongdan.kernels.sorting import sort_with
from gongdan.text.folding import packed

_SHINGLE = 3
_ZERO, _NINE = ord("0"), ord("9")
_MOST_SHINGLES = 4_000_000  # past this, the same random part of them is read in every text
_LEAST_COSINE = 0.35  # between repeats, with shingles weighted by their rarity
_LEADERS_A_SHINGLE = 24
_TEMPLATE_PART = 0.25  # of a text's shingles
_TEMPLATE_ROWS = (5, 0.004)  # one template counts as this many rows, or this share of all
_SET_WORDINGS = (100, 2.5)  # fewer groups than this, of this many texts each


class Repeats(NamedTuple):
    """`groups` is equal for a ticket and its repeats. Validation rests on the `counted` rows."""

    groups: np.ndarray
    counted: np.ndarray
    set_wordings: bool = False  # a few sentences make up the history, so only equal texts repeat


def exact_groups(bare_forms: Sequence[str]) -> np.ndarray:
    """One number a row, shared by the texts that have the same bare form."""
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(text, len(seen)) for text in bare_forms], np.int64)


def find_near_repeats(bare_forms: Sequence[str], targets: np.ndarray) -> Repeats:
    """Group the texts that are mostly the same, whatever their labels.

    Grouping by label too would hold out a text's right twins and train on its wrong ones.
    """
    exact = exact_groups(bare_forms)
    firsts = np.unique(exact, return_index=True)[1]
    codes, offsets = packed([bare_forms[row] for row in firsts.tolist()])
    keys, starts = _shingles(codes, offsets, len(codes) // _MOST_SHINGLES + 1)
    sizes, classes = np.diff(starts), targets[firsts]
    anywhere = number_keys(keys)[1]
    holders = np.bincount(anywhere)[anywhere]
    rarity = np.square(np.log((len(firsts) + 1) / holders), dtype=np.float32)
    leaders = _leaders(anywhere, starts, rarity, np.argsort(sizes, kind="stable"), _LEAST_COSINE)
    groups = np.unique(leaders, return_inverse=True)[1]
    if groups.max() < min(_SET_WORDINGS[0], len(firsts) / _SET_WORDINGS[1]):
        return Repeats(exact, np.isin(np.arange(len(exact)), firsts), set_wordings=True)

    chosen = np.unique(groups, return_index=True)[1]
    is_chosen = np.repeat(np.isin(np.arange(len(firsts)), chosen), sizes)
    own = number_keys(joined_each(keys, np.repeat(classes, sizes)))[1]
    in_class, in_all = (np.bincount(n, is_chosen)[n] for n in (own, anywhere))
    # Wording that every class uses, such as a form's fixed sentences, makes no ticket easy.
    telling = np.where(in_class >= 0.8 * in_all, in_class, 0).astype(np.int64)
    sharers = _template_sizes(telling, starts)[chosen]
    counted = np.zeros(len(exact), bool)
    counted[firsts[chosen[_thinned(sharers)]]] = True
    return Repeats(groups[exact], counted)


def _thinned(sharers: np.ndarray) -> np.ndarray:
    """Which rows count, when each has that many others on its template."""
    fewest, share = _TEMPLATE_ROWS
    weights = np.minimum(max(fewest, share * len(sharers)) / np.maximum(sharers, 1), 1)
    # Where nearly all rows are templated, none crowds out the others, and all may count.
    ranked = np.sort(weights)
    usual = ranked[np.searchsorted(ranked.cumsum(), 0.85 * ranked.sum())] if len(ranked) else 1
    return np.random.default_rng(0).random(len(weights)) * usual <= weights


@kernel
def _shingles(codes: np.ndarray, offsets: np.ndarray, every: int) -> tuple[np.ndarray, np.ndarray]:
    """Each text's distinct shingles end to end, without its digits. A short text is one shingle."""
    keys, starts = np.empty(len(codes) + len(offsets), np.int64), np.zeros_like(offsets)
    words = np.empty(len(codes), np.int64)
    for text in range(len(offsets) - 1):
        own, length, found = codes[offsets[text] : offsets[text + 1]], 0, starts[text]
        for code in own:
            words[length] = code
            length += not _ZERO <= code <= _NINE
        for place in range(0 if length else len(own)):
            words[place], length = own[place], place + 1
        for first in range(max(length - _SHINGLE + 1, 1)):
            key = 1
            for place in range(first, min(first + _SHINGLE, length)):
                key = joined(key, words[place])
            keys[found] = key
            found += (key >> 8) % every == 0
        mine, distinct = keys[starts[text] : found], 0
        sort_with(mine, mine)
        for key in mine:
            mine[distinct] = key
            distinct += distinct == 0 or key != mine[distinct - 1]
        starts[text + 1] = starts[text] + distinct
    return keys[: starts[-1]], starts


@kernel
def _leaders(
    shingles: np.ndarray, starts: np.ndarray, rarity: np.ndarray, order: np.ndarray, least: float
) -> np.ndarray:
    """Each text joins the leader that it is most like, or else leads. So no chains form."""
    leaders, weights = np.arange(len(order)), np.zeros(len(order))
    shared, met = np.zeros(len(order)), np.empty(len(order), np.int64)
    # For each shingle, a linked list of the leaders that hold it.
    latest, before = np.full(len(shingles), -1, np.int32), np.empty(len(shingles), np.int32)
    holder = np.empty(len(shingles), np.int32)
    for text in order:
        count, best = 0, least
        for place in range(starts[text], starts[text + 1]):
            weights[text] += rarity[place]
            entry, steps = latest[shingles[place]], 0
            while entry >= 0 and steps < _LEADERS_A_SHINGLE:
                if shared[holder[entry]] == 0:
                    met[count] = holder[entry]
                    count += 1
                shared[holder[entry]] += rarity[place] + 1e-12
                entry, steps = before[entry], steps + 1
        for leader in met[:count]:
            part = shared[leader] / np.sqrt(weights[leader] * weights[text])
            if part >= best:
                leaders[text], best = leader, part
            shared[leader] = 0
        if leaders[text] == text:
            for place in range(starts[text], starts[text + 1]):
                holder[place], before[place] = text, latest[shingles[place]]
                latest[shingles[place]] = place
    return leaders


@kernel
def _template_sizes(holders: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each text, how many rows hold the commonest quarter of its shingles. Sorts `holders`."""
    sizes = np.zeros(len(starts) - 1)
    for text in range(len(sizes)):
        own = holders[starts[text] : starts[text + 1]]
        sort_with(own, own)
        if len(own):
            sizes[text] = own[-1 - int(_TEMPLATE_PART * len(own))]
    return sizes
