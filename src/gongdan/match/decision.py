"""The one answer to "is this the same question?", for `ask`, `match`, `dedupe` and the server.

A hard fact forbids a match. Questions that differ in no content word are the same. Between the two,
only something learned can say yes: a matcher, or a base's own wordings.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from gongdan.match.differences import (
    CODE,
    NEGATION,
    QUANTITY,
    THINGS,
    TOPIC,
    WordDifference,
    exchanged,
    hard_difference,
)
from gongdan.match.features import overlap
from gongdan.text.questions import Question, clauses, usual_forms

REWORDING_SCORE = 0.9  # with no model, a rewording scores from here to 1, and others under it
FAINT_OVERLAP = 0.35  # texts that share less are neither rewordings nor near misses
_NEARLY_EQUAL = 0.5
_OTHERWISE_EQUAL = 1  # character
_MOST_EXAMINED = 6000
_FEWEST_DETAILS, _DETAIL_SHARE = 20, 0.4


class Comparison(NamedTuple):
    """What the rules say of two questions."""

    forbidden: str | None  # the kind of hard fact in which they differ
    words: WordDifference

    @classmethod
    def of(cls, first: Question, second: Question, idle: Container[str] = ()) -> "Comparison":
        """`idle` words are known to make no difference."""
        if forbidden := hard_difference(first, second):
            return cls(forbidden, WordDifference({}, {}, False, False))
        return cls(None, WordDifference.of(first, second, idle))

    @property
    def difference(self) -> str | None:
        """The kind of any difference at all; None for a plain rewording."""
        return self.forbidden or self.words.kind

    def score(self, shared_wording: float) -> float:
        """The score that needs no model."""
        if self.difference:
            return 0.0 if self.forbidden else REWORDING_SCORE * min(shared_wording, 0.99)
        return 1 - (1 - REWORDING_SCORE) * (1 - shared_wording)


def far_apart(first: Question, second: Question, idle: str = "", added: int = 0) -> bool:
    """Whether too many characters differ for a rewording. This needs no segmenting, so it is quick.

    `idle` characters do not count, and one side may have up to `added` of its own.
    """
    ours, theirs = first.content_characters, second.content_characters
    ours, theirs = (ours - theirs).difference(idle), (theirs - ours).difference(idle)
    if ours and theirs:
        return True
    own, form = (ours, first.form) if ours else (theirs, second.form)
    if len(own) <= max(added, 1):
        return False
    # Two words may be longer by a character each, but two characters in a row are a new word.
    both = "".join(own)
    return len(own) > 2 or both in form or both[::-1] in form


def is_rewording(first: Question, second: Question, comparison: Comparison) -> bool:
    """Whether the two are the same on their words alone. 怎么办 and 我想问怎么弄 say too little."""
    if first.exact == second.exact:
        return bool(first.exact)
    return not comparison.difference and bool(first.content_words or first.values)


def rule_scores(firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
    """Each pair's score with no model. It reaches REWORDING_SCORE for the same question."""
    forms = usual_forms(firsts), usual_forms(seconds)
    scores = overlap(*forms)
    for row, (first, second) in enumerate(zip(*(map(Question, f) for f in forms), strict=True)):
        comparison = Comparison.of(first, second)
        if not far_apart(first, second) and is_rewording(first, second, comparison):
            scores[row] = 1 if first.exact == second.exact else comparison.score(scores[row])
        else:
            scores[row] = min(comparison.score(scores[row]), REWORDING_SCORE * scores[row])
    return scores


def within_rules(
    probabilities: np.ndarray,
    firsts: Sequence[str],
    seconds: Sequence[str],
    ceiling: float,
    idle: Container[str],
    details: Container[str],
) -> np.ndarray:
    """A matcher's probabilities, with 1 for equal pairs and at most `ceiling` for forbidden ones.

    Labelled pairs hold too few that differ in just one thing for a model to learn them, so those
    are held down too, unless the pairs showed the words to be `idle`. `details` are the
    kinds of fact that the pairs showed to be unimportant among other changes.
    """
    alike, ruled = overlap(firsts, seconds), probabilities.copy()
    rows = np.flatnonzero((alike >= _NEARLY_EQUAL) | (probabilities > ceiling)).tolist()
    sides = (map(Question, usual_forms([side[row] for row in rows])) for side in (firsts, seconds))
    for row, first, second in zip(rows, *sides, strict=True):
        if first.exact and first.exact == second.exact:
            ruled[row] = 1
        elif ruled[row] > ceiling and (
            _fact_forbids(first, second, details)
            or (alike[row] >= _NEARLY_EQUAL and only_swapped(first, second, idle))
        ):
            ruled[row] = ceiling
    return ruled


