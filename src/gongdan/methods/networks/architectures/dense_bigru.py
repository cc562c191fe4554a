"""Densely connected BiGRUs with co-attention, an autoencoder and the interaction layer."""

import torch
from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import (
    Network,
    PairDropout,
    interaction,
    pair_classifier,
    partners,
    without_padding,
)
from gongdan.methods.networks.architectures.recurrent import UNITS, TwoWay

_CODE = 200


class DenseBiGru(Network):
    """The paper's matcher. Its ablations switch parts off."""

    def __init__(
        self,
        embedding: nn.Module,
        width: int,
        layers: int = 5,
        dense: bool = True,
        attention: bool = True,
        autoencoder: bool = True,
    ) -> None:
        super().__init__(embedding, PairDropout())
        self.dense, self.attention, self.autoencoder = dense, attention, autoencoder
        self.layers = nn.ModuleList()
        for _ in range(layers):
            self.layers.append(TwoWay(nn.GRU, width, UNITS))
            width = 2 * UNITS * (1 + attention) + width * dense
        self.encode: nn.Module = nn.Identity()
        if autoencoder:
            self.encode = nn.Sequential(nn.Linear(width, _CODE), nn.ReLU())
            self.decode, self.code_dropout = nn.Linear(_CODE, width), nn.Dropout(0.2)
        self.output = pair_classifier(_CODE if autoencoder else width)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        """Scores; the token that each feature was pooled from; each layer's attention."""
        features, mask, maps = self._features(inputs, lengths)
        pooled, positions = without_padding(self.encode(features), mask[..., None]).max(1)
        return self.output(interaction(pooled)), positions.masked_fill(pooled == 0, -1), *maps

    def loss(self, inputs: Tensor, lengths: Tensor, targets: Tensor) -> Tensor:
        """Cross-entropy, plus the autoencoder's squared error."""
        if not self.autoencoder:
            return super().loss(inputs, lengths, targets)
        features, mask, _ = self._features(inputs, lengths)
        code = self.code_dropout(self.encode(features))
        scores = self.output(interaction(without_padding(code, mask[..., None]).amax(1)))
        lost = nn.functional.mse_loss(self.decode(code[mask]), features.detach()[mask])
        return nn.functional.cross_entropy(scores.float(), targets) + lost

    def _features(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        features, mask = self.embedded(inputs, lengths)
        maps = []
        for layer in self.layers:
            parts = [states := layer(features, mask)]
            if self.attention:
                directions = nn.functional.normalize(states, dim=2)
                cosines = directions @ partners(directions).transpose(1, 2)
                maps.append(without_padding(cosines, partners(mask)[:, None]).softmax(2))
                parts.append(maps[-1] @ partners(states))
            features = torch.cat(parts + [features] * self.dense, 2)
        return features, mask, maps
