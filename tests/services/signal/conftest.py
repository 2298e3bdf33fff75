from dataclasses import replace

import numpy as np
import pytest

from rehabscope.testkit import Camera


@pytest.fixture(params=[None, Camera()], ids=["sensor", "camera"])
def camera(request):
    return request.param


@pytest.fixture
def jittered():
    """A camera's track with the noise of a pose network: 2 px in the picture and 1 cm in space."""
    random = np.random.default_rng(0)

    def jitter(track):
        pixels = track.pixels + random.normal(0, 2, track.pixels.shape)
        return replace(track, pixels=pixels, positions=track.positions + random.normal(0, 0.01, track.positions.shape))

    return jitter
