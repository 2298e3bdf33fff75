import numpy as np
import pytest
import torch

from rehabscope.networks.export import export
from rehabscope.networks.runtime import load_network
from rehabscope.training import Run
from rehabscope_quality.lstm import trainer
from rehabscope_quality.lstm.features import candidates, sequence


def test_each_kimore_exercise_has_its_own_features():
    assert [len(candidates(f"kimore_{number}")) for number in range(1, 6)] == [6, 6, 9, 3, 7]
    assert len(candidates("squat")) == 14


def test_features_of_a_known_raise(clinic_cohort):
    """The left arm goes from 10° to 150° with the elbow straight, on an upright trunk."""
    names = ["left_elbow", "torso_tilt", "left_shoulder"]
    elbow, tilt, shoulder = sequence(clinic_cohort.samples[0].performance, names, 64).T
    assert (elbow.min(), tilt.max(), shoulder[0]) == pytest.approx((175, 0, 100), abs=3)


def test_onnx_gives_torchs_answer(clinic_cohort, tmp_path):
    options, samples, run = trainer.Options(epochs=3, augment="none"), clinic_cohort.samples, Run((0, 50))
    fitted = trainer.prepare(1, samples, options, run)
    network = trainer.train(samples, fitted, options, run)
    sequences = torch.from_numpy(np.stack([fitted.sequence(sample.performance) for sample in samples]))
    export(network, {"sequences": sequences[:1]}, ["score"], tmp_path / "n.onnx")
    (served,) = load_network(tmp_path / "n.onnx")({"sequences": sequences.numpy()})
    np.testing.assert_allclose(served, network(sequences).detach(), atol=2e-3)
    assert (network.lstm.num_layers, network.lstm.hidden_size) == (4, 16)
