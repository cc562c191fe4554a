"""TextRNN (Liu, Qiu and Huang, 2016): the last state of one LSTM."""

from torch import Tensor, nn

from gongdan.methods.networks.architectures.frames import TextEncoder
from gongdan.methods.networks.architectures.recurrent import last_states


class TextRnn(TextEncoder):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = 128
        self.lstm = nn.LSTM(width, self.width, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return last_states(self.lstm(vectors)[0], mask)
