"""The page of one pair's attention maps."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gongdan.messages import Language
from gongdan.report.page import write_page


@dataclass(frozen=True)
class Attention:
    """A layer is two maps of first text by second: where the first looks, then the second."""

    tokens: list[list[str]]
    layers: list[np.ndarray]
    pooled: list[np.ndarray]  # for each token, the features that max pooling took from it
    chance: float
    same: bool

    def write_report(self, path: Path, language: Language = Language.CHINESE) -> None:
        """Write the maps as one HTML page."""
        write_page(path, "attention.html", language, **vars(self))
