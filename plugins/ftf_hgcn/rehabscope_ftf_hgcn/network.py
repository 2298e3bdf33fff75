"""FTF-HGCN, after "Frame topology fusion-based hierarchical graph convolution for automatic assessment of physical
rehabilitation exercises", Scientific Reports 2025, doi 10.1038/s41598-025-12020-8. Equation numbers are the paper's.

Features are (batch, frames, joints, channels), so a 1×1 convolution is a `Linear`.

The paper's text gives no widths, kernel sizes or dilations, and no code is known. Those here come to its 0.57 M
parameters on Kinect's 25 joints. Most are in the head, which runs once a frame and not once a joint.
"""

import math

import torch
from torch import Tensor, nn

from rehabscope_ftf_hgcn.options import Options
from rehabscope_ftf_hgcn.topology import Skeleton, fused_topology

_WIDTH, _BRANCH_WIDTH, _KEY_WIDTH, _HEAD_WIDTH = 32, 8, 16, 118
_KERNELS, _DILATIONS, _POOL = (3, 5, 7, 9), (1, 2), 3
_NO_EDGE = 0.002  # the weight that an absent edge starts with, so that training can still raise it


class ChannelNorm(nn.BatchNorm1d):
    """Batch normalisation of the last axis."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.reshape(-1, self.num_features)).reshape(input.shape)


class ConvLSTM(nn.Module):
    """With the paper's 1×1 kernel ("Computational cost"), a ConvLSTM is one LSTM that every joint shares."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, width)

    def forward(self, x: Tensor) -> Tensor:
        _, frames, joints, channels = x.shape
        states: Tensor = self.lstm(x.transpose(0, 1).reshape(frames, -1, channels))[0]
        return states.reshape(frames, -1, joints, self.lstm.hidden_size).transpose(0, 1)


