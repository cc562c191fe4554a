"""ResNet-18 over each sentence, read as a one-channel image of words by dimensions.

The images of a batch are stacked into one, and every operation knows where a sentence ends. No
row is padding, so batch normalisation sees only real words and short clauses cost little.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gongdan.methods.networks.architectures.frames import Network
from gongdan.methods.networks.architectures.recurrent import ClassifyingBiLstm
from gongdan.methods.networks.readers import PAUSE

_CHANNELS = (64, 128, 256, 512)
_STEM = 7
_SENTENCE_SCALE = 0.15


def _rows(image: Tensor, rows: Tensor) -> Tensor:
    """Images are (row, channel, 1, column), stored with their channels last."""
    return image.permute(0, 2, 3, 1).index_select(0, rows).permute(0, 3, 1, 2)


def _where(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]


class _Lines:
    """How the stacked rows hang together, from each row's place in its sentence."""

    def __init__(self, places: Tensor) -> None:
        self.places, has_above = places, places > 0
        self.has_below = torch.cat([has_above[1:], has_above[:1]])
        # For each neighbour: the rows that give, after a spare one, and what each row takes.
        self.neighbours = [
            (torch.cat([places[:1], _where(giving)]), taking.long().cumsum(0) * taking, taking)
            for giving, taking in ((self.has_below, has_above), (has_above, self.has_below))
        ]

    def halved(self, image: Tensor) -> tuple[Tensor, "_Lines"]:
        """2 x 2 max pooling that rounds sizes up."""
        image = functional.max_pool2d(image, (1, 2), ceil_mode=True)
        kept = _where(self.places % 2 == 0)
        pooled = torch.maximum(_rows(image, kept), _rows(image, kept + self.has_below[kept]))
        return pooled, _Lines(self.places[kept] // 2)


class _Convolution(nn.Module):
    """3 x 3 with zero padding, as one 1 x 3 filter each for the row above, itself and below."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.above, self.level, self.below = (
            nn.Conv2d(inputs, outputs, (1, 3), padding=(0, 1), bias=False) for _ in range(3)
        )
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, image: Tensor, lines: _Lines) -> Tensor:
        total = self.level(image)
        for part, (given, taken, taking) in zip(
            (self.above, self.below), lines.neighbours, strict=True
        ):
            added = _rows(part(_rows(image, given)), taken)
            total = total + added * taking[:, None, None, None].to(added.dtype)
        return self.norm(total)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = _Convolution(inputs, outputs), _Convolution(outputs, outputs)
        nn.init.zeros_(self.second.norm.weight)  # a block starts as its shortcut, and learns sooner
        self.shortcut: nn.Module = nn.Identity()
        if inputs != outputs:
            widen = nn.Conv2d(inputs, outputs, 1, bias=False)
            self.shortcut = nn.Sequential(widen, nn.BatchNorm2d(outputs))

    def forward(self, image: Tensor, lines: _Lines) -> Tensor:
        return (self.second(self.first(image, lines).relu(), lines) + self.shortcut(image)).relu()


class SentenceResNet(nn.Module):
    """ResNet-18, giving one vector for each sentence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # The stem's seven rows are its input channels.
        stem = nn.Conv2d(_STEM, _CHANNELS[0], (1, _STEM), (1, 2), (0, _STEM // 2), bias=False)
        self.stem = nn.Sequential(stem, nn.BatchNorm2d(_CHANNELS[0]), nn.ReLU())
        self.blocks = nn.ModuleList(
            _Block(inputs, outputs)
            for before, outputs in zip((_CHANNELS[0], *_CHANNELS), _CHANNELS, strict=False)
            for inputs in (before, outputs)
        )
        # A column stands for some dimensions, so unlike a photograph's they are not averaged.
        self.width = _CHANNELS[-1] * -(-width // 2 ** (1 + len(_CHANNELS)))
        self.norm = nn.BatchNorm1d(self.width, affine=False)
        self._steps = 0
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, numbers: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Each text's sentence vectors and their mask, from a `WordReader`'s numbers."""
        if self.training:
            self._hasten_statistics()
        is_word = (numbers > PAUSE).flatten()
        opens = is_word & ~torch.cat([is_word[-1:], is_word[:-1]])  # a text ends on a pause
        at = _where(is_word)
        sentence = opens.long().cumsum(0)[at] - 1
        image = self._images(vectors.flatten(0, 1)[at], sentence, at - _where(opens)[sentence])
        counts = opens.view_as(numbers).sum(1, keepdim=True)
        places = torch.arange(counts.max(), device=numbers.device)  # type: ignore[call-overload]
        mask = places < counts
        return image[(counts.cumsum(0) - counts + places) * mask] * mask[..., None], mask

    def _hasten_statistics(self) -> None:
        """At the usual momentum, a short run would end with the statistics of its first steps."""
        self._steps += 1
        for module in self.modules():
            if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.momentum = max(0.1, 8 / (7 + self._steps))

    def _images(self, words: Tensor, sentence: Tensor, places: Tensor) -> Tensor:
        kept = _where(places % 2 == 0)  # the stem's stride
        near = kept[:, None] + torch.arange(_STEM, device=kept.device) - _STEM // 2
        there = near.clamp(min=0) % words.shape[0]
        inside = (there == near) & (sentence[there] == sentence[kept][:, None])
        image = (words[there] * inside[..., None]).transpose(1, 2).contiguous()
        image, lines = self.stem(image[:, None].permute(0, 3, 1, 2)), _Lines(places[kept] // 2)
        for number, block in enumerate(self.blocks):
            image = block(image, lines)
            if number % 2:
                image, lines = lines.halved(image)
        sentences = image.flatten(1)  # five halvings leave one row of a sentence of up to 32 words
        # Thousands of positive features would saturate the next layer within a few steps.
        self.norm.train(self.training and len(sentences) > 1)
        return self.norm(sentences) * _SENTENCE_SCALE


class ResNet(Network):
    """ResNet alone: the mean of the sentence vectors."""

    def __init__(self, embedding: nn.Module, width: int, classes: int) -> None:
        super().__init__(embedding, nn.Dropout(0.1))
        self.resnet = SentenceResNet(width)
        self.output = nn.Linear(self.resnet.width, classes)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        """Each text's class scores."""
        sentences, mask = self.resnet(inputs, self.embedded(inputs, lengths)[0])
        return (self.output(sentences.sum(1) / mask.sum(1, keepdim=True)),)


class ResNetBiLstm(Network):
    """ResNet-18 within each sentence, then a two-layer BiLSTM across the sentences."""

    def __init__(self, embedding: nn.Module, width: int, classes: int) -> None:
        super().__init__(embedding, nn.Dropout(0.1))
        self.resnet = SentenceResNet(width)
        self.bilstm = ClassifyingBiLstm(self.resnet.width)
        self.output = nn.Linear(self.bilstm.width, classes)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        """Each text's class scores."""
        sentences, mask = self.resnet(inputs, self.embedded(inputs, lengths)[0])
        return (self.output(self.bilstm(sentences, mask)),)
