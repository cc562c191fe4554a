"""The `accurate` matcher: `fast`, then a cross-encoder for the pairs it is unsure of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.encoder.stage import Stage
from gongdan.encoder.tokens import Piece, Tokens
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options
from gongdan.match.fast import PairModel
from gongdan.match.pairs import Pairs, pair_split, shorter_first

_LAYERS_A_PAIR = 3.6


@dataclass(frozen=True)
class PairCascade:
    """The linear model, and the encoder that refines it where that paid."""

    linear: PairModel
    stage: Stage | None

    @classmethod
    def check(cls, options: Options) -> None:
        """Fail at once if the encoder cannot be had."""
        encoder_folder(options.encoder or TO_FINE_TUNE)

    @classmethod
    def fit(cls, pairs: Pairs, options: Options) -> tuple[Self, HeldOut]:
        """The fitted method, and its scores for pairs that it did not train on."""
        from gongdan.encoder.pretrained import Encoder
        from gongdan.encoder.stage_training import DEEPEST, Task, tune_stage

        split = pair_split(pairs, options)
        # Neither stage trains on the validation pairs, so a base can fit its threshold on them.
        linear, held = PairModel.fit_on(pairs, split.train, options.seed)
        checked = pairs.subset(split.test)
        validation = HeldOut(split.test, linear.scores(checked.firsts, checked.seconds), {})
        encoder = Encoder(encoder_folder(options.encoder or TO_FINE_TUNE), DEEPEST)
        pieces, starts = _pieces(encoder.tokens, pairs.firsts, pairs.seconds)
        task = Task(pieces, starts, pairs.same, split.train, validation, 1.0, _LAYERS_A_PAIR)
        stage, result = tune_stage(encoder, task, options)
        return cls(linear, stage), HeldOut(
            result.rows, result.scores, held.chosen | result.chosen, split.train
        )

    def scores(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """A row a pair: the scores of different and same."""
        linear = self.linear.scores(firsts, seconds)
        if self.stage is None:
            return linear
        tokens = self.stage.encoder.tokens
        return self.stage.refine(
            linear,
            lambda rows: _pieces(tokens, [firsts[r] for r in rows], [seconds[r] for r in rows]),
        )

    def save(self, bundle: Bundle) -> None:
        """Add the method's files to the bundle."""
        self.linear.save(bundle)
        if self.stage:
            self.stage.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The method that `save` stored."""
        return cls(
            PairModel.load(bundle), Stage.load(bundle) if "gate.json" in bundle.files else None
        )


def _pieces(
    tokens: Tokens, firsts: Sequence[str], seconds: Sequence[str]
) -> tuple[list[Piece], np.ndarray]:
    ordered = shorter_first(firsts, seconds, tokens.folding)
    pieces = tokens.pairs([pair[0] for pair in ordered], [pair[1] for pair in ordered])
    return pieces, np.arange(len(pieces) + 1)
