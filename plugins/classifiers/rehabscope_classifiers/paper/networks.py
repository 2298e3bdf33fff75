"""The paper's section 4.4. Each takes (batch, features) and gives logits."""

from dataclasses import dataclass

from torch import Tensor, nn


@dataclass(frozen=True)
class Sizes:
    layers: int  # convolutional, or recurrent where there are none
    units: int  # of each
    dense_layers: int
    dense_units: int
    dropout: float
    learning_rate: float
    l2: float


TUNED = {
    "lstm": Sizes(1, 320, 2, 940, 0.263337, 0.000501, 1e-4),  # it names an L2 penalty, and gives no size
    "bilstm": Sizes(2, 271, 3, 927, 0.3, 0.001014, 0),  # its fourth dense layer is the output
    "cnn": Sizes(2, 48, 1, 544, 0.2, 0.0025284, 0),
    "cnn_lstm": Sizes(1, 128, 2, 525, 0.2, 0.000777, 0.002276),
}
_LSTM_AFTER_CNN = 256


class Recurrent(nn.Module):
    """Takes (batch, features, steps), and gives every step's state, flattened."""

    def __init__(self, features: int, units: int, layers: int = 1, both_ways: bool = False) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, units, layers, batch_first=True, bidirectional=both_ways)

    def forward(self, sequences: Tensor) -> Tensor:
        states: Tensor = self.lstm(sequences.transpose(1, 2))[0]
        return states.flatten(1)


def network(kind: str, features: int, classes: int, sizes: Sizes) -> nn.Sequential:
    layers: list[nn.Module]
    if kind in ("lstm", "bilstm"):  # the paper gives them the whole vector as one time step
        layers = [nn.Unflatten(1, (features, 1)), Recurrent(features, sizes.units, sizes.layers, kind == "bilstm")]
        width = sizes.units * (2 if kind == "bilstm" else 1)
    else:
        # The paper gives no size for the second one's pool. With 4 it has about its stated 16.8 million weights.
        kernel, pool = (3, 2) if kind == "cnn" else (8, 4)
        layers, steps = [nn.Unflatten(1, (1, features))], (features - sizes.layers * (kernel - 1)) // pool
        for number in range(sizes.layers):
            layers += [nn.Conv1d(sizes.units if number else 1, sizes.units, kernel), nn.ReLU()]
        after = (
            [nn.Flatten()] if kind == "cnn" else [nn.Dropout(sizes.dropout), Recurrent(sizes.units, _LSTM_AFTER_CNN)]
        )
        layers += [nn.MaxPool1d(pool), *after]
        width = steps * (sizes.units if kind == "cnn" else _LSTM_AFTER_CNN)
    for number in range(sizes.dense_layers):
        layers += [
            nn.Linear(sizes.dense_units if number else width, sizes.dense_units),
            nn.ReLU(),
            nn.Dropout(sizes.dropout),
        ]
    return nn.Sequential(*layers, nn.Linear(sizes.dense_units, classes))