class FrameTopologyFusion(nn.Module):
    """The FTF block, figure 2b: a graph convolution whose graph is predicted anew for each frame."""

    used: Tensor

    def __init__(self, skeleton: Skeleton, channels: int, options: Options) -> None:
        super().__init__()
        graphs = torch.tensor(fused_topology(skeleton, options.distal_topology), dtype=torch.float32)
        self.subsets, joints, _ = graphs.shape
        # Equation 7 adds A itself inside the softmax. Weights below 1 would leave it all but uniform, and every joint
        # would get the body's mean. So log A is added: the softmax then starts at the graph, and is learned from there.
        self.topology = nn.Parameter((graphs + _NO_EDGE).log())
        self.register_buffer("used", (graphs.sum(-1).T[..., None] > 0).float())  # A_end has no row for inner joints
        self.predictor = ConvLSTM(channels, joints) if options.frame_topology else None
        self.weights = nn.Linear(self.subsets * channels, _WIDTH)
        self.residual = nn.Linear(channels, _WIDTH)
        self.norm = ChannelNorm(_WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        logits = self.topology.transpose(0, 1)  # (joints, subsets, joints)
        if self.predictor is not None:
            logits = logits + self.predictor(x).relu()[..., None, :]
        # Equation 7. Each row sums to 1, so the D of equation 8 is the identity.
        topology = logits.softmax(-1).flatten(-3, -2)
        gathered = (topology @ x).reshape(*x.shape[:3], self.subsets, -1) * self.used
        # Equations 6 and 8. One W over the concatenated subsets holds every W_k, and the mixing that follows them.
        fused: Tensor = self.norm(self.weights(gathered.flatten(-2)) + self.residual(x)).relu()
        return fused


class BranchTemporalConvolution(nn.Module):
    """One BTC module, figure 3a: two dilated convolutions, a ConvLSTM and a max-pool, concatenated."""

    def __init__(self, kernel: int, options: Options) -> None:
        super().__init__()
        self.narrow = nn.Linear(_WIDTH, _BRANCH_WIDTH)
        self.dilated = nn.ModuleList(
            nn.Conv2d(_BRANCH_WIDTH, _BRANCH_WIDTH, (kernel, 1), padding=(kernel // 2 * step, 0), dilation=(step, 1))
            for step in _DILATIONS
            if options.dilated_convolution
        )
        self.recurrent = ConvLSTM(_BRANCH_WIDTH, _BRANCH_WIDTH) if options.conv_lstm else None
        self.pool = nn.MaxPool2d((_POOL, 1), 1, (_POOL // 2, 0)) if options.max_pool else None
        self.width = _BRANCH_WIDTH * max(len(self.dilated) + options.conv_lstm + options.max_pool, 1)

    def forward(self, x: Tensor) -> list[Tensor]:
        x = self.narrow(x).relu()
        layers = [*self.dilated, *([] if self.pool is None else [self.pool])]
        branches = [layer(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1) for layer in layers]
        if self.recurrent is not None:
            branches.append(self.recurrent(x))
        return branches or [x]


class AttentionAggregation(nn.Module):
    """The AAM, figure 2c: in each frame, every joint draws on the others."""

    def __init__(self) -> None:
        super().__init__()
        self.shared = nn.Linear(_WIDTH, 2 * _KEY_WIDTH + _WIDTH)  # the "shared weight pool"
        self.activation = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))  # "both nonlinear and linear"; stride 1
        self.result = nn.Linear(_WIDTH, _WIDTH)
        self.compensation = nn.Linear(_WIDTH, _WIDTH)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The aggregated features, and the share of the attention that each joint drew, (batch, joints)."""
        target, context, result = self.shared(x).split([_KEY_WIDTH, _KEY_WIDTH, _WIDTH], -1)
        attention = (target / math.sqrt(_KEY_WIDTH) @ context.transpose(-1, -2)).softmax(-1)
        node = attention @ self.result(result + self.activation(result))  # equation 9
        return node + self.compensation(x), attention.mean((1, 2))  # equations 10 and 11


class FtfHgcn(nn.Module):
    """Figure 2a. From windows and their exercises' numbers to standardised scores and the attention by joint.

    The paper trains a network for each exercise. Here they share one, which is told the exercise by a learned
    offset: that is a fifth of the weights to ship, and five times the recordings to learn them from.
    """

    def __init__(self, skeleton: Skeleton, channels: int, exercises: int, options: Options) -> None:
        super().__init__()
        self.fusion = FrameTopologyFusion(skeleton, channels, options)
        self.offset = nn.Parameter(torch.zeros(exercises, 1, len(skeleton.joints), _WIDTH))
        modules = [BranchTemporalConvolution(kernel, options) for kernel in _KERNELS]
        self.hierarchy = nn.ModuleList(modules)
        self.splice = nn.Sequential(nn.Linear(sum(module.width for module in modules), _WIDTH), ChannelNorm(_WIDTH))
        self.aggregation = AttentionAggregation() if options.attention else None
        self.dropout = nn.Dropout(options.dropout)
        self.lstm = nn.LSTM(len(skeleton.joints) * _WIDTH, _HEAD_WIDTH, num_layers=2, batch_first=True)
        self.score = nn.Linear(_HEAD_WIDTH, 1)

    def forward(self, windows: Tensor, exercise: Tensor) -> tuple[Tensor, Tensor]:
        x = self.fusion(windows) + self.offset[exercise]
        branches = torch.cat([branch for module in self.hierarchy for branch in module(x)], -1)
        x = (self.splice(branches) + x).relu()  # the paper's "ResNet residual mechanism"
        if self.aggregation is None:
            attention = torch.ones_like(x[:, 0, :, 0]) / x.shape[2]
        else:
            x, attention = self.aggregation(x)
        states = self.lstm(self.dropout(x.flatten(2)))[0]
        # The mean of the states, not the last: a window starts anywhere in a repetition, so no frame is special.
        return self.score(self.dropout(states.mean(1)))[:, 0], attention
