"""Tuning an encoder as the second stage of a cascade, for texts and for pairs alike.

The first layers are trained once, with a head on more than one of them. Validation rows then
choose the depth, the share of rows that reach the encoder, and the blend.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from gongdan.encoder import loop
from gongdan.encoder.gate import Gate, quality
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.stage import Stage, best_of_windows
from gongdan.encoder.tokens import Piece
from gongdan.learning.calibration import fit_inverse_temperature
from gongdan.learning.held_out import HeldOut
from gongdan.learning.metrics import merit
from gongdan.learning.training_options import Options
from gongdan.messages import Message

log = logging.getLogger(__name__)

DEEPEST = 6
_SHARES = np.array([0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0])
_AS_GOOD = 0.002
_TOKENS_A_BATCH = 768
_FEWEST_STEPS = 150
_EPOCHS = 2
_MOST_EPOCHS = 20
_TOKENS_TO_READ = 1_000_000  # past this, one pass is enough
_WINDOWS_TO_TRAIN = 4
_SECONDS_TO_EXPORT = 6
_LEARNING_RATE = 1e-4  # for an encoder 768 wide


@dataclass(frozen=True)
class Task:
    """Row r is the pieces from starts[r] to starts[r + 1]."""

    pieces: list[Piece]
    starts: np.ndarray
    targets: np.ndarray
    train: np.ndarray
    linear: HeldOut  # the validation rows
    ceiling: float
    layers_a_row: float  # the most that depth times share may come to
    balance: float = 0.0  # as in the linear model's recipe

    def windows(
        self, rows: Sequence[int] | np.ndarray, most: int | None = None
    ) -> list[list[Piece]]:
        """With `most`, a longer text gives that many windows, from its first to its last."""
        found = [self.pieces[self.starts[row] : self.starts[row + 1]] for row in rows]
        return [
            [own[at] for at in np.linspace(0, len(own) - 1, most).round().astype(int)]
            if most and len(own) > most
            else own
            for own in found
        ]


def easy_half(held: HeldOut, targets: np.ndarray) -> np.ndarray:
    """Every other one of the rows that the linear model finds easiest.

    The encoder will not be asked about rows like these, so training spends less time on them.
    """
    lead = held.scores[np.arange(len(held.rows)), targets[held.rows]] - held.scores.mean(axis=1)
    order = np.lexsort((-lead, targets[held.rows]))
    sizes = np.bincount(targets[held.rows])
    classes = targets[held.rows][order]
    rank = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[classes]
    # Only classes with rows to spare.
    return held.rows[order[(rank % 2 == 1) & (rank < (sizes[classes] - 100) / 2)]]


class _Exits(nn.Module):
    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.depths = sorted({max(1, encoder.depth // 2), encoder.depth})
        self.heads = nn.ModuleList(nn.Linear(encoder.width, classes) for _ in self.depths)

    def forward(self, rows: list[list[Piece]]) -> torch.Tensor:
        """Scores by row, class and depth."""
        states, mask = self.encoder.states([piece for row in rows for piece in row])
        exits = zip(self.depths, self.heads, strict=True)
        scores = torch.stack([head(self.encoder.pool(states[d], mask)) for d, head in exits], 2)
        if len(scores) == len(rows):
            return scores.float()
        bounds = np.cumsum([0, *map(len, rows)])
        return torch.stack([scores[a:b].amax(0) for a, b in pairwise(bounds)]).float()


def tune_stage(encoder: Encoder, task: Task, options: Options) -> tuple[Stage | None, HeldOut]:
    """The exported stage and its validation scores; no stage if the linear model is as good."""
    encoder.pooling = "mean"
    with loop.seeded(options.seed):
        model = _Exits(encoder, task.linear.scores.shape[1])
        task, deadline = _within_budget(model, task, options)
        epochs, encoded = _train(model, task, options.seed, deadline)
    linear, truth = task.linear.scores, task.targets[task.linear.rows]

    inverse_temperature, trials = fit_inverse_temperature(linear, truth, task.ceiling), []
    gates: dict[tuple[int, float], Gate] = {}
    for place, depth in enumerate(model.depths):
        for share in _SHARES[depth * _SHARES <= task.layers_a_row + 1e-9].tolist():
            gate = Gate.fit(
                linear, encoded[..., place], truth, inverse_temperature, share, task.ceiling
            )
            found = quality(gate.applied(linear, encoded[..., place]), truth, task.ceiling)
            gates[place, share] = gate
            trials.append((depth * share, found, place, share))
    best = max(trial[1] for trial in trials)
    _, _, place, share = min(trial for trial in trials if trial[1] >= best - _AS_GOOD)

    # From here on, every figure comes from the model that will serve.
    encoder.depth, encoder.head = model.depths[place], model.heads[place]
    rows = task.windows(task.linear.rows)
    served, number_format = encoder.export([own[0] for own in rows])
    unsure = gates[place, share].unsure(linear)
    exported = np.zeros_like(linear)
    starts = np.cumsum([0, *(len(rows[row]) for row in unsure)])
    exported[unsure] = best_of_windows(served.run([p for row in unsure for p in rows[row]]), starts)
    gate = Gate.fit(linear, exported, truth, inverse_temperature, share, task.ceiling)
    scores = gate.applied(linear, exported)
    if merit(truth, scores.argmax(axis=1)) < merit(truth, linear.argmax(axis=1)):
        log.warning(Message("encoder.no_improvement"))
        return None, HeldOut(task.linear.rows, linear, {"depth": 0})
    chosen = {"depth": encoder.depth, "encoder_share": share, "epochs": round(epochs, 2)}
    return Stage(served, gate), HeldOut(
        task.linear.rows, scores, chosen | {"format": number_format}
    )


def _within_budget(model: _Exits, task: Task, options: Options) -> tuple[Task, float]:
    """Fewer validation rows if they would take too much of the time, and when training must end."""
    if not options.time_budget:
        return task, options.deadline
    held = task.windows(task.linear.rows)
    sample = held[:: len(held) // 16 + 1]
    started = time.monotonic()
    _scores(model, sample)
    now = time.monotonic()
    # One pass chooses the gate, and part of another checks the exported model.
    checking = 1.6 * (now - started) * sum(_lengths(held)) / sum(_lengths(sample))
    share = min(1.0, max(0.3 * (options.deadline - now) / checking, 100 / len(held)))
    kept = np.linspace(0, len(held) - 1, round(share * len(held))).round().astype(int)
    fewer = HeldOut(task.linear.rows[kept], task.linear.scores[kept], {})
    return replace(task, linear=fewer), options.deadline - share * checking - _SECONDS_TO_EXPORT


def _scores(model: _Exits, rows: list[list[Piece]]) -> np.ndarray:
    return loop.infer(model, lambda batch: model([rows[row] for row in batch]), _lengths(rows))


def _train(model: _Exits, task: Task, seed: int, deadline: float) -> tuple[float, np.ndarray]:
    """Returns the epochs done, and the validation rows' scores at every depth."""
    rows, held = task.windows(task.train, _WINDOWS_TO_TRAIN), task.windows(task.linear.rows)
    lengths = _lengths(rows)
    targets = torch.from_numpy(task.targets[task.train]).to(loop.device())
    truth = task.targets[task.linear.rows]

    def loss(batch: loop.Rows) -> torch.Tensor:
        scores = model([rows[row] for row in batch])
        by_depth = nn.functional.cross_entropy(
            scores, targets[batch, None].expand(-1, scores.shape[2]), reduction="none"
        )
        return by_depth[:, -1].mean() + 0.3 * by_depth[:, :-1].sum(dim=1).mean()

    batch_size = int(np.clip(_TOKENS_A_BATCH / np.mean(lengths), 8, 32))
    epochs = float(np.clip(_TOKENS_TO_READ / sum(lengths), 1, _EPOCHS))
    epochs = float(np.clip(_FEWEST_STEPS * batch_size / len(rows), epochs, _MOST_EPOCHS))
    plan = loop.TrainingPlan(
        epochs, _LEARNING_RATE * 768 / model.encoder.width, batch_size, seed, deadline
    )

    def validate() -> float:
        return quality(_scores(model, held)[..., -1], truth, task.ceiling)

    # In a short run the last epoch is the best, as the learning rate has just wound down.
    done = loop.train(model, loss, lengths, plan, validate if epochs > 3 else None)
    # Weighing classes after training, on the scores, leaves the training itself steady.
    sizes = torch.bincount(targets, minlength=task.linear.scores.shape[1]) + 1
    for head in model.heads:
        head.get_parameter("bias").data -= task.balance * (sizes / sizes.sum()).log()
    return done, _scores(model, held)


def _lengths(rows: list[list[Piece]]) -> list[int]:
    return [sum(len(piece.ids) for piece in row) for row in rows]
