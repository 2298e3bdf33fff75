import pytest

from rehabscope.angles import HAND_ANGLES
from rehabscope.exercises import check_exercise
from rehabscope.plugin import Plugins

EXERCISES = {e.id: e for plugin, e in Plugins.installed().offers("rehabscope_exercises") if plugin == "exercises"}


def test_the_promised_exercises_are_installed():
    promised = {"arm_curl", "shoulder_press", "chest_press", "shoulder_abduction", "shoulder_flexion", "squat"}
    assert EXERCISES.keys() >= {*promised, "sit_to_stand", *(f"kimore_{number}" for number in range(1, 6))}


@pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)
def test_each_is_valid_and_asks_for_hands_only_if_it_measures_them(exercise):
    check_exercise(exercise)
    assert all((exercise.description, exercise.filming, exercise.advice))
    assert exercise.needs_hands == bool(set(exercise.angles) & set(HAND_ANGLES))
    assert exercise.two_sided or not exercise.uses_bar
