"""TextCNN (Kim, 2014): filters over two, three and four tokens, each at its strongest."""

import torch
from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import TextEncoder

_SPANS, _FILTERS = (2, 3, 4), 100


class TextCnn(TextEncoder):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(width, _FILTERS, n, padding=n - 1) for n in _SPANS)
        self.width = len(_SPANS) * _FILTERS

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        strongest = []
        for span, convolution in zip(_SPANS, self.filters, strict=True):
            found = convolution(vectors.transpose(1, 2)).relu()
            ends = torch.arange(found.shape[2], device=mask.device)
            strongest.append((found * (ends < mask.sum(1)[:, None, None] + span - 1)).amax(2))
        return torch.cat(strongest, 1)
