"""What a training run is given besides its rows."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from gongdan.learning.method_settings import settled
from gongdan.messages import Message

Result = TypeVar("Result")
Progress = Callable[[float, Message], None]  # the share done, and the stage that begins


class Reuse:
    """For one set of training rows. `spared` is the time that the reused work first took."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[Any, float]] = {}
        self.spared = 0.0

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """The result of `work`, which runs only the first time that its key is seen."""
        if key in self._done:
            self.spared += self._done[key][1]
        else:
            started = time.perf_counter()
            self._done[key] = work(), time.perf_counter() - started
        return self._done[key][0]


@dataclass(frozen=True)
class Options:
    """The user's choices for one training run, and when it began."""

    seed: int = 0
    encoder: str | Path | None = None
    time_budget: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    reuse: Reuse | None = None
    method: str = ""
    started: float = field(default_factory=time.monotonic)
    progress: Progress | None = None

    def report(self, share: float, stage: Message) -> None:
        """Tell whoever is watching how far training has come."""
        if self.progress:
            self.progress(share, stage)

    def for_method(self, method: str, defaults: Mapping[str, Mapping[str, Any]]) -> Self:
        """These options with the method's default settings filled in, and the rest checked."""
        settings = settled(method, defaults.get(method, {}), self.settings)
        return replace(self, method=method, settings=settings)

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """`work`, or its earlier result where runs share their rows."""
        return self.reuse.once(key, work) if self.reuse else work()

    @property
    def halfway(self) -> float:
        """The time at which half of the budget is spent."""
        return (self.started + self.deadline) / 2

    @property
    def deadline(self) -> float:
        """The time at which the budget is spent, on the monotonic clock."""
        return self.started + (self.time_budget or float("inf"))
