"""Learning from a base's own wordings how sure `ask` must be.

Wordings that share an answer are asked three ways: with only that wording left out of the base,
when the answer is right; with the whole answer left out; and with the word that the answer turns on
swapped for another, as in a question about another drug or another model. In the last two every
answer is wrong.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gongdan.cases.archive import Archive, sampled
from gongdan.cases.block import NO_ANSWER
from gongdan.cases.drafts import only_forwards
from gongdan.index.ranking import NO_HIT
from gongdan.match.answer_threshold import Calibration
from gongdan.match.differences import hard_difference
from gongdan.text.questions import Question

FEWEST_WORDINGS = 40
FEWEST_ANSWERS = 8
_MOST_REHEARSED = 600
# How many questions of each kind are expected for one that the base can answer.
_ABSENT, _NEAR_MISSES = 0.5, 0.5


class _Asked(NamedTuple):
    """Rehearsed questions, each with the key of its own answer."""

    texts: list[str]
    forms: list[str]
    keys: np.ndarray
    vectors: np.ndarray | None
    found: np.ndarray  # more neighbours than are weighed, since some will be left out


def rehearse(archive: Archive) -> Calibration | None:
    """None if too few answers have several wordings."""
    view, positions = archive.view, _reworded(archive)
    keys = view.answer_keys[positions]
    if len(positions) < FEWEST_WORDINGS or len(set(keys.tolist())) < FEWEST_ANSWERS:
        return None
    texts = [view.record(at)[1] for at in positions.tolist()]
    stored = _searched(
        archive, texts, keys, archive.stored_vectors(positions) if archive.encoder else None
    )
    own_answer = (view.answer_keys[stored.found] == keys[:, None]) & (stored.found != NO_HIT)
    kin = archive.forms_at(np.where(own_answer, stored.found, NO_HIT))
    # A repeat of the very question tests nothing.
    repeats = np.array(
        [[form == other for other in row] for form, row in zip(stored.forms, kin, strict=True)]
    )
    usable = (own_answer & ~repeats).any(axis=1)
    usable |= ~own_answer[:, -1] & (view.wordings(keys) > repeats.sum(axis=1))
    if usable.sum() < FEWEST_WORDINGS:
        return None
    outcomes = [
        _ask(archive, stored, repeats, 1.0 * usable),
        _ask(archive, stored, own_answer, _ABSENT * usable),
    ]
    swaps = _swapped_words(stored.forms, kin, keys.tolist())
    if changed := {
        row: texts[row].replace(*swap)
        for row, swap in enumerate(swaps)
        if swap and usable[row] and swap[0] in texts[row]
    }:
        rows, texts = [*changed], [*changed.values()]
        missing = _searched(archive, texts, keys[rows], archive.vectors(texts))
        originals = np.where(repeats, stored.found, NO_HIT)[rows]
        left_out = (missing.found[:, :, None] == originals[:, None, :]).any(axis=2)
        evidence, own, counts = _ask(archive, missing, left_out, _NEAR_MISSES)
        # With its new word, the question may rightly belong to another answer.
        outcomes.append((evidence, 0 * own, counts * own))
    evidence, right, counts = map(np.concatenate, zip(*outcomes, strict=True))
    calibration = Calibration.fit(evidence, right, counts)
    return calibration.with_outcomes(calibration.scores(evidence), right, counts, usable.sum())


def _reworded(archive: Archive) -> np.ndarray:
    """A sample of the cases that share a real answer with another."""
    view = archive.view
    if not view.has_answers:
        return np.empty(0, np.int64)
    shared = view.everything.allowed & (view.answer_keys != NO_ANSWER)
    shared &= view.wordings(view.answer_keys) > 1
    positions = sampled(view, np.flatnonzero(shared), _MOST_REHEARSED)
    records = [*map(view.record, positions.tolist())]
    forms = archive.stored_forms([record[1] for record in records])
    real = [bool(form) and not only_forwards(r[2]) for form, r in zip(forms, records, strict=True)]
    return positions[np.array(real, bool)]


def _searched(
    archive: Archive, texts: list[str], keys: np.ndarray, vectors: np.ndarray | None
) -> _Asked:
    found = archive.neighbours(archive.view.everything, texts, 2 * archive.width, vectors)
    return _Asked(texts, archive.forms(texts), keys, vectors, found.positions)


def _ask(
    archive: Archive, asked: _Asked, left_out: np.ndarray, counts: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The evidence for each best answer, whether it is the question's own, and its count."""
    order = np.argsort(left_out, axis=1, kind="stable")[:, : archive.width]
    positions = np.take_along_axis(np.where(left_out, NO_HIT, asked.found), order, 1)
    assessment = archive.assess(
        [*zip(asked.texts, asked.forms, strict=True)], positions, asked.vectors, asked.keys
    )
    best = np.take_along_axis(positions, np.minimum(assessment.best, archive.width - 1)[:, None], 1)
    allowed = [
        bool(other) and not hard_difference(Question(form), Question(other))
        for form, (other,) in zip(asked.forms, archive.forms_at(best), strict=True)
    ]
    keys = archive.view.answer_keys[best[:, 0]]
    given = np.array(allowed) & (archive.view.wordings(keys) > 1)
    return assessment.evidence, (keys == asked.keys).astype(float), counts * given


def _swapped_words(
    forms: Sequence[str], kin: Sequence[Sequence[str]], keys: Sequence[int]
) -> list[tuple[str, str] | None]:
    """For each form: a word that the answer's other wordings have too, and one to put for it."""
    words = [Question(form[:200]).content_words for form in forms]
    answers_with, by_tag = defaultdict(set), defaultdict(list)
    for own, key in zip(words, keys, strict=True):
        for word in own:
            answers_with[word].add(key)
    for word, tag in {word: tag for own in words for word, tag in own.items()}.items():
        by_tag[tag[0]].append(word)
    rng, swaps = random.Random(0), []
    for form, own, others in zip(forms, words, kin, strict=True):
        others = [other for other in others if other and other != form]
        holders = Counter(word for word in own for other in others if word in other)
        turning = [word for word, n in holders.items() if 2 * n > len(others)]
        swap = None
        # With one telling word there is no near miss: without it, the question is just another.
        if len(turning) > 1:
            word = rng.choices(turning, [1 / len(answers_with[w]) for w in turning])[0]
            other = rng.choice(by_tag[own[word][0]])
            swap = None if any(other in text for text in (form, *others)) else (word, other)
        swaps.append(swap)
    return swaps
