"""Building a network from its method's name."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from torch import nn

from gongdan.methods.networks.architectures.convolutional import Abcnn, TextCnn
from gongdan.methods.networks.architectures.dense_bigru import DenseBiGru
from gongdan.methods.networks.architectures.frames import (
    Network,
    PairNetwork,
    Probe,
    TextEncoder,
    TextNetwork,
)
from gongdan.methods.networks.architectures.recurrent import (
    UNITS,
    AttentionBiGru,
    BiGru,
    BiLstm,
    ClassifyingBiLstm,
    SelfAttentionBiLstm,
    TextRnn,
)
from gongdan.methods.networks.architectures.resnet import ResNet, ResNetBiLstm

Encoders = dict[str, Callable[[int], TextEncoder]]
_FOR_TEXTS: Encoders = {"textcnn": TextCnn, "textrnn": TextRnn, "bilstm": ClassifyingBiLstm}
_FOR_PAIRS: Encoders = {
    "bilstm": partial(BiLstm, units=(UNITS,)),
    "self-attention-bilstm": partial(SelfAttentionBiLstm, units=(UNITS,)),
    "textcnn": TextCnn,
    "abcnn": Abcnn,
    "bigru": BiGru,
    "attention-bigru": AttentionBiGru,
}


def text_network(method: str, embedding: nn.Module, width: int, classes: int) -> Network:
    """A method's untrained classifier over token vectors `width` wide."""
    if method in _FOR_TEXTS:
        return TextNetwork(embedding, _FOR_TEXTS[method](width), classes)
    return (ResNet if method == "resnet" else ResNetBiLstm)(embedding, width, classes)


def pair_network(
    method: str, embedding: nn.Module, width: int, settings: Mapping[str, Any]
) -> Network:
    """A method's untrained matcher over token vectors `width` wide."""
    if method in _FOR_PAIRS:
        return PairNetwork(embedding, _FOR_PAIRS[method](width))
    if method == "probe":
        return Probe(embedding, width)
    switches = {name: settings[name] for name in ("layers", "dense", "attention", "autoencoder")}
    return DenseBiGru(embedding, width, **switches)
