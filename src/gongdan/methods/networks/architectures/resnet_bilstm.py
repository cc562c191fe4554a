"""ResNet-18 within each sentence, then a two-layer BiLSTM across the sentences."""

from torch import Tensor, nn

from gongdan.methods.networks.architectures.bilstm import ClassifyingBiLstm
from gongdan.methods.networks.architectures.frames import Network
from gongdan.methods.networks.architectures.resnet import SentenceResNet


class ResNetBiLstm(Network):
    def __init__(self, embedding: nn.Module, width: int, classes: int) -> None:
        super().__init__(embedding, nn.Dropout(0.1))
        self.resnet = SentenceResNet(width)
        self.bilstm = ClassifyingBiLstm(self.resnet.width)
        self.output = nn.Linear(self.bilstm.width, classes)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor]:
        sentences, mask = self.resnet(inputs, self.embedded(inputs, lengths)[0])
        return (self.output(self.bilstm(sentences, mask)),)
