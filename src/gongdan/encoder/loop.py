"""The one training loop."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import torch
from torch import nn

from gongdan.messages import Message

log = logging.getLogger(__name__)

Rows = list[int]
_WARM_UP = 0.08
_RMSPROP_L2 = 1e-6
_SECONDS_BETWEEN_REPORTS = 10


@dataclass(frozen=True)
class TrainingPlan:
    """How long, how fast and with which optimiser to train."""

    epochs: float
    learning_rate: float
    batch_size: int = 32
    seed: int = 0
    deadline: float = float("inf")  # on the clock of time.monotonic
    patience: int = 2
    head_speed: float = 10.0  # new weights learn this many times faster than pretrained ones
    optimiser: Literal["adamw", "rmsprop"] = "adamw"
    embedding_rate: float | None = None  # for word vectors, in place of the head's rate


@cache
def device() -> torch.device:
    """The graphics card if it can really compute, else the CPU."""
    try:
        if torch.cuda.is_available():
            # A driver or card too old for this torch may show only when a kernel runs.
            trial = torch.ones(2, 2, device="cuda")
            (trial @ trial).sum().item()
            return torch.device("cuda")
    except (RuntimeError, AssertionError) as error:
        log.warning(Message("encoder.gpu_unusable", cause=str(error).partition("\n")[0]))
    return torch.device("cpu")


def mixed_precision() -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it; emulating it is slower than float."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # An older torch cannot say, and trains in float.
        known = hasattr(torch.cpu, "get_capabilities")
        native = known and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device().type, torch.bfloat16, enabled=native)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Repeatable inside, and the caller's own random numbers undisturbed."""
    # Cards are counted even under a driver too old to use them.
    cards = torch.cuda.device_count() if device().type == "cuda" else 0
    with torch.random.fork_rng(devices=range(cards)):
        torch.manual_seed(seed)
        yield


def similar_batches(lengths: np.ndarray, size: int, rng: np.random.Generator | None) -> list[Rows]:
    """Rows of about equal length together, so that little time goes to padding."""
    if rng is None:
        order = np.argsort(lengths, kind="stable")
    else:
        order = np.argsort(lengths * rng.uniform(0.93, 1.07, len(lengths)))
    batches = [order[start : start + size].tolist() for start in range(0, len(order), size)]
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


def infer(
    model: nn.Module, forward: Callable[[Rows], torch.Tensor], lengths: Sequence[int]
) -> np.ndarray:
    """`forward` over every row, in order."""
    size = max(4, int(1024 / np.mean(lengths)))
    batches = similar_batches(np.asarray(lengths), size, None)
    model.to(device()).eval()
    with torch.no_grad(), mixed_precision():
        outputs = torch.cat([forward(rows).float().cpu() for rows in batches]).numpy()
    return outputs[np.argsort(np.concatenate(batches))]


def train(
    model: nn.Module,
    loss: Callable[[Rows], torch.Tensor],
    lengths: Sequence[int],
    plan: TrainingPlan,
    validate: Callable[[], float] | None = None,
) -> float:
    """Train on rows of the given lengths, and return the epochs done.

    The model ends with its best weights by `validate`, where higher is better. Under a deadline
    the learning rate winds down by the clock, so a shortened run still ends settled.
    """
    model.to(device())
    optimiser, rng = _optimiser(model, plan), np.random.default_rng(plan.seed)
    trainable = [weights for group in optimiser.param_groups for weights in group["params"]]
    learned = [*trainable, *model.buffers()]
    per_epoch = -(-len(lengths) // plan.batch_size)
    steps, step, progress = max(1, round(plan.epochs * per_epoch)), 0, 0.0
    started = reported = time.monotonic()
    best_score, best_weights, stale = -np.inf, None, 0
    while progress < 1 and stale < plan.patience:
        model.train()
        for rows in similar_batches(np.asarray(lengths), plan.batch_size, rng):
            rate = min((progress + 1 / steps) / _WARM_UP, (1 - progress) / (1 - _WARM_UP), 1)
            for group in optimiser.param_groups:
                group["lr"] = rate * group["peak"]
            with mixed_precision():
                batch_loss = loss(rows)
            batch_loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            step, now = step + 1, time.monotonic()
            progress = max(step / steps, (now - started) / max(plan.deadline - started, 1e-6))
            if progress >= 1:
                break
            if now - reported > _SECONDS_BETWEEN_REPORTS:
                left, reported = (now - started) * (1 - progress) / progress, now
                minutes, seconds = divmod(round(left), 60)
                log.info(
                    Message("encoder.training", done=progress, minutes=minutes, seconds=seconds)
                )
        if validate and (best_weights or progress < 1):
            score, stale = validate(), stale + 1
            if score >= best_score:
                best_score, best_weights, stale = score, [w.detach().clone() for w in learned], 0
    for weights, best in zip(learned, best_weights or [], strict=False):
        weights.data.copy_(best)
    model.eval()
    return step / per_epoch


def _optimiser(model: nn.Module, plan: TrainingPlan) -> torch.optim.Optimizer:
    by_rate: dict[float, list[nn.Parameter]] = {}
    for name, weights in model.named_parameters():
        if weights.requires_grad:
            by_rate.setdefault(_peak_rate(name.split("."), plan), []).append(weights)
    groups = [{"params": chosen, "peak": rate} for rate, chosen in by_rate.items()]
    if plan.optimiser == "rmsprop":
        return torch.optim.RMSprop(groups, alpha=0.9, eps=1e-7, weight_decay=_RMSPROP_L2)
    return torch.optim.AdamW(groups, fused=True)


def _peak_rate(path: list[str], plan: TrainingPlan) -> float:
    """Weights under `body` are the pretrained ones."""
    if plan.embedding_rate and path[0] == "embedding":
        return plan.embedding_rate
    return plan.learning_rate * (1 if "body" in path else plan.head_speed)
