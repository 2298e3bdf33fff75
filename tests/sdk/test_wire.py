import numpy as np
import pytest

from rehabscope import wire
from rehabscope.errors import BadRequest
from rehabscope.testkit import Camera, simulate
from rehabscope.v1 import assessment_pb2, motion_pb2


@pytest.mark.parametrize("camera", [None, Camera(40)])
def test_tracks_cross_the_wire_unchanged(camera):
    track = simulate("squat", repetitions=1).track(camera).select(["left_knee", "left_thumb_tip"])

    (back,) = wire.decode_tracks(wire.encode_tracks([track]))

    assert (back.joints, back.capture) == (track.joints, track.capture)
    for name in ("times", "confidence", "pixels", "positions"):
        np.testing.assert_array_equal(getattr(back, name), getattr(track, name), strict=True)


def test_kinematics_cross_the_wire_unchanged(measured):
    kinematics, _ = measured([simulate("squat", repetitions=1).track(Camera(40))], "squat", mirrored=True)

    back = wire.decode_kinematics(wire.encode_kinematics(kinematics))

    assert (back.mirrored, back.version, list(back.angles)) == (True, kinematics.version, list(kinematics.angles))
    np.testing.assert_equal((back.angles, back.uncertainty), (kinematics.angles, kinematics.uncertainty))


def test_malformed_messages_are_bad_requests():
    lying = motion_pb2.Track(times_s=[0, 1], joints=["nose"], confidence={"shape": [2, 1], "data": b"1234"})
    for decode, data in (
        (wire.decode_tracks, b"\xff\xff"),
        (wire.decode_tracks, motion_pb2.Tracks(tracks=[lying]).SerializeToString()),
        (wire.decode_kinematics, b""),
        (wire.decode_visit, assessment_pb2.Visit(assessment={"recordings": [{}]}).SerializeToString()),
    ):
        with pytest.raises(BadRequest, match="do not make a valid"):
            decode(data)
