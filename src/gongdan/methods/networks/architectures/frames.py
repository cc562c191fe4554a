"""What turns an encoder of token vectors into a classifier of texts or of pairs."""

import torch
from torch import Tensor, nn

_DENSE_UNITS = 1000


class Network(nn.Module):
    """Takes padded texts, as word numbers or as vectors, and their lengths.

    A batch of pairs is all the first texts, then all the second. The first output is the class
    scores, and any others explain them.
    """

    def __init__(self, embedding: nn.Module, dropout: nn.Module) -> None:
        super().__init__()
        self.embedding, self.dropout = embedding, dropout

    def embedded(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Token vectors that are zero at padding, and the mask of real tokens."""
        mask = torch.arange(inputs.shape[1], device=inputs.device) < lengths[:, None]
        return self.dropout(self.embedding(inputs)) * mask[..., None], mask

    def loss(self, inputs: Tensor, lengths: Tensor, targets: Tensor) -> Tensor:
        """The cross-entropy of a batch."""
        return nn.functional.cross_entropy(self(inputs, lengths)[0].float(), targets)


class PairDropout(nn.Dropout):
    """Both texts of a pair lose the same dimensions, or equal words would no longer look equal."""

    def forward(self, vectors: Tensor) -> Tensor:
        """The vectors with one draw of dimensions dropped for each pair."""
        if not self.training:
            return vectors
        kept = super().forward(vectors.new_ones(len(vectors) // 2, 1, vectors.shape[2]))
        return vectors * kept.repeat(2, 1, 1)


class TextEncoder(nn.Module):
    """From token vectors and their mask to one vector a text."""

    width: int


class TextNetwork(Network):
    """A text encoder under a linear output layer."""

    def __init__(self, embedding: nn.Module, encoder: TextEncoder, classes: int) -> None:
        super().__init__(embedding, nn.Dropout(0.3))
        self.encoder, self.output = encoder, nn.Linear(encoder.width, classes)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        """Each text's class scores."""
        return (self.output(self.dropout(self.encoder(*self.embedded(inputs, lengths)))),)


class PairNetwork(Network):
    """One text encoder for both texts, under the interaction layer."""

    def __init__(self, embedding: nn.Module, encoder: TextEncoder) -> None:
        super().__init__(embedding, PairDropout())
        self.encoder, self.output = encoder, pair_classifier(encoder.width)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        """Each pair's scores for different and for same."""
        return (self.output(interaction(self.encoder(*self.embedded(inputs, lengths)))),)


def pair_classifier(width: int) -> nn.Module:
    """Two dense layers from the interaction of two vectors to two scores."""
    first, second = nn.Linear(5 * width, _DENSE_UNITS), nn.Linear(_DENSE_UNITS, _DENSE_UNITS)
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(_DENSE_UNITS, 2))


def interaction(texts: Tensor) -> Tensor:
    """Each pair's two vectors, with their sum, difference and distance."""
    p, q = texts.chunk(2)
    return torch.cat([p, q, p + q, p - q, (p - q).abs()], 1)


def partners(texts: Tensor) -> Tensor:
    """In each text's place, the other text of its pair."""
    return torch.cat(texts.chunk(2)[::-1])


def without_padding(scores: Tensor, mask: Tensor) -> Tensor:
    """For a maximum or a softmax that must never choose padding."""
    return scores.masked_fill(~mask, -1e4)


class Probe(Network):
    """One dense layer on summed token vectors, to judge the vectors themselves."""

    def __init__(self, embedding: nn.Module, width: int) -> None:
        super().__init__(embedding, nn.Identity())
        self.scale, self.output = width**0.5, nn.Linear(5 * width, 2)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        """Each pair's scores for different and for same."""
        texts = nn.functional.normalize(self.embedded(inputs, lengths)[0].sum(1))
        return (self.output(interaction(texts * self.scale)),)
