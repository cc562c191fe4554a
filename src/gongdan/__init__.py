"""Classify Chinese service-desk tickets, find past fault cases and answer repeated questions."""

from importlib import import_module
from typing import TYPE_CHECKING

from gongdan.errors import GongdanError

if TYPE_CHECKING:
    from gongdan.cases.case_base import CaseBase
    from gongdan.classify.classifier import Classifier
    from gongdan.desk.desk import Desk
    from gongdan.hotspots.issues import find_hotspots
    from gongdan.hotspots.repeats import find_repeats
    from gongdan.match.matcher import Matcher
    from gongdan.store.case import Case

__all__ = [
    "Case",
    "CaseBase",
    "Classifier",
    "Desk",
    "GongdanError",
    "Matcher",
    "find_hotspots",
    "find_repeats",
]

# Imported on first use, so that `gongdan --help` loads no numerical library.
_HOMES = {
    "Desk": "gongdan.desk.desk",
    "Case": "gongdan.store.case",
    "Matcher": "gongdan.match.matcher",
    "find_hotspots": "gongdan.hotspots.issues",
    "find_repeats": "gongdan.hotspots.repeats",
    "CaseBase": "gongdan.cases.case_base",
    "Classifier": "gongdan.classify.classifier",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gongdan' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
