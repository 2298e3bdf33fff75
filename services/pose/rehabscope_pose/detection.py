"""Finds bodies and palms anywhere in a picture, and proposes a crop for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rehabscope.motion import Floats
from rehabscope_pose.networks.runtime import Network
from rehabscope_pose.picture import Crop, Picture


def _anchors(*grids: tuple[int, int]) -> Floats:
    """Cell centres, for grids given as (cells along a side, anchors in a cell)."""
    layers = [np.repeat((np.indices((n, n))[::-1].reshape(2, -1).T + 0.5) / n, each, axis=0) for n, each in grids]
    return np.concatenate(layers)


@dataclass(frozen=True, eq=False)
class Detector:
    network: Network
    side_px: int
    anchors: Floats
    propose: Callable[[Floats, float], Crop]  # from a box's centre and keypoints, and its size

    def __call__(self, picture: Picture, region: Crop | None = None, mirrored: bool = False) -> list[Crop]:
        """A crop for each thing found in the region (by default the whole picture), surest first."""
        region = region or Crop(picture.width / 2, picture.height / 2, max(picture.width, picture.height))
        boxes, logits = self.network(picture.cut(region, self.side_px, mirrored))
        likely = np.flatnonzero(logits[:, 0] > 0)
        likely = likely[np.argsort(-logits[likely, 0])]
        pairs = boxes[likely].reshape(len(likely), boxes.shape[1] // 2, 2) / self.side_px
        sizes = pairs[:, 1].max(axis=1) * region.side
        points = region.locate(np.delete(pairs, 1, axis=1) + self.anchors[likely, None], mirrored)
        crops, unclaimed = [], np.ones(len(likely), bool)
        for best in range(len(likely)):
            if unclaimed[best]:  # boxes centred inside the best one are the same thing: average them
                same = unclaimed & (np.abs(points[:, 0] - points[best, 0]).max(axis=1) <= abs(sizes[best]) / 2)
                unclaimed &= ~same
                crops.append(self.propose(points[same].mean(axis=0), float(sizes[same].mean())))
        return crops


def body_crop(hips: Floats, top: Floats) -> Crop:
    """BlazePose's crop: 1.25 times the circle round the hips that passes through `top`."""
    return Crop.along(hips, top - hips, 2.5 * float(np.hypot(*(top - hips))))


def body_detector(network: Network) -> Detector:
    return Detector(network, 224, _anchors((28, 2), (14, 2), (7, 6)), lambda points, _: body_crop(points[1], points[2]))


def palm_detector(network: Network) -> Detector:
    def propose(points: Floats, size: float) -> Crop:  # MediaPipe's: 2.6 palms wide, half a palm towards the fingers
        up = points[3] - points[1]
        return Crop.along(points[0] + up / max(np.hypot(*up), 1e-6) * size / 2, up, 2.6 * size)

    return Detector(network, 192, _anchors((24, 2), (12, 6)), propose)


def unclaimed(proposals: Sequence[Crop], taken: Sequence[Crop], apart: float) -> list[Crop]:
    """The proposals whose centres are more than `apart` sides from every crop that is taken."""
    return [
        crop
        for crop in proposals
        if all(np.hypot(crop.x - other.x, crop.y - other.y) > apart * min(crop.side, other.side) for other in taken)
    ]
