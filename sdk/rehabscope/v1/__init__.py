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
from rehabscope.v1.history_pb2 import History, HistoryPoint, HistorySeries
from rehabscope.v1.live_pb2 import Keypoints, LiveFrame, LiveUpdate
from rehabscope.v1.motion_pb2 import Capture, CaptureProblem, Progress, Still
from rehabscope.v1.options_pb2 import AssessOptions, RecordingOptions
from rehabscope.v1.pose_pb2 import KeypointHints, TrackOptions
from rehabscope.v1.record_pb2 import AuditEntry, CareContext, Event, Failure, Identifier, Record, Standing, State
from rehabscope.v1.scoring_pb2 import Catalogue
from rehabscope.v1.signal_pb2 import MeasureOptions

__all__ = [
    "Abstention",
    "AssessOptions",
    "Assessment",
    "AuditEntry",
    "Better",
    "BodyMap",
    "Capture",
    "CaptureProblem",
    "CareContext",
    "Catalogue",
    "Conditions",
    "Curve",
    "Direction",
    "Event",
    "Exercise",
    "Exhibit",
    "Failure",
    "Finding",
    "History",
    "HistoryPoint",
    "HistorySeries",
    "Identifier",
    "Interval",
    "KeypointHints",
    "Keypoints",
    "LiveFrame",
    "LiveUpdate",
    "Mark",
    "Measure",
    "MeasureOptions",
    "ModelInfo",
    "Needs",
    "Phase",
    "Progress",
    "Record",
    "Recording",
    "RecordingOptions",
    "Repetition",
    "ScoredForm",
    "Set",
    "Standing",
    "State",
    "Still",
    "Table",
    "TrackOptions",
]
