"""`resnet-bilstm` and the baselines that read words: textcnn, textrnn, bilstm and resnet."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.examples import Examples
from gongdan.classify.splits import text_split
from gongdan.encoder.runtime import ServedNetwork
from gongdan.extras import require
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options
from gongdan.methods.networks.readers import LONGEST_TEXT, Reader, load_reader

_TOKENS_A_BATCH = 1500
# The ResNet shares its filters across dimensions, so the word vectors must adapt to it. At its
# own rate they would hardly move. The other networks only overfit at this one.
_EMBEDDING_RATE = 0.05


@dataclass(frozen=True)
class NetworkClassifier:
    """Classifies texts with a trained network over word vectors."""

    reader: Reader
    network: ServedNetwork

    @classmethod
    def check(cls, options: Options) -> None:
        """Refuse, before any work, what could not be trained."""
        for extra in ("train", "vectors"):
            require(extra, options.method)

    @classmethod
    def fit(cls, examples: Examples, options: Options) -> tuple[Self, HeldOut]:
        """Train word vectors and the method's network, and score the held-out rows."""
        from gongdan.encoder.loop import TrainingPlan
        from gongdan.methods.networks.architectures.catalogue import text_network
        from gongdan.methods.networks.input_vectors import word_inputs
        from gongdan.methods.networks.network_training import fit_network

        split, seed = text_split(examples, options), options.seed
        texts = [examples.texts[row] for row in split.train]
        inputs = options.once(
            ("words", seed), lambda: word_inputs(texts, "word2vec", LONGEST_TEXT, seed)
        )
        read = inputs.reader.read(examples.texts)
        batch_size = int(np.clip(_TOKENS_A_BATCH / np.mean([*map(len, read)]), 8, 32))
        epochs, classes = options.settings["epochs"], len(examples.classes)
        plan = TrainingPlan(
            epochs, 3e-3, batch_size, seed, options.deadline, patience=4, head_speed=1
        )
        if options.method.startswith("resnet"):
            plan = replace(plan, learning_rate=1e-3, embedding_rate=_EMBEDDING_RATE)
        network, held = fit_network(
            lambda: text_network(options.method, inputs.embedding(True), inputs.width, classes),
            [[text] for text in read],
            examples.targets,
            split,
            plan,
        )
        return cls(inputs.reader, network), held

    def scores(self, texts: list[str]) -> np.ndarray:
        """Each text's class scores."""
        return self.network.scores([[text] for text in self.reader.read(texts)])

    def save(self, bundle: Bundle) -> None:
        """Add the reader and the network to a model's files."""
        self.reader.save(bundle)
        self.network.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        return cls(load_reader(bundle), ServedNetwork.load(bundle))
