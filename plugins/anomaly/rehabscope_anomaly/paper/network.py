"""The BiLSTM autoencoder of the paper's figure 4."""

from torch import Tensor, arange, cat, nn

_LATENT = 256


class MaskedBiLstm(nn.Module):
    """Neither direction, nor the batch's statistics, sees the padding after a sequence's end."""

    def __init__(self, inputs: int, units: int, normalised: bool) -> None:
        super().__init__()
        self.onwards, self.backwards = (nn.LSTM(inputs, units, batch_first=True) for _ in range(2))
        self.norm = nn.BatchNorm1d(2 * units) if normalised else nn.Identity()

    def forward(self, sequences: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The whole sequence of states, and each direction's last. torch's own packing cannot be exported."""
        steps = arange(sequences.shape[1], device=lengths.device)
        from_the_end = (lengths[:, None] - 1 - steps).clamp(min=0)[..., None]

        def turned(values: Tensor) -> Tensor:
            return values.gather(1, from_the_end.expand(-1, -1, values.shape[2]))

        onwards, backwards = self.onwards(sequences)[0], turned(self.backwards(turned(sequences))[0])
        states, last = cat([onwards, backwards], dim=2), cat([turned(onwards)[:, 0], backwards[:, 0]], dim=1)
        if not self.training:
            return self.norm(states.transpose(1, 2)).transpose(1, 2), last
        inside = steps < lengths[:, None]
        return states.index_put((inside,), self.norm(states[inside])), last


class BiLstmAutoencoder(nn.Module):
    def __init__(self, features: int, units: tuple[int, ...]) -> None:
        super().__init__()
        self.encoder, self.decoder = _stack(features, units), _stack(_LATENT, units[::-1])
        self.latent = nn.Sequential(nn.Linear(2 * units[-1], _LATENT), nn.ReLU())
        self.output = nn.Linear(2 * units[0], features)

    def forward(self, sequences: Tensor, lengths: Tensor) -> Tensor:
        """(batch, steps, features), redrawn. It is zero after each sequence's end."""
        steps, states = sequences.shape[1], sequences
        for layer in self.encoder:
            states, last = layer(states, lengths)
        states = self.latent(last)[:, None].expand(-1, steps, -1)
        for layer in self.decoder:
            states, _ = layer(states, lengths)
        redrawn: Tensor = self.output(states)
        return redrawn * (arange(steps, device=lengths.device) < lengths[:, None])[..., None]


def _stack(inputs: int, units: tuple[int, ...]) -> nn.ModuleList:
    """All but the last layer are followed by batch normalisation."""
    widths = [inputs, *(2 * each for each in units)]
    return nn.ModuleList(MaskedBiLstm(widths[n], each, n + 1 < len(units)) for n, each in enumerate(units))
