"""A model folder that is loaded again whenever training replaces it."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from gongdan.bundle import MANIFEST
from gongdan.errors import GongdanError

log = logging.getLogger(__name__)

Model = TypeVar("Model")


class Watched(Generic[Model]):
    """A request keeps the model that it started with, and the old one serves during a load."""

    def __init__(self, folder: Path, load: Callable[[Path], Model]) -> None:
        self.folder, self._load, self.loads = folder.absolute(), load, 1
        self._loaded = self._complained = self._stamp()
        self.model = load(folder)

    def refresh(self) -> None:
        stamp = self._stamp()
        if stamp is None or stamp == self._loaded:
            return
        try:
            self.model = self._load(self.folder)
        except (GongdanError, OSError) as error:  # perhaps still being copied, so try again
            if stamp != self._complained:
                log.warning("Keeping the present model. %s", error)
            self._complained = stamp
        else:
            self._loaded, self.loads = stamp, self.loads + 1
            log.info("Loaded the new model in %s", self.folder)

    def _stamp(self) -> bytes | None:
        try:
            return (self.folder / MANIFEST).read_bytes()
        except OSError:
            return None
