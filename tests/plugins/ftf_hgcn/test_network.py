from dataclasses import replace

import numpy as np
import pytest
import torch

from rehabscope.joints import BLAZEPOSE, LIMBS, SPINE, both
from rehabscope.networks.examples import by_exercise
from rehabscope.networks.export import export
from rehabscope.networks.runtime import load_network
from rehabscope.training import Run
from rehabscope_ftf_hgcn import trainer
from rehabscope_ftf_hgcn.network import FtfHgcn
from rehabscope_ftf_hgcn.options import Options
from rehabscope_ftf_hgcn.scorer import grade
from rehabscope_ftf_hgcn.topology import VICON_39, distal_nodes, fused_topology, skeleton_of
from rehabscope_ftf_hgcn.windows import CHANNELS

KINECT = skeleton_of([*SPINE, *LIMBS, *both("palm", "fingertips", "thumb", "toe")])
SKELETONS = {"kinect": KINECT, "vicon": VICON_39, "blazepose": skeleton_of([name for name in BLAZEPOSE if name])}
ABLATIONS = ["distal_topology", "frame_topology", "dilated_convolution", "conv_lstm", "max_pool", "attention"]


def parameters(network):
    return sum(weights.numel() for weights in network.parameters())


def run(network, skeleton):
    return network.eval()(torch.randn(2, 12, len(skeleton.joints), CHANNELS), torch.zeros(2, dtype=torch.int64))


def test_it_has_the_papers_size():
    assert len(KINECT.joints) == 25
    assert parameters(FtfHgcn(KINECT, CHANNELS, 1, Options())) == pytest.approx(572_000, rel=0.02)


def test_distal_nodes_are_the_limbs_ends_and_their_neighbours():
    distal = np.array(KINECT.joints)[distal_nodes(KINECT)]
    assert set(distal) == set(both("fingertips", "thumb", "palm", "toe", "ankle"))
    hand, foot = (KINECT.joints.index(joint) for joint in ("left_fingertips", "right_toe"))
    assert fused_topology(KINECT)[:, hand, foot].any()
    assert not fused_topology(KINECT, distal=False)[:, hand, foot].any()


@pytest.mark.parametrize("layout", SKELETONS)
def test_any_layout_gives_a_score_and_attention_that_sums_to_one(layout):
    skeleton = SKELETONS[layout]
    scores, attention = run(FtfHgcn(skeleton, CHANNELS, 1, Options()), skeleton)
    assert scores.shape == (2,)
    assert attention.sum(1).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("part", ABLATIONS)
def test_each_ablation_removes_weights_and_still_scores(part):
    whole, ablated = (FtfHgcn(KINECT, CHANNELS, 1, o) for o in (Options(), replace(Options(), **{part: False})))
    assert parameters(ablated) < parameters(whole)
    assert run(ablated, KINECT)[0].isfinite().all()


def test_onnx_gives_torchs_answer_and_a_seed_fixes_the_fit(clinic_cohort, tmp_path):
    options, samples = Options(epochs=3, augment="none"), clinic_cohort.samples
    fitted = trainer.prepare(by_exercise(samples), options, Run((0, 50)))
    network, again, other = (trainer.train(samples, fitted, options, Run((0, 50), seed)) for seed in (1, 1, 2))
    assert torch.equal(network.offset, again.offset)
    assert not torch.equal(network.offset, other.offset)

    windows = torch.from_numpy(fitted.clip(samples[0].performance).cover())
    inputs = {"windows": windows, "exercise": torch.zeros(len(windows), dtype=torch.int64)}
    export(network, {name: value[:1] for name, value in inputs.items()}, ["score", "attention"], tmp_path / "n.onnx")
    served = load_network(tmp_path / "n.onnx")({name: value.numpy() for name, value in inputs.items()})
    for theirs, ours in zip(network(*inputs.values()), served, strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=2e-3)  # the file holds half precision


def test_grades_are_the_papers():
    assert [grade(score).partition("-")[0] for score in (9, 10, 29, 30, 45)] == [
        *("non", "poor", "moderate", "proficient", "high")
    ]
