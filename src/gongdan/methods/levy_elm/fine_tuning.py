"""Plain fine-tuning of a whole encoder, and the vectors that it then gives."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from gongdan.classify.examples import Examples
from gongdan.encoder import loop
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.learning.options import Options

_LEARNING_RATE = 4e-5  # for an encoder 768 wide
_TOKENS_A_BATCH = 2048


@dataclass(frozen=True)
class Tuning:
    encoder: ServedEncoder
    weights: np.ndarray  # of the output layer that it was tuned with, the bias last
    epochs: float

    def features(self, texts: list[str]) -> np.ndarray:
        return self.encoder.run(self.encoder.tokens.cut(texts))


def tune(examples: Examples, rows: np.ndarray, options: Options) -> Tuning:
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
            plan = loop.Plan(options.settings["epochs"], rate, size, options.seed, options.deadline)
            epochs = loop.train(encoder, loss, lengths, plan)
    encoder.head = nn.Identity()
    weights = torch.vstack([head.weight.T, head.bias]).detach().cpu().numpy()
    return Tuning(encoder.export(pieces[:: len(pieces) // 200 + 1])[0], weights, round(epochs, 2))
