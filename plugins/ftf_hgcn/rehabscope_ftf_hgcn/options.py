"""The settings of one fit. `rehabscope train ftf_hgcn --option NAME=VALUE` sets one."""

from dataclasses import dataclass

from rehabscope.networks.examples import check_options


@dataclass(frozen=True)
class Options:
    # The paper trains for 1,000 epochs at 0.0001 on a GPU. These defaults fit in minutes on one core.
    epochs: int = 60  # each shows every recording once, through one window drawn at random
    learning_rate: float = 0.002  # at its peak; it is annealed to zero
    batch_size: int = 20  # the paper's for KIMORE
    dropout: float = 0.2  # the paper's
    window_s: float = 100 / 30  # the 100 Kinect frames of the paper's baselines...
    frames: int = 12  # ...of which this many are kept
    augment: str = "flip"  # the lab's copies, with commas between, or "none" as in the paper
    held_back: float = 0  # the share of the training people who only pick the best epoch; 0 keeps the last

    # The paper's ablations. Table 4: the frame topology fusion block.
    distal_topology: bool = True
    frame_topology: bool = True
    # Table 5: the branches of the temporal convolution, and their aggregation.
    dilated_convolution: bool = True
    conv_lstm: bool = True
    max_pool: bool = True
    attention: bool = True

    def __post_init__(self) -> None:
        check_options(self, shares=("dropout", "held_back"))
