import json
import time
import uuid

import pytest

from rehabscope.client import completed
from rehabscope.errors import BadRequest
from rehabscope.testkit import Impairment, simulate
from rehabscope.v1 import Keypoints, LiveFrame
from rehabscope.v1.gateway_pb2 import LiveStart

pytestmark = pytest.mark.parametrize("site", ["embedded"], indirect=True)
RAISE = LiveStart(recording={"exercise": "shoulder_abduction", "side": "both"})


def frames_of(motion, speed):
    track, began = motion.track(), time.monotonic()
    for time_s, positions in zip(track.times, track.positions, strict=True):
        time.sleep(max(began + time_s / speed - time.monotonic(), 0))
        yield LiveFrame(time_s=time_s, keypoints=Keypoints(joints=track.joints, positions_m=positions.ravel()))


def test_keypoints_get_angles_a_count_a_cue_for_each_repetition_and_the_assessment(client):
    motion = simulate("shoulder_abduction", repetitions=3, period_s=2, rest_s=1, impairment=Impairment("right", 0.5))

    *responses, last = client.live(RAISE, frames_of(motion, 1.5))

    updates = [response.update for response in responses if response.HasField("update")]
    assert updates[-1].repetition_count == 3
    assert {update.repetition.number for update in updates if update.cue} == {1, 2, 3}
    assert any("on the right" in update.cue for update in updates)
    assert max(update.angles_deg.get("left_shoulder_elevation", 0) for update in updates) > 80
    assert completed(last.record).assessment.recordings[0].sets[0].repetition_count == 3


def test_pictures_that_come_too_fast_are_dropped_from_the_answers_alone(client, raise_video):
    import cv2

    from rehabscope_cli.live import _from_file

    frames = [
        LiveFrame(time_s=at, jpeg=cv2.imencode(".jpg", picture)[1].tobytes()) for at, picture in _from_file(raise_video)
    ]

    *responses, last = client.live(RAISE, frames)

    updates = [response.update for response in responses if response.HasField("update")]
    assert updates[-1].dropped == len(frames) - len(updates) > 0
    assert updates[-1].time_s == frames[-1].time_s
    assert completed(last.record).assessment.recordings[0].sets[0].repetition_count == 2


def test_times_that_do_not_rise_are_refused(client):
    frame = next(frames_of(simulate("shoulder_abduction"), 1))

    with pytest.raises(BadRequest, match="must rise"):
        list(client.live(RAISE, [frame, frame]))


def test_the_command_plays_a_real_clip(site, rehabscope, shared_data, tmp_path):
    clip, key = shared_data / "videos/shoulder_press_front.mp4", site.key(uuid.uuid4().hex)

    printed = rehabscope(
        "live",
        clip,
        "--exercise",
        "shoulder_press",
        "--server",
        site.address,
        "--out",
        "out",
        env={"REHABSCOPE_KEY": key},
    ).stdout

    (own,) = json.loads((tmp_path / "out/assessment.json").read_text())["recordings"][0]["sets"]
    whole = {each["number"] for each in own["repetitions"] if each["side"] == "left" and not each["partial"]}
    cued = {int(line.split()[0]) for line in printed.splitlines() if line[:1].isdigit() and line[1:3] == "  "}
    assert (own["repetition_count"], len(whole), cued) == (4, 2, {1, 2})  # the clip's ends cut two short
