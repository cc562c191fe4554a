"""`levy-elm`, `bert-elm`, `bert-forest` and `bert`: one encoder under four kinds of head."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.examples import Examples
from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.errors import InputError
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options
from gongdan.messages import Message
from gongdan.methods.levy_elm.elm import Elm, affine
from gongdan.methods.levy_elm.forest import Forest
from gongdan.methods.population_search import SEARCHES

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OutputLayer:
    """The linear layer that an encoder was fine-tuned with."""

    weights: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Each row's class scores."""
        return affine(features, self.weights)


_HEADS: dict[str, type[OutputLayer | Elm | Forest]] = {
    "output-layer": OutputLayer,
    "elm": Elm,
    "forest": Forest,
}


@dataclass(frozen=True)
class EncoderClassifier:
    """Classifies an encoder's vector of each text with one of the heads."""

    encoder: ServedEncoder
    head: OutputLayer | Elm | Forest

    @classmethod
    def check(cls, options: Options) -> None:
        """Refuse, before any work, what could not be trained."""
        if options.settings.get("search", "random") not in SEARCHES:
            raise InputError("methods.unknown_search", searches=[*SEARCHES])
        encoder_folder(options.encoder or TO_FINE_TUNE)

    @classmethod
    def fit(cls, examples: Examples, options: Options) -> tuple[Self, HeldOut]:
        """Tune the encoder, fit the method's head, and score the held-out rows."""
        from gongdan.methods.levy_elm.fine_tuning import EncodedRows

        encoded, settings = EncodedRows.of(examples, options), options.settings
        checked, chosen = np.ones(len(encoded.split.test), bool), {"epochs": encoded.tuning.epochs}
        head: OutputLayer | Elm | Forest = OutputLayer(encoded.tuning.weights)
        if options.method == "bert-forest":
            targets, classes = examples.targets[encoded.split.train], len(examples.classes)
            head = Forest.fit(encoded.training(), targets, classes, settings["trees"], options.seed)
        elif options.method != "bert":
            (fitness, searched), plan = encoded.elm_fitness(settings["hidden"]), ("random", 1, 1)
            if options.method == "levy-elm":
                log.info(Message("methods.searching_elm"))
                plan = settings["search"], settings["population"], settings["evaluations"]
                checked = ~searched  # the search has fitted itself to the others
            problem = fitness.searched(*plan, options.seed)
            head, chosen["fitness"] = fitness.machine(problem.best), -problem.best_value
        held = HeldOut(encoded.split.test[checked], head.scores(encoded.held[checked]), chosen)
        return cls(encoded.tuning.encoder, head), held

    def scores(self, texts: list[str]) -> np.ndarray:
        """Each text's class scores."""
        return self.head.scores(self.encoder.run(self.encoder.tokens.cut(texts)))

    def save(self, bundle: Bundle) -> None:
        """Add the encoder and its head to a model's files."""
        self.encoder.save(bundle, "encoder")
        name = next(name for name, kind in _HEADS.items() if isinstance(self.head, kind))
        bundle.put_arrays(name, **vars(self.head))

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        name = next(name for name in _HEADS if f"{name}.safetensors" in bundle.files)
        return cls(ServedEncoder.load(bundle, "encoder"), _HEADS[name](**bundle.arrays(name)))