def mere_details(firsts: Sequence[str], seconds: Sequence[str], same: Sequence[int]) -> list[str]:
    """The kinds of fact in which many like pairs differ that are still labelled the same.

    One desk gives the same advice whatever the blood sugar's reading; at another, numbers decide.
    """
    rows = np.flatnonzero(overlap(firsts, seconds) >= FAINT_OVERLAP)[:_MOST_EXAMINED].tolist()
    sides = (map(Question, usual_forms([side[row] for row in rows])) for side in (firsts, seconds))
    kinds = [hard_difference(first, second) for first, second in zip(*sides, strict=True)]
    alike = [kind for kind, row in zip(kinds, rows, strict=True) if same[row] == 1]
    return [
        kind
        for kind in (NEGATION, QUANTITY)
        if alike.count(kind) >= max(_FEWEST_DETAILS, _DETAIL_SHARE * kinds.count(kind))
    ]


def _fact_forbids(first: Question, second: Question, details: Container[str]) -> bool:
    if (kind := hard_difference(first, second)) is None:
        return False
    others = len(first.content_characters ^ second.content_characters)
    return kind not in details or others <= _OTHERWISE_EQUAL


def only_swapped(first: Question, second: Question, idle: Container[str] = ()) -> bool:
    """Whether the two are equal but for a thing that is swapped for another, or changes places."""
    differing = first.characters.keys() ^ second.characters.keys()
    if len(differing) > 8:
        return False
    words = WordDifference.of(first, second, idle)
    if not differing <= set("".join([*words.ours, *words.theirs])):
        return False
    return words.redirected or (_has_thing(words.ours) and _has_thing(words.theirs))


def turns_on_one_word(question: Question, closest: Question, wordings: Sequence[str]) -> bool:
    """Whether a question parts from an answer's wordings by a word that none of them has.

    The word stands for one that they all have, or is all that was changed in one or put into it.
    """
    words = WordDifference.of(question, closest)
    differing = question.characters.keys() ^ closest.characters.keys()
    new = {w: tag for w, tag in words.ours.items() if not any(w in form for form in wordings)}
    if not new:
        return not differing and words.redirected
    holders = max((sum(word in form for form in wordings) for word in words.theirs), default=0)
    if holders == len(wordings) > 2 and _has_thing(new):
        return True
    if len(differing) > 8 or 2 * len(differing) > len(closest.characters):
        return False
    return 2 * holders > len(wordings) or (
        _has_thing(new)
        and any(
            all(parts := question.exact.partition(word)) and parts[0] + parts[2] == closest.exact
            for word in new
        )
    )


def repeat_difference(
    first: Question, second: Question, idle: Container[str] = (), things_only: bool = False
) -> str | None:
    """Why two tickets are no repeats of each other, if they are not.

    Unlike a question that gets an answer, a repeat may add a remark or a detail of its own. It may
    not put a thing into words that they share, as 异地 in 公积金异地贷款.
    """
    forbidden, words = Comparison.of(first, second, idle)
    if forbidden:
        return forbidden
    if things_only:
        things = _has_thing(words.ours) and _has_thing(words.theirs)
        return TOPIC if things or (words.redirected and exchanged(first, second)) else None
    if words.redirected and (_ask_apart(first, second) or exchanged(first, second)):
        return TOPIC
    swapped = words.ours and words.theirs
    if swapped or _narrows(first, words.ours, second) or _narrows(second, words.theirs, first):
        return words.kind
    return None


def _has_thing(words: dict[str, str]) -> bool:
    return any(tag.startswith((*THINGS, CODE)) for tag in words.values())


def _ask_apart(first: Question, second: Question) -> bool:
    return bool(first.asks and second.asks and not first.asks & second.asks)


def _narrows(own: Question, added: dict[str, str], other: Question) -> bool:
    """Whether an added thing stands where the other text runs on without it."""
    things = [word for word, tag in added.items() if tag.startswith(("n", "b", "j", CODE))]
    for thing in things[:20]:
        before, _, after = own.exact.partition(thing)
        if before + after == other.exact and thing not in clauses(own.form):
            return True
        if before and after and before[-2:] + after[:2] in other.exact:
            return True
    return False
