"""The choices that the fused-similarity paper varies."""

from dataclasses import dataclass, replace
from typing import Self

from gongdan.errors import InputError
from gongdan.learning.method_settings import WORD_MEASURES

PRODUCT = "product"  # the plain dot product, which sums to the product of sentence vectors


@dataclass(frozen=True)
class FusedSettings:
    measure: str = "cosine"
    word_threshold: float = 0.0  # the paper's P
    part_of_speech: bool = True
    order: bool = True

    def for_method(self, method: str) -> Self:
        """`soft-cosine` is the paper's method 1, and `sif` its method 2."""
        if self.measure not in WORD_MEASURES or not 0 <= self.word_threshold <= 1:
            raise InputError(
                f"The word measure must be one of {', '.join(WORD_MEASURES)}, and the word "
                "threshold between 0 and 1."
            )
        if method == "soft-cosine":
            return replace(self, part_of_speech=False, order=False)
        return replace(self, measure=PRODUCT) if method == "sif" else self
