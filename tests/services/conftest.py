import numpy as np
import pytest

from rehabscope.testkit import Impairment, simulate
from rehabscope.testkit.body import Motion


@pytest.fixture(scope="session")
def standing():
    """A simulated person who does nothing."""

    def stand(seconds, rate_hz=15, **options):
        frozen = Impairment("left", range_scale=0)
        return simulate("squat", repetitions=1, period_s=seconds - 2, rate_hz=rate_hz, impairment=frozen, **options)

    return stand


@pytest.fixture(scope="session")
def walking():
    """A set, with a walk in from one side before it and out to the other after it. Knees bend and arms swing."""

    def walk(motion, metres):
        rate_hz = 1 / motion.times[1]
        steps = simulate(
            "squat", repetitions=3, period_s=1, rest_s=0, rate_hz=rate_hz, impairment=Impairment("left", 0.6)
        )
        strides = steps.positions[round(rate_hz) : -round(rate_hz)]
        way = np.linspace(0, metres, len(strides))[:, None, None] * [1, 0, 0]
        positions = np.concatenate([strides - way[::-1], motion.positions, strides + way])
        knee = np.zeros(len(positions))  # the simulator draws a stool under a knee that starts bent
        return Motion(np.arange(len(positions)) / rate_hz, motion.joints, positions, {"left_knee_flexion": knee})

    return walk
