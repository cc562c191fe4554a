"""The convolutional baselines."""

import torch
from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import TextEncoder, partners

_TEXTCNN_SPANS, _FILTERS = (2, 3, 4), 100
_ABCNN_SPAN = 3


class TextCnn(TextEncoder):
    """TextCNN (Kim, 2014): filters over two, three and four tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(
            nn.Conv1d(width, _FILTERS, n, padding=n - 1) for n in _TEXTCNN_SPANS
        )
        self.width = len(_TEXTCNN_SPANS) * _FILTERS

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each filter's strongest response in each text."""
        strongest = []
        for span, convolution in zip(_TEXTCNN_SPANS, self.filters, strict=True):
            found = convolution(vectors.transpose(1, 2)).relu()
            ends = torch.arange(found.shape[2], device=mask.device)
            strongest.append((found * (ends < mask.sum(1)[:, None, None] + span - 1)).amax(2))
        return torch.cat(strongest, 1)


class Abcnn(TextEncoder):
    """ABCNN-2 (Yin and others, 2016): wide convolutions, pooled by closeness to the other text."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Conv1d(inputs, _FILTERS, _ABCNN_SPAN, padding=_ABCNN_SPAN - 1)
            for inputs in (width, _FILTERS)
        )
        self.width = len(self.blocks) * _FILTERS

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Each block's mean response in each text of the pairs."""
        reach = torch.arange(mask.shape[1] + _ABCNN_SPAN - 1, device=mask.device)
        wide = (reach < mask.sum(1)[:, None, None] + _ABCNN_SPAN - 1).float()
        maps, pooled = vectors.transpose(1, 2), []
        for convolution in self.blocks:
            maps = convolution(maps).float().tanh() * wide
            with torch.autocast(maps.device.type, enabled=False):  # distances need the digits
                squares = maps.square().sum(1, keepdim=True)
                products = maps.transpose(1, 2) @ partners(maps)
            distances = (squares.transpose(1, 2) + partners(squares) - 2 * products).relu() + 1e-2
            weights = (partners(wide) / (1 + distances.sqrt())).sum(2)[:, None]
            maps = (
                _ABCNN_SPAN
                * nn.functional.avg_pool1d(maps * weights, _ABCNN_SPAN, 1)
                * mask[:, None]
            )
            pooled.append(maps.sum(2) / mask.sum(1, keepdim=True))
        return torch.cat(pooled, 1)
