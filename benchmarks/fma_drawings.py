"""Draws the pictures of docs/fugl-meyer-filming.md with the simulator."""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from rehabscope.joints import BONES, hand
from rehabscope.testkit import MOVEMENTS, Camera, Motion, examine, film

FOLDER = Path(__file__).parents[1] / "docs" / "images"
_BEARINGS_DEG = {
    "synergies": 15,
    "flexion_90": 45,
    "abduction_90": 0,
    "flexion_180": 70,
    "finger_to_nose": 0,
    "fist": 0,
}
_BEARINGS_DEG |= {
    "rotation_bent": 30,
    "rotation_straight": 45,
    "wrist_bent": 90,
    "wrist_straight": 90,
    "wrist_circles": 30,
}
_SIDE_PX, _BLUE = 220, (178, 114, 0)


def panel(motion: Motion, camera: Camera, picture: NDArray[np.uint8], frame: int, close_up: bool) -> NDArray[np.uint8]:
    """The figure's own hand does not move its fingers, so a close-up shows the hand's 21 points instead."""
    if not close_up:
        return np.asarray(
            cv2.resize(picture[90:650, 90:650], (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA), np.uint8
        )
    at = dict(zip(motion.joints, camera.project(motion.positions[frame]), strict=True))
    drawing = np.full((_SIDE_PX, _SIDE_PX, 3), 245, np.uint8)
    for bone in [("left_elbow", "left_wrist"), *(bone for bone in BONES if bone[0] in hand("left"))]:
        start, end = (
            np.rint(1.5 * (at[joint] - at["left_wrist"]) + _SIDE_PX / 2).astype(int).tolist() for joint in bone
        )
        cv2.line(drawing, start, end, _BLUE, 9 if bone[0] == "left_elbow" else 3, cv2.LINE_AA)
    return drawing


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for movement, (rest, turn) in MOVEMENTS.items():
        motion = examine(movement, "left", attempts=2, period_s=4, rate_hz=2)
        camera = Camera(_BEARINGS_DEG[movement.removeprefix("fma_")], 2.6, width_px=720, height_px=720)
        with (
            tempfile.TemporaryDirectory() as folder,
            av.open(film(Path(folder, "clip.mp4"), motion, camera=camera)) as video,
        ):
            pictures = [np.asarray(frame.to_ndarray(format="bgr24"), np.uint8) for frame in video.decode(video=0)]
        of_the_hand = "rotation" in rest and "elevation" not in turn
        frames = (5, 5, 9) if "circles" in movement else (0, 0, 6)
        panels = [panel(motion, camera, pictures[f], f, of_the_hand and bool(n)) for n, f in enumerate(frames)]
        cv2.imwrite(
            str(FOLDER / f"{movement}.jpg"),
            np.hstack(panels if of_the_hand else panels[1:]),
            [cv2.IMWRITE_JPEG_QUALITY, 85],
        )


if __name__ == "__main__":
    main()
