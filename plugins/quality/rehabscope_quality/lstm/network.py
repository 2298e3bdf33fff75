"""The network of "Cross-Modal Video to Body-joints Augmentation for Rehabilitation Exercise Quality Assessment"."""

from torch import Tensor, nn

_LAYERS, _WIDTH = 4, 16  # section 4.1


class CrossModalLstm(nn.Module):
    """Many to one: four unidirectional layers of 16, dropout between them, and a 16×1 layer with no activation."""

    def __init__(self, features: int, dropout: float, mean_state: bool) -> None:
        super().__init__()
        self.mean_state = mean_state
        self.lstm = nn.LSTM(features, _WIDTH, _LAYERS, dropout=dropout, batch_first=True)
        self.score = nn.Linear(_WIDTH, 1)

    def forward(self, sequences: Tensor) -> Tensor:
        """From (batch, steps, features) to standardised scores."""
        states = self.lstm(sequences)[0]
        # A set ends at rest, and a few dozen examples do not teach an LSTM to carry the movement through to there.
        scores: Tensor = self.score(states.mean(1) if self.mean_state else states[:, -1])
        return scores[:, 0]
