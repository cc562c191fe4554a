"""Categories that were renamed, merged, retired or added since a classifier was trained."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gongdan.classify.fast.linear_model import LinearModel
from gongdan.learning.calibration import merged_scores
from gongdan.text.folding import MARK, kinds_below

RETIRED = -1
# A text that holds these shares of a new category's name gives it these probabilities.
_SHARES, _PROBABILITIES = (0.25, 0.45, 1.0), (1e-6, 0.5, 0.9)


@dataclass(frozen=True)
class CategoryEdits:
    """`groups` has the category of each output: the classes learned, then those `added`.

    An added output is known only by its wording: a name, and perhaps a description.
    """

    groups: np.ndarray
    added: tuple[str, ...] = ()

    def regrouped(self, numbers: np.ndarray) -> Self:
        """The edits after each present category has become one of `numbers`, or is retired."""
        return type(self)(np.append(numbers, RETIRED)[self.groups], self.added)

    def with_output(self, number: int, wording: str) -> Self:
        """The edits with one more output, for the category of that number."""
        return type(self)(np.append(self.groups, number), (*self.added, wording))

    def outputs(
        self, texts: Sequence[str], scores: np.ndarray, scale: float, linear: LinearModel
    ) -> np.ndarray:
        """The learned classes' scores, then the added ones' at the inverse temperature `scale`."""
        if not self.added:
            return scores
        forms = kinds_below(texts, MARK, linear.folding)
        shares = [_share_held(forms, phrases, linear) for phrases in self._phrases]
        chances = np.interp(np.column_stack(shares), _SHARES, _PROBABILITIES)
        learned = np.logaddexp.reduce(scores * scale, axis=1, keepdims=True)
        added = (learned + np.log(chances / (1 - chances))) / scale
        return np.hstack([scores, added.astype(np.float32)])

    def merged(self, outputs: np.ndarray, scale: float) -> np.ndarray:
        """A score for each category, and a last one for all that are retired, if any is."""
        groups = np.where(self.groups == RETIRED, self.groups.max() + 1, self.groups)
        return merged_scores(outputs, groups, scale)

    def as_dict(self) -> dict[str, Any]:
        """The form that is saved."""
        return {"groups": self.groups.tolist(), "added": self.added}

    @cached_property
    def _phrases(self) -> list[list[str]]:
        return [re.findall(r"\w{2,}", wording) or [wording] for wording in self.added]


def _share_held(forms: list[str], phrases: list[str], linear: LinearModel) -> np.ndarray:
    """For each text, the most that it holds of any phrase's character pairs, by their rarity."""
    best = np.zeros(len(forms))
    for phrase in filter(None, kinds_below(phrases, MARK, linear.folding)):
        pairs = [phrase[start : start + 2] for start in range(max(len(phrase) - 1, 1))]
        weights = linear.rarity(pairs)
        held = np.array([[pair in form for form in forms] for pair in pairs], np.float32)
        # A phrase of everyday words, such as 问题, says little even when all of it is there.
        best = np.maximum(best, weights @ held / max(weights.sum(), 1.2))
    return best
