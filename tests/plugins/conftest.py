import pytest

from rehabscope.plugin import Performance
from rehabscope.testkit import Impairment, simulate
from rehabscope.v1 import Conditions, Recording


@pytest.fixture(scope="session")
def perform(measured):
    def performance(tracks, exercise, side="", number=1, load=""):
        kinematics, exercise_set = measured(tracks, exercise, side)
        return Performance(number, 1, Recording(conditions=Conditions(load=load)), exercise_set, kinematics)

    return performance


@pytest.fixture(scope="session")
def simulated(perform):
    def performance(exercise, side="both", moving="both", camera=None, number=1, load="", weak="right", **impairment):
        weakness = Impairment(weak, **impairment) if impairment else None
        motion = simulate(exercise, repetitions=3, side=moving, rate_hz=15, impairment=weakness)
        return perform(
            [motion.track(camera)], exercise.replace("lateral_raise", "shoulder_abduction"), side, number, load
        )

    return performance
