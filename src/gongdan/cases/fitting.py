"""Fitting a search method to a base."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gongdan.methods.fused.settings import FusedSettings
from gongdan.methods.names import FUSED_METHODS, retriever_class
from gongdan.methods.protocols import Retriever
from gongdan.text.dictionary import Dictionary


@dataclass(frozen=True)
class FitOptions:
    vectors: Path | None
    fused: FusedSettings
    seed: int


@dataclass(frozen=True)
class Fit:
    retriever: Retriever | None
    summary: dict[str, Any] = field(default_factory=dict)


def fit_method(method: str, texts: list[str], dictionary: Dictionary, options: FitOptions) -> Fit:
    retriever_class(method)
    if method not in FUSED_METHODS:
        return Fit(None)
    from gongdan.methods.fused.retriever import FusedRetriever
    from gongdan.methods.fused.scorer import FusedScorer

    settings = options.fused.for_method(method)
    scorer = FusedScorer.fit(texts, settings, options.vectors, dictionary, options.seed)
    return Fit(FusedRetriever(scorer), {"word_vectors": len(scorer.vectors.words)})
