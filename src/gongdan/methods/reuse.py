"""Work that several methods would each do alike, such as tuning one encoder, done once."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Reuse:
    """For one set of training rows. `spared` is the time that the reused work first took."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[Any, float]] = {}
        self.spared = 0.0

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        if key in self._done:
            self.spared += self._done[key][1]
        else:
            started = time.perf_counter()
            self._done[key] = work(), time.perf_counter() - started
        return self._done[key][0]
