"""Plain fine-tuning of a whole encoder, and the training rows as the vectors that it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import nn

from gongdan.classify.examples import Examples
from gongdan.classify.splits import text_split
from gongdan.encoder import loop
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.learning.held_out import Split
from gongdan.learning.training_options import Options
from gongdan.methods.levy_elm.elm import ElmFitness

_LEARNING_RATE = 4e-5  # for an encoder 768 wide
_TOKENS_A_BATCH = 2048


@dataclass(frozen=True)
class TunedEncoder:
    """A fine-tuned encoder, exported, with the output layer that it learned."""

    encoder: ServedEncoder
    weights: np.ndarray  # of the output layer that it was tuned with, the bias last
    epochs: float

    def features(self, texts: list[str]) -> np.ndarray:
        """A vector for each text."""
        return self.encoder.run(self.encoder.tokens.cut(texts))


def tune(examples: Examples, rows: np.ndarray, options: Options) -> TunedEncoder:
    """Fine-tune on the given rows, unless the settings freeze the encoder."""
    with loop.seeded(options.seed):
        encoder = Encoder(encoder_folder(options.encoder or TO_FINE_TUNE), plain=True)
        pieces = encoder.tokens.cut([examples.texts[row] for row in rows])
        encoder.head = head = nn.Linear(encoder.width, len(examples.classes))
        targets, epochs = torch.from_numpy(examples.targets[rows]).to(loop.device()), 0.0

        def loss(batch: loop.Rows) -> torch.Tensor:
            scores = encoder([pieces[row] for row in batch])
            return nn.functional.cross_entropy(scores, targets[batch])

        if not options.settings.get("frozen"):
            lengths = [len(piece.ids) for piece in pieces]
            size = int(np.clip(_TOKENS_A_BATCH / np.mean(lengths), 8, 32))
            rate = _LEARNING_RATE * 768 / encoder.width
            plan = loop.TrainingPlan(
                options.settings["epochs"], rate, size, options.seed, options.deadline
            )
            epochs = loop.train(encoder, loss, lengths, plan)
    encoder.head = nn.Identity()
    weights = torch.vstack([head.weight.T, head.bias]).detach().cpu().numpy()
    return TunedEncoder(
        encoder.export(pieces[:: len(pieces) // 200 + 1])[0], weights, round(epochs, 2)
    )


@dataclass(frozen=True)
class EncodedRows:
    """The rows as vectors, each extracted once. The encoder saw only the training rows."""

    examples: Examples
    split: Split
    tuning: TunedEncoder
    held: np.ndarray
    training: Callable[[], np.ndarray]  # `bert` never needs these

    @classmethod
    def of(cls, examples: Examples, options: Options) -> Self:
        """Split the examples and tune an encoder, or reuse one tuned on the same rows."""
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
