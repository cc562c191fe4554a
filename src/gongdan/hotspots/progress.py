"""Telling a person how far a long run has come."""

import logging
from collections.abc import Callable

from gongdan.messages import Message

log = logging.getLogger(__name__)

Progress = Callable[[float], None]  # called with the share done, from 0 to 1

_FEW_ROWS = 20_000


def logged_progress(rows: int) -> Progress:
    """Logs each further tenth of the work, unless there are too few rows to wait for."""
    told = -1

    def tell(share: float) -> None:
        nonlocal told
        if rows >= _FEW_ROWS and int(10 * share) > told:
            told = int(10 * share)
            log.info(Message("hotspots.progress", rows=rows, share=share))

    return tell
