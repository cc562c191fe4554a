"""One dense layer on summed token vectors, to judge the vectors themselves."""

from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import Network, interaction


class Probe(Network):
    def __init__(self, embedding: nn.Module, width: int) -> None:
        super().__init__(embedding, nn.Identity())
        self.scale, self.output = width**0.5, nn.Linear(5 * width, 2)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        texts = nn.functional.normalize(self.embedded(inputs, lengths)[0].sum(1))
        return (self.output(interaction(texts * self.scale)),)
