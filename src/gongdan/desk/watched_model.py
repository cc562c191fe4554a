"""A model folder that is loaded again whenever training replaces it."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from gongdan.bundle import MANIFEST
from gongdan.errors import GongdanError
from gongdan.messages import Message

log = logging.getLogger(__name__)

Model = TypeVar("Model")


class WatchedModel(Generic[Model]):
    """A request keeps the model that it started with, and the old one serves during a load."""

    def __init__(self, folder: Path, load: Callable[[Path], Model]) -> None:
        self.folder, self._load, self.loads = folder, load, 0
        self._model: Model | None = None
        self._loaded: bytes | None = None
        self._complained: bytes | None = None
        self._loading = threading.RLock()

    @property
    def exists(self) -> bool:
        """False for a desk that has not trained yet."""
        return self._model is not None or self._stamp() is not None

    @property
    def model(self) -> Model:
        """The present model, which is loaded on first use."""
        if self._model is None:
            with self._loading:
                return self._take_up() if self._model is None else self._model
        return self._model

    def refresh(self) -> None:
        """Take up the folder's model if it has changed. One that cannot be read is passed over."""
        with self._loading:
            if (stamp := self._stamp()) in (None, self._loaded):
                return
            try:
                self._take_up()
            except (GongdanError, OSError) as error:  # perhaps still being copied, so try again
                if stamp != self._complained:
                    log.warning(Message("desk.model_kept", cause=error))
                self._complained = stamp
            else:
                log.info(Message("desk.model_loaded", folder=self.folder))

    def _take_up(self) -> Model:
        stamp = self._stamp()
        self._model = self._load(self.folder)
        self._loaded, self.loads = stamp, self.loads + 1
        return self._model

    def _stamp(self) -> bytes | None:
        try:
            return (self.folder / MANIFEST).read_bytes()
        except OSError:
            return None
