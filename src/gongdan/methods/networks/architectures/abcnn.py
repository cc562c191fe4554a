"""ABCNN-2 (Yin and others, 2016): wide convolutions, pooled by closeness to the other text."""

import torch
from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import TextEncoder, partners

_SPAN, _FILTERS = 3, 100


class Abcnn(TextEncoder):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Conv1d(inputs, _FILTERS, _SPAN, padding=_SPAN - 1) for inputs in (width, _FILTERS)
        )
        self.width = len(self.blocks) * _FILTERS

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        reach = torch.arange(mask.shape[1] + _SPAN - 1, device=mask.device)
        wide = (reach < mask.sum(1)[:, None, None] + _SPAN - 1).float()
        maps, pooled = vectors.transpose(1, 2), []
        for convolution in self.blocks:
            maps = convolution(maps).float().tanh() * wide
            with torch.autocast(maps.device.type, enabled=False):  # distances need the digits
                squares = maps.square().sum(1, keepdim=True)
                products = maps.transpose(1, 2) @ partners(maps)
            distances = (squares.transpose(1, 2) + partners(squares) - 2 * products).relu() + 1e-2
            weights = (partners(wide) / (1 + distances.sqrt())).sum(2)[:, None]
            maps = _SPAN * nn.functional.avg_pool1d(maps * weights, _SPAN, 1) * mask[:, None]
            pooled.append(maps.sum(2) / mask.sum(1, keepdim=True))
        return torch.cat(pooled, 1)
