"""The training rows as vectors, each extracted once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from gongdan.classify.examples import Examples
from gongdan.classify.splits import text_split
from gongdan.learning.held_out import Split
from gongdan.learning.options import Options
from gongdan.methods.levy_elm.elm import ElmFitness
from gongdan.methods.levy_elm.fine_tuning import Tuning, tune


@dataclass(frozen=True)
class Encoded:
    """The encoder has seen the split's training rows only."""

    examples: Examples
    split: Split
    tuning: Tuning
    held: np.ndarray
    training: Callable[[], np.ndarray]  # `bert` never needs these

    @classmethod
    def of(cls, examples: Examples, options: Options) -> Self:
        split = text_split(examples, options)
        key = options.seed, not options.settings.get("frozen") and options.settings["epochs"]
        tuning = options.once(("tuning", key), lambda: tune(examples, split.train, options))

        def features(side: int) -> np.ndarray:
            texts = [examples.texts[row] for row in split[side]]
            return options.once(("features", side, key), lambda: tuning.features(texts))

        return cls(examples, split, tuning, features(1), partial(features, 0))

    def elm_fitness(self, hidden: int) -> tuple[ElmFitness, np.ndarray]:
        """The fitness, and the half of the held-out rows that it validates on."""
        (train, held), examples = self.split, self.examples
        searched = np.unique(examples.groups[held], return_inverse=True)[1] % 2 == 0
        features = np.vstack([self.training(), self.held[searched]])
        targets = examples.targets[np.concatenate([train, held[searched]])]
        return ElmFitness(features, targets, len(train), len(examples.classes), hidden), searched
