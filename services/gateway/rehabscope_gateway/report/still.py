"""The picture that shows who was measured, and which side is their left."""

import base64
from dataclasses import dataclass

import numpy as np

from rehabscope.drawing import SEEN, Skeleton, at_time
from rehabscope.joints import FACE, LIMBS
from rehabscope.motion import Floats, Kinematics
from rehabscope.v1 import Recording, Still

_LONG_SIDE = 720  # of the drawing, in its own units
_PLAIN_SIZE, _PLAIN_MARGIN = (600, 600), 70
_TAG_RADIUS = 21
_JPEG_QUALITY = 80


@dataclass(frozen=True)
class Picture:
    size: tuple[int, int]
    time_s: float
    jpeg: str  # in base 64; empty for a plain ground
    bones: list[tuple[str, str]]  # style and SVG path
    joints: list[tuple[str, int, int]]
    tags: list[tuple[str, int, int]]
    head: tuple[int, int, int] | None = None  # centre and radius, drawn only on a plain ground


def picture(kinematics: Kinematics, recording: Recording, blur_faces: bool) -> Picture:
    body, capture = kinematics.body, kinematics.body.capture
    merit = _merit(kinematics, recording)
    if not (body.stills and body.pixels is not None and capture.width_px and capture.height_px):
        return _on_plain_ground(kinematics, int(merit.argmax()))
    still = max(body.stills, key=lambda each: float(np.nan_to_num(at_time(kinematics, merit, each.time_s))))
    scale = _LONG_SIDE / max(capture.width_px, capture.height_px)
    size = (round(capture.width_px * scale), round(capture.height_px * scale))
    jpeg = _without_faces(kinematics, still) if blur_faces else still.jpeg
    skeleton = Skeleton.as_filmed(kinematics, still.time_s, size)
    return _drawn(skeleton, size, still.time_s, base64.b64encode(jpeg).decode())


def _merit(kinematics: Kinematics, recording: Recording) -> Floats:
    """For each frame: the more joints are seen the better, and then the nearer to the peak of a repetition."""
    body = kinematics.body
    drawn = [joint in LIMBS or joint.endswith("hand_base") for joint in body.joints]
    peaks = np.sort([r.peak_s for s in recording.sets for r in s.repetitions] or [float(body.times.mean())])
    after = np.searchsorted(peaks, body.times).clip(max=len(peaks) - 1)
    away_s = np.minimum(np.abs(peaks[after] - body.times), np.abs(peaks[(after - 1).clip(0)] - body.times))
    return np.asarray((body.confidence[:, drawn] >= SEEN).sum(axis=1) + 1 / (1 + away_s))


def _without_faces(kinematics: Kinematics, still: Still) -> bytes:
    import cv2  # slow to load, and needed for nothing else here

    from rehabscope.anonymity import hide_faces

    pixels = cv2.imdecode(np.frombuffer(still.jpeg, np.uint8), cv2.IMREAD_COLOR) if still.jpeg else None
    if pixels is None:
        return b""
    skeleton = Skeleton.as_filmed(kinematics, still.time_s, (pixels.shape[1], pixels.shape[0]))
    hidden = hide_faces(pixels.astype(np.uint8), skeleton)
    return cv2.imencode(".jpg", hidden, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _on_plain_ground(kinematics: Kinematics, frame: int) -> Picture:
    body, time_s = kinematics.body, float(kinematics.times[frame])
    source = body.pixels if body.pixels is not None else body.positions
    assert source is not None
    points = source[frame, :, :2].astype(float)
    if seen := list(Skeleton.of(kinematics, points, time_s).seen.values()):
        low, high = np.min(seen, axis=0), np.max(seen, axis=0)
        scale = (_PLAIN_SIZE[1] - 2 * _PLAIN_MARGIN) / max((high - low).max(), 1e-9)
        points = (points - (low + high) / 2) * scale + np.array(_PLAIN_SIZE) / 2
    skeleton, head = Skeleton.of(kinematics, points, time_s), None
    if face := [skeleton.seen[joint] for joint in (*FACE, "head") if joint in skeleton.seen]:
        head = (*_whole(np.mean(face, axis=0)), round(skeleton.trunk_length() / 5))
    return _drawn(skeleton, _PLAIN_SIZE, time_s, "", head)


def _drawn(
    skeleton: Skeleton, size: tuple[int, int], time_s: float, jpeg: str, head: tuple[int, int, int] | None = None
) -> Picture:
    paths: dict[str, str] = {}
    for side, start, end, is_finger in skeleton.bones():
        style = (side or "middle") + " finger" * is_finger
        paths[style] = paths.get(style, "") + "M{} {}L{} {}".format(*_whole(start), *_whole(end))
    joints = [(side, *_whole(point)) for side, point in skeleton.joints()]
    tags = [(side, *_whole(point)) for side, point in skeleton.tags(_TAG_RADIUS, size).items()]
    return Picture(size, time_s, jpeg, list(paths.items()), joints, tags, head)


def _whole(point: Floats) -> tuple[int, int]:
    return round(float(point[0])), round(float(point[1]))
