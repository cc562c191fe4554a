"""The `accurate` classifier."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.methods.accurate.stage import Stage
from gongdan.methods.calibration import label_trust
from gongdan.methods.protocols import Examples, HeldOut, Options
from gongdan.methods.validation import validation_rows
from gongdan.neural.source import TO_FINE_TUNE, encoder_folder

if TYPE_CHECKING:
    from gongdan.methods.linear.tuning import Tuned

_LAYERS_A_TEXT = 2.4
_MOST_REPEATS = 10


@dataclass(frozen=True)
class Cascade:
    stage: Stage

    @classmethod
    def check(cls, options: Options) -> None:
        encoder_folder(options.encoder or TO_FINE_TUNE)

    @classmethod
    def fit(
        cls, examples: Examples, linear: "Tuned", options: Options
    ) -> tuple[Self | None, HeldOut]:
        from gongdan.methods.accurate.tuning import DEEPEST, Task, easy_half, tune_stage
        from gongdan.neural.encoder import Encoder

        held = linear.held_out
        validation = validation_rows(examples, held, options)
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
        return cls(stage), _pooled(stage, held, held_out)

    def refine(self, texts: list[str], linear_scores: np.ndarray) -> np.ndarray:
        windows = self.stage.encoder.tokens.windows
        return self.stage.refine(linear_scores, lambda rows: windows([texts[row] for row in rows]))

    def save(self, bundle: Bundle) -> None:
        self.stage.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        return cls(Stage.load(bundle))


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
    scores = [linear.scores[alone] * np.float32(stage.gate.sharpness), validation.scores[repeated]]
    rows = np.concatenate([linear.rows[alone], validation.rows[repeated]])
    return HeldOut(rows, np.vstack(scores), validation.chosen)
