"""The one table of method names. A method's module is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from gongdan.errors import InputError

FAST, ACCURATE = "fast", "accurate"
CLASSIFIERS = {
    FAST: None,
    ACCURATE: "classify.accurate.Cascade",
    **dict.fromkeys(
        ("levy-elm", "bert-elm", "bert-forest", "bert"), "methods.levy_elm.heads.EncoderClassifier"
    ),
    **dict.fromkeys(
        ("resnet-bilstm", "resnet", "textcnn", "textrnn", "bilstm"),
        "methods.networks.text_method.NetworkClassifier",
    ),
}
FUSED_METHODS = ("fused-similarity", "soft-cosine", "sif")
PAIR_BASELINES = ("bilstm", "self-attention-bilstm", "textcnn", "abcnn", "bigru", "attention-bigru")
PAIR_NETWORKS = ("dense-bigru", *PAIR_BASELINES, "probe")
MATCHERS = {
    FAST: "match.fast.PairModel",
    ACCURATE: "match.accurate.PairCascade",
    "fused-similarity": "methods.fused.fused_matcher.FusedMatcher",
    **dict.fromkeys(PAIR_NETWORKS, "methods.networks.pair_method.NetworkMatcher"),
}
RETRIEVERS = {
    FAST: None,
    ACCURATE: "cases.accurate.hybrid.HybridRetriever",
    **dict.fromkeys(FUSED_METHODS, "methods.fused.fused_retriever.FusedRetriever"),
}


def classifier_class(method: str) -> Any:
    """The class of a classification method; None for `fast`."""
    return _find(CLASSIFIERS, method)


def matcher_class(method: str) -> Any:
    """The class of a matching method."""
    return _find(MATCHERS, method)


def retriever_class(method: str) -> Any:
    """The class of a search method; None for `fast`."""
    return _find(RETRIEVERS, method)


def _find(table: Mapping[str, str | None], method: str) -> Any:
    if method not in table:
        raise InputError("learning.no_such_method", method=method, known=list(table))
    module, _, name = (table[method] or "").rpartition(".")
    return getattr(import_module(f"gongdan.{module}"), name) if name else None
