"""The one table of method names. A method's module is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gongdan.errors import InputError

if TYPE_CHECKING:
    from gongdan.methods.protocols import PairMethod, Refiner, Retriever

FAST, ACCURATE = "fast", "accurate"
CLASSIFIERS = {
    FAST: None,
    ACCURATE: "accurate.classifier.Cascade",
    **dict.fromkeys(
        ("levy-elm", "bert-elm", "bert-forest", "bert"), "bert.classifier.EncoderClassifier"
    ),
    **dict.fromkeys(
        ("resnet-bilstm", "resnet", "textcnn", "textrnn", "bilstm"),
        "networks.classifier.NetworkClassifier",
    ),
}
FUSED_METHODS = ("fused-similarity", "soft-cosine", "sif")
PAIR_BASELINES = ("bilstm", "self-attention-bilstm", "textcnn", "abcnn", "bigru", "attention-bigru")
PAIR_NETWORKS = ("dense-bigru", *PAIR_BASELINES, "probe")
MATCHERS = {
    FAST: "pairs.linear.PairModel",
    ACCURATE: "accurate.matcher.PairCascade",
    "fused-similarity": "fused.matcher.FusedMatcher",
    **dict.fromkeys(PAIR_NETWORKS, "networks.matcher.NetworkMatcher"),
}
RETRIEVERS = {
    FAST: None,
    ACCURATE: "accurate.retriever.HybridRetriever",
    **dict.fromkeys(FUSED_METHODS, "fused.retriever.FusedRetriever"),
}


def refiner_class(method: str) -> "type[Refiner] | None":
    return _find(CLASSIFIERS, method)


def matcher_class(method: str) -> "type[PairMethod]":
    return _find(MATCHERS, method)


def retriever_class(method: str) -> "type[Retriever] | None":
    return _find(RETRIEVERS, method)


def _find(table: Mapping[str, str | None], method: str) -> Any:
    if method not in table:
        raise InputError(f"There is no method '{method}' for this. Use one of: {', '.join(table)}.")
    module, _, name = (table[method] or "").rpartition(".")
    return getattr(import_module(f"gongdan.methods.{module}"), name) if name else None
