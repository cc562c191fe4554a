"""Classify Chinese service-desk tickets, find past fault cases and answer repeated questions."""

from importlib import import_module
from typing import TYPE_CHECKING

from gongdan.errors import GongdanError

if TYPE_CHECKING:
    from gongdan.cases.base import CaseBase
    from gongdan.classify.estimator import Classifier

__all__ = ["CaseBase", "Classifier", "GongdanError"]

# Imported on first use, so that `gongdan --help` loads no numerical library.
_HOMES = {"CaseBase": "gongdan.cases.base", "Classifier": "gongdan.classify.estimator"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gongdan' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
