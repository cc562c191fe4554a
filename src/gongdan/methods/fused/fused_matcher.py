"""Fused similarity as a matcher. Labels only place the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.extras import require
from gongdan.learning.held_out import HeldOut, two_sided
from gongdan.learning.training_options import Options
from gongdan.match.pairs import Pairs
from gongdan.methods.fused.scorer import FusedScorer


@dataclass(frozen=True)
class FusedMatcher:
    """Scores pairs by fused similarity."""

    scorer: FusedScorer

    @classmethod
    def check(cls, options: Options) -> None:
        """Refuse, before any work, what could not be trained."""
        require("vectors", "fused-similarity")

    @classmethod
    def fit(cls, pairs: Pairs, options: Options) -> tuple[Self, HeldOut]:
        """Train word vectors on the pairs' texts, and score every pair."""
        texts = list(dict.fromkeys(pairs.firsts + pairs.seconds))
        model = cls(FusedScorer.fit(texts, seed=options.seed))
        scores = model.scores(pairs.firsts, pairs.seconds)
        return model, HeldOut(np.arange(len(scores)), scores, {})

    def scores(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """Each pair's scores for different and for same."""
        similarities = np.fromiter(map(self.scorer.similarity, firsts, seconds), np.float32)
        return two_sided(similarities - 0.5)

    def save(self, bundle: Bundle) -> None:
        """Add the scorer to a model's files."""
        self.scorer.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        return cls(FusedScorer.load(bundle))
