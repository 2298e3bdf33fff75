"""The three networks of the BIONICS paper's figure A1. Each takes (batch, 2, frames, joints) and gives logits."""

from torch import Tensor, nn

from rehabscope_fma.learned.inputs import FRAMES

_HIDDEN = 64  # of the recurrent layer


def _block(inputs: int, filters: int, pool: tuple[int, int]) -> nn.Sequential:
    """A 3×3 convolution with a stride and a padding of 1, and batch normalisation."""
    return nn.Sequential(
        nn.Conv2d(inputs, filters, 3, padding=1), nn.BatchNorm2d(filters), nn.ReLU(), nn.MaxPool2d(pool)
    )


class Cnn(nn.Sequential):
    """Branch C: three blocks, in which the map is halved as the filters are doubled."""

    def __init__(self, joints: int, classes: int, filters: int) -> None:
        super().__init__(
            _block(2, filters, (2, 2)),
            _block(filters, 2 * filters, (2, 2)),
            _block(2 * filters, 4 * filters, (2, 2)),
            nn.Flatten(),
            nn.Linear(4 * filters * (FRAMES // 8) * (joints // 8), classes),
        )


class CnnRnn(nn.Module):
    """Branch A: one block encodes each frame, and a recurrent layer reads the frames. The paper names no cell."""

    def __init__(self, joints: int, classes: int, filters: int) -> None:
        super().__init__()
        self.encoder = _block(2, filters, (1, 2))
        self.norm = nn.BatchNorm1d(filters * (joints // 2))  # or the joints that keep still saturate the gates
        self.recurrent = nn.GRU(filters * (joints // 2), _HIDDEN, batch_first=True)
        self.scores = nn.Linear(_HIDDEN, classes)

    def forward(self, joints: Tensor) -> Tensor:
        frames = self.norm(self.encoder(joints).transpose(2, 3).flatten(1, 2)).transpose(1, 2)
        logits: Tensor = self.scores(
            self.recurrent(frames)[0].mean(dim=1)
        )  # the last state has seen only rest for long
        return logits


class DilatedCnn(nn.Module):
    """Branch B: the encoded frames are flattened, and two dilated blocks run along time."""

    def __init__(self, joints: int, classes: int, filters: int) -> None:
        super().__init__()
        self.encoder = _block(2, filters, (1, 2))
        self.temporal = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv1d(inputs, filters, 3, dilation=step, padding=step), nn.BatchNorm1d(filters), nn.ReLU()
                )
                for inputs, step in ((filters * (joints // 2), 2), (filters, 4))
            )
        )
        self.scores = nn.Linear(filters * FRAMES, classes)

    def forward(self, joints: Tensor) -> Tensor:
        logits: Tensor = self.scores(self.temporal(self.encoder(joints).transpose(2, 3).flatten(1, 2)).flatten(1))
        return logits


NETWORKS: dict[str, type[nn.Module]] = {"fma_cnn": Cnn, "fma_cnn_rnn": CnnRnn, "fma_dilated_cnn": DilatedCnn}
