"""The types of `rehabscope.motion` as protobuf messages, and back. Nothing is lost either way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from google.protobuf.message import DecodeError

from rehabscope import limits
from rehabscope.errors import BadRequest
from rehabscope.motion import Floats, Kinematics, Track, Visit
from rehabscope.v1 import Set, assessment_pb2, motion_pb2, pose_pb2

_FLOAT = np.dtype("<f4")
_LATEST_S = 1e12  # a clock that counts from 1970 is within it
_SHORTEST_STEP_S = 1e-6


def encode_tracks(tracks: Sequence[Track]) -> bytes:
    return motion_pb2.Tracks(tracks=map(_track_message, tracks)).SerializeToString()


def decode_tracks(data: bytes) -> list[Track]:
    with _decoding("Tracks"):
        return [_track(message) for message in motion_pb2.Tracks.FromString(data).tracks]


def encode_kinematics(kinematics: Kinematics) -> bytes:
    return _kinematics_message(kinematics).SerializeToString()


def decode_kinematics(data: bytes) -> Kinematics:
    with _decoding("Kinematics"):
        return _kinematics(motion_pb2.Kinematics.FromString(data))


def encode_visit(visit: Visit) -> bytes:
    kinematics = map(_kinematics_message, visit.kinematics)
    return assessment_pb2.Visit(assessment=visit.assessment, kinematics=kinematics).SerializeToString()


def decode_visit(data: bytes) -> Visit:
    with _decoding("Visit"):
        message = assessment_pb2.Visit.FromString(data)
        if len(message.kinematics) != len(message.assessment.recordings):
            raise ValueError("expected one Kinematics for each recording")
        return Visit(message.assessment, tuple(map(_kinematics, message.kinematics)))


def encode_overlay(kinematics: Kinematics, sets: Sequence[Set]) -> bytes:
    return pose_pb2.Overlay(kinematics=_kinematics_message(kinematics), sets=sets).SerializeToString()


def decode_overlay(data: bytes) -> tuple[Kinematics, list[Set]]:
    with _decoding("Overlay"):
        message = pose_pb2.Overlay.FromString(data)
        return _kinematics(message.kinematics), list(message.sets)


@contextmanager
def _decoding(kind: str) -> Iterator[None]:
    try:
        yield
    except (DecodeError, ValueError) as error:
        raise BadRequest(f"The chunks do not make a valid {kind} message: {error}.") from error


def _array_message(values: Floats | None) -> motion_pb2.Array | None:
    return None if values is None else motion_pb2.Array(shape=values.shape, data=values.astype(_FLOAT).tobytes())


def _array(message: motion_pb2.Array) -> Floats:
    values = np.frombuffer(message.data, _FLOAT).reshape(message.shape)
    if (np.abs(values) >= limits.COORDINATE).any():
        raise ValueError("expected NaN for a missing value, and got an infinite or huge one")
    return np.where(np.isnan(values), np.float32("nan"), values)  # a signalling NaN would warn at every use


def _track_message(track: Track) -> motion_pb2.Track:
    return motion_pb2.Track(
        capture=track.capture,
        joints=track.joints,
        times_s=track.times.tolist(),
        pixels=_array_message(track.pixels),
        positions_m=_array_message(track.positions),
        confidence=_array_message(track.confidence),
        stills=track.stills,
    )


def _track(message: motion_pb2.Track) -> Track:
    times = np.array(message.times_s)
    if not message.joints or not (np.abs(times) < _LATEST_S).all():
        raise ValueError("expected a joint or more, and times in seconds")
    if (np.diff(times) < _SHORTEST_STEP_S).any():
        raise ValueError("a track's times must rise strictly, by a microsecond or more")
    return Track(
        capture=message.capture,
        joints=tuple(message.joints),
        times=times,
        confidence=_array(message.confidence),
        pixels=_array(message.pixels) if message.HasField("pixels") else None,
        positions=_array(message.positions_m) if message.HasField("positions_m") else None,
        stills=tuple(message.stills),
    )


def _kinematics_message(kinematics: Kinematics) -> motion_pb2.Kinematics:
    return motion_pb2.Kinematics(
        body=_track_message(kinematics.body),
        angles=[
            motion_pb2.AngleSeries(
                name=name, degrees=_array_message(degrees), uncertainty_deg=_array_message(kinematics.uncertainty[name])
            )
            for name, degrees in kinematics.angles.items()
        ],
        camera_bearing_deg=_array_message(kinematics.camera_bearing),
        person=kinematics.person,
        people=kinematics.people,
        mirrored=kinematics.mirrored,
        version=kinematics.version,
        bone_lengths_m=kinematics.bone_lengths_m,
    )


def _kinematics(message: motion_pb2.Kinematics) -> Kinematics:
    kinematics = Kinematics(
        body=_track(message.body),
        angles={angle.name: _array(angle.degrees) for angle in message.angles},
        uncertainty={angle.name: _array(angle.uncertainty_deg) for angle in message.angles},
        camera_bearing=_array(message.camera_bearing_deg),
        person=message.person,
        people=message.people,
        mirrored=message.mirrored,
        version=message.version,
        bone_lengths_m=tuple(message.bone_lengths_m),
    )
    series = (kinematics.camera_bearing, *kinematics.angles.values(), *kinematics.uncertainty.values())
    if len(kinematics.times) < 2 or any(values.shape != kinematics.times.shape for values in series):
        raise ValueError("expected two frames or more, and a value of each angle for each frame")
    return kinematics
