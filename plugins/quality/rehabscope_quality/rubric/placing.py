"""Training copies in which another source has marked the same shoulders and hips."""

from dataclasses import replace

import numpy as np

from rehabscope_quality.rubric.picture import PARTS, Picture, upright

# For each pair of joints: how far it moves towards the head in trunk lengths, and the factor on its width. Assumed,
# to cover Kinect's narrow hips and the wider, lower ones of pose networks: no recording of one person by both was at
# hand.
_PLACINGS = {"shoulder": ((-0.04, 0.06), (0.9, 1.15)), "hip": ((-0.12, 0.04), (0.9, 1.5))}


def placed_otherwise(picture: Picture, random: np.random.Generator) -> Picture:
    points = picture.points.copy()
    trunk = np.nan_to_num((picture.pair("shoulder") - picture.pair("hip")).mean(axis=0))
    for part, (rise, widening) in _PLACINGS.items():
        pair = picture.pair(part)
        middle = pair.mean(axis=0)
        points[PARTS.index(part)] = middle + random.uniform(*rise) * trunk + random.uniform(*widening) * (pair - middle)
    return replace(picture, points=upright(points)[0])
