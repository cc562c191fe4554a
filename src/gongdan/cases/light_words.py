"""Words that a question may add or leave out, in a large base with one wording an answer.

Such a base has no rewordings to rehearse on. It still shows which words are everywhere, as 患者 is
in a medical one, and which of those part two of its own answers.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan.cases.archive import Archive, sampled
from gongdan.cases.block import NO_ANSWER
from gongdan.match.decision import Comparison
from gongdan.match.differences import CODE, QUANTITY
from gongdan.match.features import overlap
from gongdan.text.questions import Question

LIGHT_WORDS_PRECISION = 0.9  # asking for more than this leaves only plain rewordings

_FEWEST_CASES = 1000
_SAMPLE, _PARTNERS = 2000, 4
_COMMON_SHARE = 0.01
_MOST_ADDED = 2
_LEAST_OVERLAP = 0.55
_POINTING_TAGS = ("f", "b", "s", CODE, QUANTITY)  # such as 左, 男 and E01


@dataclass(frozen=True)
class LightWords:
    """`common` words and single characters are light, unless they are `telling`."""

    common: frozenset[str]
    telling: frozenset[str]

    @classmethod
    def of(cls, archive: Archive) -> Self | None:
        """None for a base too small to show what is common."""
        view = archive.view
        live = np.flatnonzero(view.everything.allowed)
        if len(live) < _FEWEST_CASES:
            return None
        positions = sampled(view, live, _SAMPLE)
        texts = [view.record(at)[1] for at in positions.tolist()]
        questions = [Question(form[:200]) for form in archive.stored_forms(texts)]
        counts = Counter(word for question in questions for word in question.content_words)
        common = frozenset(w for w, n in counts.items() if n >= _COMMON_SHARE * len(questions))
        if not view.has_answers:
            return cls(common, frozenset())

        near = view.everything.lexical.search(view.dictionary.unify(texts), _PARTNERS).positions
        keys = view.answer_keys[near]
        parted = (keys != NO_ANSWER) & (keys != view.answer_keys[positions, None])
        rows, places = np.nonzero(parted)
        (others,) = archive.forms_at(near[rows, places][None])
        alike, telling = overlap([questions[row].form for row in rows], others), set[str]()
        for at in np.flatnonzero(alike >= _LEAST_OVERLAP).tolist():
            added = _added(Comparison.of(questions[rows[at]], Question(others[at][:200])))
            telling.update(added if len(added) == 1 else ())
        return cls(common, frozenset(telling))

    def all_that_differs(self, comparison: Comparison, shared_wording: float) -> bool:
        """Whether one of two questions only adds a light word or two to the other."""
        added = _added(comparison) if shared_wording >= _LEAST_OVERLAP else {}
        return 0 < len(added) <= _MOST_ADDED and all(
            (word in self.common or len(word) == 1)
            and word not in self.telling
            and tag not in _POINTING_TAGS
            for word, tag in added.items()
        )


def _added(comparison: Comparison) -> dict[str, str]:
    words = comparison.words
    return {} if words.swapped or words.negated else words.ours or words.theirs
