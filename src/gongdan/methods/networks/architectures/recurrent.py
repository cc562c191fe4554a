"""Recurrent layers over padded texts, and the baselines made of them."""

import torch
from torch import Tensor, nn

from gongdan.encoder import loop
from gongdan.methods.networks.architectures.frames import TextEncoder, without_padding

UNITS = 100


def _states(layer: nn.Module, vectors: Tensor) -> Tensor:
    if loop.device().type != "cuda":
        return layer(vectors)[0]
    # Whatever type autocast is given, it runs cuDNN's layers in float16, where gradients vanish.
    with torch.autocast(vectors.device.type, enabled=False):
        return layer(vectors.float())[0]


class TwoWay(nn.Module):
    """Each text is reversed within its own length, so that neither direction starts on padding."""

    def __init__(self, cell: type[nn.LSTM | nn.GRU], width: int, units: int) -> None:
        super().__init__()
        self.ahead, self.back = (cell(width, units, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Both directions' states at every token."""
        places = torch.arange(mask.shape[1], device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places)
        rows = mirrored + mask.shape[1] * torch.arange(len(mask), device=mask.device)[:, None]

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows.flatten()).view_as(values)

        back = reverse(_states(self.back, reverse(vectors)).contiguous())
        return torch.cat([_states(self.ahead, vectors), back], 2)


def last_states(states: Tensor, mask: Tensor) -> Tensor:
    """Each text's state at its last real token."""
    final = torch.arange(mask.shape[1], device=mask.device) == mask.sum(1, keepdim=True) - 1
    return (states * final[..., None]).sum(1)


def both_ends(states: Tensor, mask: Tensor) -> Tensor:
    """Of a `TwoWay` layer: each direction's state once it has read the whole text."""
    ahead, back = states.chunk(2, 2)
    return torch.cat([last_states(ahead, mask), back[:, 0]], 1)


class TextRnn(TextEncoder):
    """TextRNN (Liu, Qiu and Huang, 2016): one LSTM."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = 128
        self.lstm = nn.LSTM(width, self.width, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each text's last state."""
        return last_states(_states(self.lstm, vectors), mask)


class BiGru(TextEncoder):
    """One two-way GRU, read at its ends."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru, self.width = TwoWay(nn.GRU, width, UNITS), 2 * UNITS

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each direction's final state."""
        return both_ends(self.gru(vectors, mask), mask)


class AttentionBiGru(BiGru):
    """One two-way GRU, read through attention over its own tokens."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.weigh = nn.Sequential(nn.Linear(self.width, UNITS), nn.Tanh(), nn.Linear(UNITS, 1))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """The states' mean, weighted by attention."""
        states = self.gru(vectors, mask)
        return (without_padding(self.weigh(states), mask[..., None]).softmax(1) * states).sum(1)


class BiLstm(TextEncoder):
    """Stacked two-way LSTMs, with `units` in each direction of each layer."""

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
        """The top layer's states at every token."""
        for layer in self.layers:
            vectors = layer(vectors, mask)
        return vectors

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each direction's final state."""
        return both_ends(self.states(vectors, mask), mask)


class ClassifyingBiLstm(BiLstm):
    """Its few states lie within ±1, and unscaled would teach an output layer rare classes late."""

    def __init__(self, width: int) -> None:
        super().__init__(width, (64, 32))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each direction's final state, scaled up."""
        return 8 * super().forward(vectors, mask)


class SelfAttentionBiLstm(BiLstm):
    """Two-way LSTMs under one layer of self-attention."""

    def __init__(self, width: int, units: tuple[int, ...]) -> None:
        super().__init__(width, units)
        self.project = nn.Linear(self.width, 3 * self.width)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """The attended states, max-pooled."""
        states = self.states(vectors, mask)
        queries, keys, values = self.project(states).chunk(3, 2)
        scores = without_padding(queries @ keys.transpose(1, 2) / self.width**0.5, mask[:, None])
        return without_padding(states + scores.softmax(2) @ values, mask[..., None]).amax(1)
