"""The `accurate` classifier."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.examples import Examples
from gongdan.classify.fast.cross_validation import fit_linear
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.splits import text_split
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.encoder.stage import Stage
from gongdan.learning.calibration import label_trust
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options

_LAYERS_A_TEXT = 2.4
_MOST_REPEATS = 10


@dataclass(frozen=True)
class Cascade:
    """The linear model, and a tuned encoder for the texts that it is unsure of."""

    linear: LinearModel
    stage: Stage

    @classmethod
    def check(cls, options: Options) -> None:
        """Fail at once if there is no encoder to tune."""
        encoder_folder(options.encoder or TO_FINE_TUNE)

    @classmethod
    def fit(cls, examples: Examples, options: Options) -> tuple[Self | None, HeldOut]:
        """The cascade and its held-out scores. None where the linear model is as good."""
        from gongdan.encoder.pretrained import Encoder
        from gongdan.encoder.stage_training import DEEPEST, Task, easy_half, tune_stage

        linear = fit_linear(examples, options)
        held = linear.held_out
        chosen = np.isin(held.rows, text_split(examples, options).test)
        validation = HeldOut(held.rows[chosen], held.scores[chosen], {})
        usable = np.ones(len(examples.texts), bool)
        usable[validation.rows] = False
        usable[easy_half(held, examples.targets)] = False
        if linear.ceiling < 1:
            usable[held.rows[label_trust(held.scores, examples.targets[held.rows]) < 0.3]] = False

        encoder = Encoder(encoder_folder(options.encoder or TO_FINE_TUNE), DEEPEST)
        names = examples.telling_names()
        pieces, starts = encoder.tokens.windows([*examples.texts, *names.values()])
        name_rows = len(examples.texts) + np.arange(len(names))
        task = Task(
            pieces,
            starts,
            targets=np.concatenate([examples.targets, np.array(list(names), np.int64)]),
            train=np.concatenate([np.flatnonzero(usable), name_rows, name_rows]),
            linear=validation,
            ceiling=linear.ceiling,
            layers_a_row=_LAYERS_A_TEXT,
            balance=held.chosen["balance"],
        )
        stage, held_out = tune_stage(encoder, task, options)
        if stage is None:
            return None, replace(held, chosen=held_out.chosen)
        return cls(linear.model, stage), _pooled(stage, held, held_out)

    def scores(self, texts: list[str]) -> np.ndarray:
        """A row of class scores for each text."""
        windows, (linear_scores, _) = self.stage.encoder.tokens.windows, self.linear.scores(texts)
        return self.stage.refine(linear_scores, lambda rows: windows([texts[row] for row in rows]))

    def save(self, bundle: Bundle) -> None:
        """Add the encoder's stage to a bundle."""
        self.stage.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The cascade that `save` stored."""
        return cls(LinearModel.load(bundle), Stage.load(bundle))


def _pooled(stage: Stage, linear: HeldOut, validation: HeldOut) -> HeldOut:
    """The cascade's scores for calibration, from as many rows as possible.

    Every cross-validated row that passes the gate counts. The validation rows that do not are
    repeated, to stand for the others like them. Where they are too few for that, the rest keep
    the linear model's scores, which errs on the cautious side.
    """
    unsure = stage.gate.unsure(linear.scores)
    encoded = np.flatnonzero(np.isin(validation.rows, linear.rows[unsure]))
    repeated = np.resize(encoded, min(len(unsure), _MOST_REPEATS * len(encoded)))
    alone = np.delete(np.arange(len(linear.rows)), unsure[: len(repeated)])
    scores = [
        linear.scores[alone] * np.float32(stage.gate.inverse_temperature),
        validation.scores[repeated],
    ]
    rows = np.concatenate([linear.rows[alone], validation.rows[repeated]])
    return HeldOut(rows, np.vstack(scores), validation.chosen)
