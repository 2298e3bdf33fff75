"""The pictures of a live recording, and the one person in each."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from rehabscope import limits
from rehabscope.errors import UnreadableInput
from rehabscope.joints import SIDES, hand
from rehabscope.v1 import Keypoints, LiveFrame
from rehabscope_pose.landmarks import BODY_JOINTS, Reading
from rehabscope_pose.observation import Observation
from rehabscope_pose.people import HAND_JOINTS
from rehabscope_pose.picture import Picture


def picture_of(frame: LiveFrame) -> Picture:
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options, decoder.thread_count = {"max_pixels": str(limits.PIXELS)}, 1
    try:
        (decoded,) = decoder.decode(av.Packet(frame.jpeg))
    except av.FFmpegError, ValueError:
        raise UnreadableInput("A frame is not a JPEG picture of at most 8K. Send each as one.") from None
    return Picture(frame.time_s, decoded, (decoded.width, decoded.height), np.eye(2))


def keypoints_of(observed: Iterable[tuple[Picture, Observation]], hands: bool) -> Iterator[Keypoints]:
    """Of the largest person at first, and then of whoever is nearest to where they were."""
    joints, last = (*BODY_JOINTS, *HAND_JOINTS * hands), None
    for number, (picture, seen) in enumerate(observed):
        answer = Keypoints(joints=() if number else joints, width_px=picture.width, height_px=picture.height)
        table = np.full((len(joints), 6), np.nan)
        if seen.bodies:
            costs = [body.wanted.drift(last) if last else -body.wanted.side for body in seen.bodies]
            body = seen.bodies[int(np.argmin(costs))]
            last, table[: len(BODY_JOINTS)] = body.wanted, _rows(body)
        for reading in seen.hands:
            wrists = table[[BODY_JOINTS.index(f"{side}_wrist") for side in SIDES], :2]
            apart = np.hypot(*(wrists - reading.sighting.pixels[0]).T)
            side = SIDES[int(np.nanargmin(apart))] if np.isfinite(apart).any() else SIDES[reading.left < 0.5]
            first = joints.index(hand(side)[0])
            table[first : first + len(hand(side))] = _rows(reading)
        if seen.bodies or seen.hands:
            answer.pixels.extend(table[:, :2].ravel().tolist())
            answer.positions_m.extend(table[:, 2:5].ravel().tolist())
            answer.confidence.extend(np.nan_to_num(table[:, 5]).tolist())
        yield answer


def _rows(reading: Reading) -> np.ndarray:
    assert reading.sighting.positions is not None
    return np.column_stack([reading.sighting.pixels, reading.sighting.positions, reading.sighting.confidence])
