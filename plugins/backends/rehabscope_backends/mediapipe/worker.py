"""Usage: worker.py BUNDLE. Finds people in frames until its input ends.

In:  a line "TIME_MS HEIGHT WIDTH", then the RGB bytes.
Out: a line of JSON, with 33 rows for each person: x and y as shares of the picture, visibility, presence,
     then x, y and z in metres from the middle of the hips.
"""

import json
import os
import sys
from pathlib import Path

_MOST_PEOPLE = 3  # a patient, a therapist and a passer-by


def main(bundle: Path) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print must not pass for an answer

    import mediapipe as mp
    import numpy as np

    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        base_options=mp.tasks.BaseOptions(model_asset_buffer=bundle.read_bytes()),
        running_mode=vision.RunningMode.VIDEO,
        num_poses=_MOST_PEOPLE,
    )
    with vision.PoseLandmarker.create_from_options(options) as landmarker:
        while header := sys.stdin.buffer.readline():
            time_ms, height, width = map(int, header.split())
            picture = np.frombuffer(sys.stdin.buffer.read(height * width * 3), np.uint8).reshape(height, width, 3)
            found = landmarker.detect_for_video(mp.Image(mp.ImageFormat.SRGB, picture), time_ms)
            people = [
                [
                    (flat.x, flat.y, flat.visibility, flat.presence, solid.x, solid.y, solid.z)
                    for flat, solid in zip(in_picture, in_world, strict=True)
                ]
                for in_picture, in_world in zip(found.pose_landmarks, found.pose_world_landmarks, strict=True)
            ]
            print(json.dumps(people), file=answers, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
