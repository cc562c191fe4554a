"""`dense-bigru`, its six baselines and its probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.encoder.runtime import Row, ServedNetwork
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.errors import InputError
from gongdan.extras import require
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options
from gongdan.match.pairs import Pairs, pair_split, shorter_first
from gongdan.methods.networks.readers import LONGEST_QUESTION, Reader, load_reader
from gongdan.report.masking import masked

if TYPE_CHECKING:
    from gongdan.methods.networks.input_vectors import InputVectors

Known = dict[str, np.ndarray]
_KINDS = ("bert", "word2vec", "glove", "tf-idf")
_PAIRS_A_ROUND = 4096


@dataclass(frozen=True)
class NetworkMatcher:
    """Scores pairs with a trained network."""

    reader: Reader
    network: ServedNetwork
    known: Known | None = None  # texts already read, kept only while methods are compared

    @classmethod
    def check(cls, options: Options) -> None:
        """Refuse, before any work, what could not be trained."""
        require("train", options.method)
        kind = options.settings["vectors"]
        if kind == "bert":
            encoder_folder(options.encoder or TO_FINE_TUNE)
        elif options.settings["adapt"]:
            raise InputError("methods.adapt_needs_bert")
        elif kind not in _KINDS and not Path(kind).is_file():
            raise InputError("methods.unknown_vectors", kinds=_KINDS, kind=kind)

    @classmethod
    def fit(cls, pairs: Pairs, options: Options) -> tuple[Self, HeldOut]:
        """Train the method's network, and score the held-out pairs."""
        from gongdan.encoder.loop import TrainingPlan
        from gongdan.methods.networks.architectures.catalogue import pair_network
        from gongdan.methods.networks.network_training import fit_network

        split, settings = pair_split(pairs, options), options.settings
        seeded = settings["vectors"] != "bert" or settings["adapt"]
        inputs, known = options.once(
            (settings["vectors"], settings["adapt"], options.seed if seeded else None),
            lambda: _prepared(pairs, pairs.subset(split.train), options),
        )
        plan = TrainingPlan(
            settings["epochs"], 1e-3, 64, options.seed, options.deadline, 4, 1, "rmsprop"
        )
        network, held = fit_network(
            lambda: pair_network(options.method, inputs.embedding(False), inputs.width, settings),
            _rows(inputs.reader, pairs.firsts, pairs.seconds, known),
            pairs.same,
            split,
            plan,
        )
        return cls(inputs.reader, network, known if options.reuse else None), held

    def scores(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """Each pair's scores for different and for same."""
        parts = []
        for start in range(0, max(len(firsts), 1), _PAIRS_A_ROUND):
            sides = firsts[start : start + _PAIRS_A_ROUND], seconds[start : start + _PAIRS_A_ROUND]
            parts.append(self.network.scores(_rows(self.reader, *sides, self.known or {})))
        return np.concatenate(parts)

    def attention(
        self, first: str, second: str
    ) -> tuple[list[list[str]], list[np.ndarray], list[np.ndarray]]:
        """The tokens, layers and pooled counts of a `report.attention.Attention`."""
        texts = shorter_first([first], [second], self.reader.folding)[0]
        tokens, outputs = (
            [_masked_tokens(self.reader.labels(text), text) for text in texts],
            self.network.outputs(self.reader.read(texts)),
        )
        rows, columns = map(len, tokens)
        layers = [np.stack([m[0, :rows, :columns], m[1, :columns, :rows].T]) for m in outputs[2:]]
        pooled = [
            np.bincount(chosen[chosen >= 0], minlength=len(own))
            for chosen, own in zip(outputs[1], tokens, strict=True)
        ]
        return tokens, layers, pooled

    def save(self, bundle: Bundle) -> None:
        """Add the reader and the network to a model's files."""
        self.reader.save(bundle)
        self.network.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        return cls(load_reader(bundle), ServedNetwork.load(bundle))


def _masked_tokens(tokens: list[str], text: str) -> list[str]:
    """Stars for the tokens of whatever a report hides in the text."""
    shown = masked(text)
    return ["*" * len(t) if t in text and t not in shown else t for t in tokens]


def _prepared(pairs: Pairs, train: Pairs, options: Options) -> tuple["InputVectors", Known]:
    from gongdan.methods.networks.input_vectors import encoder_inputs, word_inputs

    texts, kind = list(dict.fromkeys(train.firsts + train.seconds)), options.settings["vectors"]
    if kind == "bert":
        inputs = encoder_inputs(texts, options)
    else:
        inputs = word_inputs(texts, kind, LONGEST_QUESTION, options.seed)
    _rows(inputs.reader, pairs.firsts, pairs.seconds, known := Known())
    return inputs, known


def _rows(reader: Reader, firsts: Sequence[str], seconds: Sequence[str], known: Known) -> list[Row]:
    """Each distinct text is read once, and added to `known`."""
    ordered = shorter_first(firsts, seconds, reader.folding)
    new = list({text: None for pair in ordered for text in pair if text not in known})
    known.update(zip(new, reader.read(new), strict=True))
    return [[known[text] for text in pair] for pair in ordered]
