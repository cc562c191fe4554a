"""Stacked two-way LSTMs, and their variants."""

from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import TextEncoder, without_padding
from gongdan.methods.networks.architectures.recurrent import TwoWay, both_ends


class BiLstm(TextEncoder):
    def __init__(self, width: int, units: tuple[int, ...]) -> None:
        super().__init__()
        *inputs, self.width = width, *(2 * count for count in units)
        self.layers = nn.ModuleList(
            TwoWay(nn.LSTM, *sizes) for sizes in zip(inputs, units, strict=True)
        )
        for name, bias in self.named_parameters():
            if "bias_hh" in name:  # forget gates start open, or a long text's start is lost
                bias.data.chunk(4)[1].fill_(2)

    def states(self, vectors: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            vectors = layer(vectors, mask)
        return vectors

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return both_ends(self.states(vectors, mask), mask)


class ClassifyingBiLstm(BiLstm):
    """Its few states lie within ±1, and unscaled would teach an output layer rare classes late."""

    def __init__(self, width: int) -> None:
        super().__init__(width, (64, 32))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return 8 * super().forward(vectors, mask)


class SelfAttentionBiLstm(BiLstm):
    def __init__(self, width: int, units: tuple[int, ...]) -> None:
        super().__init__(width, units)
        self.project = nn.Linear(self.width, 3 * self.width)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        states = self.states(vectors, mask)
        queries, keys, values = self.project(states).chunk(3, 2)
        scores = without_padding(queries @ keys.transpose(1, 2) / self.width**0.5, mask[:, None])
        return without_padding(states + scores.softmax(2) @ values, mask[..., None]).amax(1)
