"""Recurrent layers over padded texts."""

import torch
from torch import Tensor, nn


class TwoWay(nn.Module):
    """Each text is reversed within its own length, so that neither direction starts on padding."""

    def __init__(self, cell: type[nn.LSTM | nn.GRU], width: int, units: int) -> None:
        super().__init__()
        self.ahead, self.back = (cell(width, units, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(mask.shape[1], device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - places, places)
        rows = mirrored + mask.shape[1] * torch.arange(len(mask), device=mask.device)[:, None]

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows.flatten()).view_as(values)

        back = reverse(self.back(reverse(vectors))[0].contiguous())
        return torch.cat([self.ahead(vectors)[0], back], 2)


def last_states(states: Tensor, mask: Tensor) -> Tensor:
    final = torch.arange(mask.shape[1], device=mask.device) == mask.sum(1, keepdim=True) - 1
    return (states * final[..., None]).sum(1)


def both_ends(states: Tensor, mask: Tensor) -> Tensor:
    """Of a `TwoWay` layer: each direction's state once it has read the whole text."""
    ahead, back = states.chunk(2, 2)
    return torch.cat([last_states(ahead, mask), back[:, 0]], 1)
