"""Hides faces by blurring all but the patient's body, so that no face has to be found to be hidden."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rehabscope.drawing import Skeleton
from rehabscope.joints import FACE, SIDES, both
from rehabscope.motion import Floats

type Pixels = NDArray[np.uint8]

# Lengths are in trunk lengths, about 0.5 m in an adult.
_LIMB_WIDTH, _FINGER_WIDTH = 0.3, 0.08
_HEAD_RADIUS = 0.38  # a head's is about 0.24; the rest allows for the error of its place
_NECK_TO_HEAD = 0.4
_BLUR_CELL = 0.14  # leaves about two cells across a face
_MOST_CELLS = 32  # along the picture, for bystanders who are nearer than the patient
_MASK_SHRINK = 4


def hide_faces(picture: Pixels, skeleton: Skeleton) -> Pixels:
    """The picture, sharp only on the patient's trunk and limbs. All is blurred when the head's place is unknown."""
    height, width = picture.shape[:2]
    trunk = skeleton.trunk_length()
    cell = max(max(height, width) / _MOST_CELLS, _BLUR_CELL * trunk)
    cells = (max(round(width / cell), 1), max(round(height / cell), 1))
    small = (max(width // _MASK_SHRINK, 1), max(height // _MASK_SHRINK, 1))
    coarse = cv2.resize(cv2.resize(picture, small), cells, interpolation=cv2.INTER_AREA)
    soft = cv2.resize(cv2.GaussianBlur(coarse, (0, 0), 0.7), small, interpolation=cv2.INTER_CUBIC)
    blurred = cast(Pixels, cv2.resize(soft, (width, height)))
    heads = _heads(skeleton, trunk)
    if not heads or not trunk:
        return blurred
    mask = _body(skeleton, trunk, (height, width))
    for head in heads:  # last, so that a hand before the face does not uncover it
        cv2.circle(mask, _whole(head), round(_HEAD_RADIUS * trunk), 0, cv2.FILLED)
    return cast(Pixels, cv2.copyTo(picture, mask, blurred))


def _heads(skeleton: Skeleton, trunk: float) -> list[Floats]:
    """Where the face was found, and where the trunk says that it should be. Either may be wrong, so both are hidden."""
    placed, heads = skeleton.placed, []
    if face := [placed[joint] for joint in (*FACE, "head") if joint in placed]:
        heads.append(np.mean(face, axis=0))
    if all(joint in placed for joint in both("shoulder", "hip")):
        neck, pelvis = (np.mean([placed[joint] for joint in both(part)], axis=0) for part in ("shoulder", "hip"))
        heads.append(neck + _NECK_TO_HEAD * trunk * (neck - pelvis) / max(np.hypot(*(neck - pelvis)), 1))
    return heads


def _body(skeleton: Skeleton, trunk: float, shape: tuple[int, int]) -> Pixels:
    mask, seen = np.zeros(shape, np.uint8), skeleton.seen
    limb, finger = (max(round(share * trunk), 1) for share in (_LIMB_WIDTH, _FINGER_WIDTH))
    for _, start, end, is_finger in skeleton.bones():
        cv2.line(mask, _whole(start), _whole(end), 255, finger if is_finger else limb)
    for side in SIDES:
        for knuckle in (f"{side}_index", f"{side}_little"):
            if knuckle in seen and f"{side}_wrist" in seen:
                cv2.line(mask, _whole(seen[f"{side}_wrist"]), _whole(seen[knuckle]), 255, limb)
    corners = both("shoulder", "hip")
    if all(joint in skeleton.placed for joint in corners) and any(joint in seen for joint in corners):
        outline = cv2.convexHull(np.array([_whole(skeleton.placed[joint]) for joint in corners], np.int32))
        cv2.fillConvexPoly(mask, outline, 255)
        cv2.polylines(mask, [outline], True, 255, limb)
    return mask


def _whole(point: Floats) -> tuple[int, int]:
    return round(float(point[0])), round(float(point[1]))
