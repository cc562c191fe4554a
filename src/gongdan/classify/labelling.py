"""`Labelling`: which rows of a pile to label next, and how far the labels have come."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gongdan.classify.category_lists import CategoryList, as_categories
from gongdan.classify.labels import as_paths
from gongdan.classify.near_repeats import exact_groups
from gongdan.classify.pile import MOST_LABELS, Guesses, Pile, margins, room_for_rows
from gongdan.classify.preparing import (
    PICKED,
    RANDOM,
    as_draws,
    check_pile,
    listed_categories,
    listed_labels,
)
from gongdan.classify.trust import rows_needed
from gongdan.encoder.sentences import sentence_encoder
from gongdan.errors import InputError
from gongdan.learning.metrics import check_precision, wilson_interval
from gongdan.messages import Message
from gongdan.text.folding import bare_forms
from gongdan.text.inputs import as_texts

__all__ = ["PICKED", "RANDOM", "Estimate", "Labelling", "Pick"]

MOST_PICKS = 1000
_CANDIDATES = 2000
_RESERVED_ROWS = 600  # the head of the random order is never picked, or it would lose its hard rows
_RANDOM_SHARES = (0.2, 0.5)  # before and after this many labels:
_LABELS_THAT_TEACH = 200
_FEWEST_TO_ESTIMATE, _FOLDS = 20, 3
_SETTLED = 0.05  # the share of guesses that the last quarter of the labels changes


class Pick(NamedTuple):
    """A row to label, how it was drawn, and the likeliest categories, the best first."""

    row: int
    drawn: str
    suggestions: list[str]


@dataclass(frozen=True)
class Estimate:
    """How far labelling has come. Training measures again, and has the last word."""

    labelled: int
    random_rows: int
    accuracy: float | None
    accuracy_range: tuple[float, float] | None
    is_fair: bool  # whether the accuracy rests on randomly drawn rows
    still_helps: bool | None
    more_random_rows: int  # at the least, before any ticket is routed unseen

    @property
    def messages(self) -> list[Message]:
        """The same, for a person."""
        lines = [Message("starting.so_far", labelled=self.labelled, random=self.random_rows)]
        if self.accuracy_range:
            low, high = self.accuracy_range
            code = "starting.accuracy" if self.is_fair else "starting.rough_accuracy"
            lines.append(Message(code, accuracy=self.accuracy, low=low, high=high))
        if self.still_helps is not None:
            lines.append(Message("starting.helps" if self.still_helps else "starting.settled"))
        if self.more_random_rows:
            return [*lines, Message("starting.more_random", rows=self.more_random_rows)]
        return [*lines, Message("starting.enough_random")]


class Labelling:
    """Chooses the rows of a pile that teach most. It keeps no labels: each call is given them all.

    Parameters
    ----------
    texts : The pile, with any rows that are already labelled.
    categories : Names, or a mapping from names to descriptions.
    precision : The precision that routing is to reach.
    encoder : A hub name or a folder, to improve the choice and the suggestions.
    seed : The same seed gives the same rows.

    Examples
    --------
    >>> labelling = Labelling(texts, ["停电", "电费"])  # doctest: +SKIP
    >>> for row, how, suggestions in labelling.pick(labels, drawn):  # doctest: +SKIP
    ...     labels[row], drawn[row] = input(texts[row]), how
    """

    def __init__(
        self,
        texts: Iterable[Any],
        categories: CategoryList,
        *,
        precision: float = 0.95,
        encoder: str | Path | None = None,
        seed: int = 0,
    ) -> None:
        check_precision(precision)
        self.texts, self._precision, self._seed = as_texts(texts), precision, seed
        self._categories, wordings = listed_categories(as_categories(categories), 1)
        bare = bare_forms(self.texts)
        self._groups = exact_groups(bare)
        firsts = [row for row in np.unique(self._groups, return_index=True)[1] if bare[row]]
        check_pile(len(firsts), len(wordings))
        # An order by the texts themselves stays the same when rows are added or sorted.
        order = [zlib.crc32(f"{seed}{bare[row]}".encode(errors="replace")) for row in firsts]
        self._rows = np.array(firsts)[np.argsort(order, kind="stable")]
        self._room = min(len(firsts), room_for_rows(len(wordings)))
        self._wordings = [wordings[number] for number in range(len(wordings))]
        self._encode = sentence_encoder(encoder, self.texts).vectors if encoder else None
        self._pile = self._pile_of(self._rows[: self._room])

    def pick(
        self,
        labels: Iterable[Any],
        drawn: Iterable[str | None] | None = None,
        k: int = 25,
        besides: Sequence[int] = (),
        random_share: float | None = None,
    ) -> list[Pick]:
        """Up to `k` rows that have no label, were not drawn before and are not among `besides`.

        Some are drawn at random, to measure on. The rest are typical of what is still unsure.
        """
        if not 1 <= k <= MOST_PICKS:
            raise InputError("starting.bad_count", most=MOST_PICKS, count=k)
        given, (rows, targets) = self._read(labels, drawn)
        taken = np.append(np.flatnonzero(given != ""), besides).astype(np.int64)
        free = ~np.isin(self._groups[self._rows[: self._room]], self._groups[taken])
        free[rows[rows < self._room]] = False
        if random_share is None:
            random_share = _RANDOM_SHARES[len(rows) >= _LABELS_THAT_TEACH]
        # Rounded by the count so far, so that a caller who asks for one at a time gets both kinds.
        done = self._room - int(free.sum())
        randoms = int((done + k) * random_share + 1e-9) - int(done * random_share + 1e-9)
        reserved = min(_RESERVED_ROWS, self._room // 3)
        guesses = self._pile.guess(rows, targets)
        candidates = reserved + np.flatnonzero(free[reserved:])
        picked = self._most_telling(guesses, candidates, np.flatnonzero(~free), k - randoms)
        free[picked] = False
        chosen = dict.fromkeys(picked, PICKED)
        chosen |= dict.fromkeys(np.flatnonzero(free)[: k - len(picked)].tolist(), RANDOM)
        scores, names = self._pile.refined(guesses, rows, targets), self._categories.names
        # Mixed, so that stopping half way leaves some of each kind.
        mixed = np.random.default_rng(self._seed).permutation(np.array(list(chosen), np.int64))
        return [
            Pick(int(self._rows[p]), chosen[p], [names[n] for n in np.argsort(-scores[p])[:3]])
            for p in mixed.tolist()
        ]

    def estimate(
        self, labels: Iterable[Any], drawn: Iterable[str | None] | None = None
    ) -> Estimate:
        """How good the guesses are, whether more labels help, and what routing still takes."""
        given, (rows, targets) = self._read(labels, drawn)
        guesses = self._pile.guess(rows, targets)
        fair = np.isin(self._groups[self._rows[rows]], self._groups[given == RANDOM])
        scores, is_fair = guesses.left_out.copy(), bool(fair.sum() >= _FEWEST_TO_ESTIMATE)
        for fold in range(_FOLDS * is_fair):
            # As the user sees them: refined, which a formula for leaving a row out cannot follow.
            hidden = fair & (fair.cumsum() % _FOLDS == fold)
            known = rows[~hidden], targets[~hidden]
            scores[hidden] = self._pile.refined(self._pile.guess(*known), *known)[rows[hidden]]
        right = scores.argmax(axis=1) == targets
        needed = rows_needed(margins(scores)[fair], right[fair], self._precision)
        if len(rows) < _FEWEST_TO_ESTIMATE:
            return Estimate(len(rows), int(fair.sum()), None, None, False, None, needed)
        right = right[fair] if is_fair else right
        most = np.arange(len(rows)) % 4 > 0
        fewer = self._pile.guess(rows[most], targets[most]).scores
        changed = np.mean(fewer.argmax(axis=1) != guesses.scores.argmax(axis=1))
        accuracy = float(right.mean()), wilson_interval(right.sum(), len(right))
        helps = bool(changed > _SETTLED)
        return Estimate(len(rows), int(fair.sum()), *accuracy, is_fair, helps, needed)

    def guesses(self, labels: Iterable[Any]) -> list[str]:
        """A category's name for every row: its label, or else a guess. Empty for an empty text."""
        rows, targets = self._read(labels, None, whole=True)[1]
        numbers = self._pile.refined(self._pile.guess(rows, targets), rows, targets).argmax(axis=1)
        numbers[rows] = targets
        by_group = np.full(self._groups.max() + 1, -1)
        by_group[self._groups[self._rows]] = numbers
        return np.array([*self._categories.names, ""], object)[by_group[self._groups]].tolist()

    def unfamiliar(self, labels: Iterable[Any], share: float = 0.1) -> list[int]:
        """That share of the unlabelled rows least like any name or label, the least like first."""
        rows = self._read(labels, None)[1][0]
        order = np.argsort(self._pile.familiarity(rows), kind="stable")
        order = order[~np.isin(order, rows)]
        return self._rows[order[: int(np.ceil(share * len(order)))]].tolist()

    def _pile_of(self, rows: np.ndarray) -> Pile:
        return Pile([self.texts[row] for row in rows], self._wordings, self._encode, self._seed)

    def _read(
        self, labels: Iterable[Any], drawn: Iterable[str | None] | None, whole: bool = False
    ) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """How each row was drawn; then the labelled rows' places in the pile, and their classes."""
        paths = listed_labels(self._categories, as_paths(labels))
        if len(paths) != len(self.texts):
            raise InputError("classify.unequal_labels", texts=len(self.texts), labels=len(paths))
        labelled = {row: path for row, path in enumerate(paths) if path}
        by_group = np.full(self._groups.max() + 1, -1)
        by_group[self._groups[list(labelled)]] = self._categories.numbers(list(labelled.values()))
        targets = by_group[self._groups[self._rows]]
        # A pile too large to hold takes in its other rows once they are labelled.
        wanted = (targets >= 0) | whole | (np.arange(len(targets)) < self._pile.size)
        if wanted[self._pile.size :].any():
            order = np.argsort(~wanted, kind="stable")
            self._rows, targets = self._rows[order], targets[order]
            self._pile = self._pile_of(self._rows[: wanted.sum()])
        rows = np.flatnonzero(targets >= 0)[:MOST_LABELS]
        return as_draws(drawn, len(paths)), (rows, targets[rows])

    def _most_telling(
        self, guesses: Guesses, candidates: np.ndarray, taken: np.ndarray, count: int
    ) -> list[int]:
        """Greedily, the rows that stand closest to most unsure rows not yet stood for."""
        rng = np.random.default_rng([self._seed, len(taken)])
        rows, vectors = rng.permutation(candidates)[:_CANDIDATES], self._pile.vectors
        if count <= 0 or not len(rows):
            return []

        def likeness(others: np.ndarray) -> np.ndarray:
            cosines = np.maximum(vectors[rows] @ vectors[others].T, 0)
            return cosines * cosines * cosines

        ranks = np.argsort(np.argsort(-margins(guesses.scores[rows])))
        doubt = ((1 + ranks) / len(rows)).astype(np.float32) ** (2 * bool(len(guesses.trust)))
        alike, covered = likeness(rows), likeness(taken[-MOST_LABELS:]).max(axis=1, initial=0)
        gains, chosen = np.maximum(alike - covered, 0) @ doubt, []
        for _ in range(min(count, len(rows))):
            chosen.append(best := int(gains.argmax()))
            closer = np.flatnonzero(alike[best] > covered)
            gained = np.clip(alike[closer], covered[closer, None], alike[best, closer, None])
            gains -= doubt[closer] @ (gained - covered[closer, None])
            covered[closer], gains[best] = alike[best, closer], -np.inf
        return rows[chosen].tolist()
