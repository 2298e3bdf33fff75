"""Which sets a model is asked about, and what stands in for its answer when it gives none."""

from rehabscope.findings import abstain
from rehabscope.v1 import Exercise, Finding, ModelInfo, Needs

NOT_ASSESSED = "not_assessed"
MODEL_FAILED = "model_failed"


def knows(needs: Needs, exercise: Exercise) -> bool:
    return not needs.exercises or exercise.id in needs.exercises


def is_default_for(info: ModelInfo, exercise: Exercise) -> bool:
    if info.default_exercises:
        return exercise.id in info.default_exercises
    return not exercise.examination and knows(info.needs, exercise)


def failure(what: str) -> Finding:
    """`what` completes "This model ...", such as "did not answer in time"."""
    return abstain(NOT_ASSESSED, MODEL_FAILED, f"This model {what}.", "Tell its vendor.")
