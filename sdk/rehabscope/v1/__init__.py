"""The messages of protos/rehabscope/v1. The modules beside this one are written by `make stubs`."""

from rehabscope.v1.assessment_pb2 import Assessment, Conditions, Recording
from rehabscope.v1.exercise_pb2 import Direction, Exercise, Measure, Phase, Repetition, Set
from rehabscope.v1.finding_pb2 import (
    Abstention,
    Better,
    BodyMap,
    Curve,
    Exhibit,
    Finding,
    Interval,
    Mark,
    ModelInfo,
    Needs,
    ScoredForm,
    Table,
)
from rehabscope.v1.gateway_pb2 import AssessOptions, RecordingOptions
from rehabscope.v1.motion_pb2 import Capture, CaptureProblem, Progress, Still
from rehabscope.v1.pose_pb2 import KeypointHints, TrackOptions
from rehabscope.v1.scoring_pb2 import Catalogue
from rehabscope.v1.signal_pb2 import MeasureOptions

__all__ = [
    "Abstention",
    "AssessOptions",
    "Assessment",
    "Better",
    "BodyMap",
    "Capture",
    "CaptureProblem",
    "Catalogue",
    "Conditions",
    "Curve",
    "Direction",
    "Exercise",
    "Exhibit",
    "Finding",
    "Interval",
    "KeypointHints",
    "Mark",
    "Measure",
    "MeasureOptions",
    "ModelInfo",
    "Needs",
    "Phase",
    "Progress",
    "Recording",
    "RecordingOptions",
    "Repetition",
    "ScoredForm",
    "Set",
    "Still",
    "Table",
    "TrackOptions",
]
