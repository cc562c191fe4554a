"""One two-way GRU, read at its ends or through attention over its own tokens."""

from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import TextEncoder, without_padding
from gongdan.methods.networks.architectures.recurrent import TwoWay, both_ends

UNITS = 100


class BiGru(TextEncoder):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru, self.width = TwoWay(nn.GRU, width, UNITS), 2 * UNITS

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return both_ends(self.gru(vectors, mask), mask)


class AttentionBiGru(BiGru):
    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.weigh = nn.Sequential(nn.Linear(self.width, UNITS), nn.Tanh(), nn.Linear(UNITS, 1))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        states = self.gru(vectors, mask)
        return (without_padding(self.weigh(states), mask[..., None]).softmax(1) * states).sum(1)
