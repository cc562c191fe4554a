"""What `--set` may change in each of the papers' methods, with the defaults."""

from collections.abc import Mapping
from typing import Any

from gongdan.errors import InputError
from gongdan.learning.registry import FUSED_METHODS, PAIR_NETWORKS
from gongdan.messages import Message
from gongdan.tables.cells import as_yes_no

_BERT = {"epochs": 3.0, "frozen": False}
_ELM = _BERT | {"hidden": 128}
_PAIRS = {"epochs": 50.0, "vectors": "bert", "adapt": 0.0}
FOR_CLASSIFIERS: dict[str, dict[str, Any]] = {
    "levy-elm": _ELM | {"search": "levy-cssa", "population": 30, "evaluations": 1200},
    "bert-elm": _ELM,
    "bert-forest": _BERT | {"trees": 100},
    "bert": {"epochs": _BERT["epochs"]},
    **{name: {"epochs": 6.0} for name in ("resnet-bilstm", "resnet")},
    **{name: {"epochs": 12.0} for name in ("textcnn", "textrnn", "bilstm")},
}
FOR_MATCHERS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(PAIR_NETWORKS, _PAIRS),
    "dense-bigru": _PAIRS | {"layers": 5, "dense": True, "attention": True, "autoencoder": True},
}
FOR_RETRIEVERS: dict[str, dict[str, Any]] = {
    name: {"measure": "cosine", "word_threshold": 0.0, "vectors": ""} for name in FUSED_METHODS
}
WORD_MEASURES = ("cosine", "jaccard", "euclidean", "mahalanobis")
_RANGES = {
    "word_threshold": (0, 1),
    "epochs": (0.01, 1000),
    "adapt": (0, 100),
    "hidden": (1, 4096),
    "population": (5, 1000),
    "evaluations": (1, 10_000_000),
    "trees": (1, 5000),
    "layers": (1, 20),
}


def settled(method: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults with the given values, which may still be text as it was typed."""
    for name in given.keys() - defaults.keys():
        known = list(defaults) or Message("learning.no_settings")
        raise InputError("learning.no_such_setting", method=method, name=name, known=known)
    return {**defaults, **{name: _like(defaults[name], name, v) for name, v in given.items()}}


def _like(default: object, name: str, value: Any) -> object:
    if isinstance(default, str):
        return str(value)
    if isinstance(default, bool):
        if (answer := as_yes_no(value)) is None:
            raise InputError("learning.not_true_or_false", name=name, value=value)
        return bool(answer)
    (least, most), whole = _RANGES[name], isinstance(default, int)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = float("nan")
    if not least <= number <= most or (whole and number % 1):
        code = "learning.not_a_whole_number" if whole else "learning.not_a_number"
        raise InputError(code, name=name, least=least, most=most, value=value)
    return int(number) if whole else number
