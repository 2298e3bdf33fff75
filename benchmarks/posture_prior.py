"""Trains the body fit's prior on UI-PRMD's markers and IntelliRehabDS's arms, seen through random cameras.

Each limb may be taken from another pose, so that the prior cannot learn that the two sides move alike.
"""

from itertools import pairwise

import numpy as np
import torch
from scipy.spatial.transform import Rotation

import references
from rehabscope import formats
from rehabscope.geometry import unit
from rehabscope.joints import LIMBS
from rehabscope.motion import Floats
from rehabscope.v1 import KeypointHints
from rehabscope_signal.body_angles import trunk_axes
from rehabscope_signal.posture_prior import WEIGHTS, drawing, mirrored
from rehabscope_signal.skeleton import ENDS, KINDS, SLOPES, STARTS, TYPICAL_M, bones, columns

PEOPLE = range(1, 8)  # of UI-PRMD's ten; accuracy.py tests on the rest
WIDTH, ROUNDS, POSES, BATCH = 256, 250, 51_200, 256
ARMS, LEGS = bones("upper_arm", "forearm"), bones("thigh", "shank")
random = np.random.default_rng(0)


def in_trunk(limbs: Floats) -> tuple[Floats, Floats]:
    """Each bone's direction in the trunk's own axes, and those axes in the room's."""
    trunk = trunk_axes(limbs)
    axes = np.stack([trunk.left, -trunk.up, -trunk.forward], axis=1)
    return unit(limbs[:, ENDS] - limbs[:, STARTS]) @ axes.transpose(0, 2, 1), axes


def with_mirror_images(limbs: Floats) -> Floats:
    return np.concatenate([limbs, mirrored(np.concatenate([limbs, limbs[:, :1]], axis=1))[:, :-1]])


def recorded() -> tuple[Floats, Floats]:
    """Whole bodies from markers, and further arms from a Kinect."""
    markers = np.concatenate([references.limbs_of(track)[::4] for track in references.vicon(PEOPLE)])
    files = sorted(references.unpacked("irds").glob("*.txt"))[::2]
    tracks = (formats.read_keypoints(file, KeypointHints(frame_rate_hz=30))[0] for file in files)
    kinect = np.concatenate([references.limbs_of(track)[:150:3] for track in tracks])
    return with_mirror_images(markers), with_mirror_images(kinect)


def any_arm(count: int, outwards: int) -> Floats:
    """Anywhere within the joints' ranges, for the movements that nobody was recorded doing: (count, 2, 3)."""
    plane, raised, turned, bent = np.radians(random.uniform([-25, 0, -80, 0], [125, 170, 70, 145], (count, 4))).T
    bent *= np.where(random.random(count) < 0.4, 0.12, 1)  # many exercises ask for a straight elbow
    swing = Rotation.from_rotvec(raised[:, None] * np.c_[-np.sin(plane), 0 * plane, -np.cos(plane)])
    forearm = np.c_[np.sin(bent) * np.sin(turned), np.cos(bent), -np.sin(bent) * np.cos(turned)]
    return np.asarray(np.stack([swing.apply([0, 1, 0]), swing.apply(forearm)], axis=1) * [outwards, 1, 1])


def bodies(markers: tuple[Floats, Floats], kinect: Floats) -> Floats:
    """The limbs and the nose in the room, about the middle of the hips."""
    chosen = random.integers(len(markers[0]), size=POSES)
    directions, axes = markers[0][chosen], markers[1][chosen]
    for side, outwards in enumerate((1, -1)):
        arm, leg, draw = ARMS[side::2], LEGS[side::2], random.random((POSES, 1, 1))
        others = [source[random.integers(len(source), size=POSES)] for source in (markers[0], kinect, markers[0])]
        sources = [others[0][:, arm], others[1][:, arm], any_arm(POSES, outwards)]
        directions[:, arm] = np.select([draw < 0.2, draw < 0.5, draw < 0.8], sources, directions[:, arm])
        directions[:, leg] = np.where(random.random(draw.shape) < 0.15, others[2][:, leg], directions[:, leg])
    sizes = (TYPICAL_M * random.normal(1, 0.06, (POSES, len(TYPICAL_M))))[:, KINDS, None]
    spans = unit(directions + random.normal(0, 0.05, directions.shape)) * sizes
    points = np.zeros((POSES, len(LIMBS) + 1, 3))
    halves = np.array([[0.5], [-0.5]])
    points[:, columns("hip")] = spans[:, bones("hips")] * halves
    points[:, columns("shoulder")] = spans[:, bones("shoulders")] * halves - sizes[:, bones("flank")] * [0, 1, 0]
    for bone in (*ARMS, *LEGS):
        points[:, ENDS[bone]] = points[:, STARTS[bone]] + spans[:, bone]
    points[:, -1] = points[:, columns("shoulder")].mean(axis=1) + random.normal([0, -0.17, -0.12], 0.03, (POSES, 3))
    return np.asarray(points @ axes)


def filmed(points: Floats) -> tuple[Floats, Floats]:
    """The network's inputs, and the slopes that it should give."""
    turns = np.c_[random.uniform(-180, 180, POSES), random.normal([3, 0], [9, 3], (POSES, 2))]
    turns[:, 1:] *= np.where(random.random((POSES, 1)) < 0.05, 12, 1)  # lying down, or filmed from above
    centred = points - points[:, columns("shoulder", "hip")].mean(axis=1, keepdims=True)
    seen = centred @ Rotation.from_euler("yxz", turns, degrees=True).as_matrix().transpose(0, 2, 1)
    noisy = seen + random.standard_t(4, seen.shape) * random.uniform(0.007, 0.022, (POSES, 1, 1))
    pixels = noisy[..., :2] / (noisy[..., 2:] + random.uniform(2, 5, (POSES, 1, 1)))
    hidden = random.random(pixels.shape[:2]) < random.choice([0, 0.05, 0.2], (POSES, 1))
    cut = random.random(POSES)
    for part, share in (("ankle", 0.35), ("knee", 0.28), ("hip", 0.15)):
        hidden[:, columns(part)] |= cut[:, None] < share
    slopes = unit(seen[:, ENDS] - seen[:, STARTS])[..., 2]
    return drawing(np.where(hidden[..., None], np.nan, pixels)), slopes @ SLOPES.T


def main() -> None:
    torch.manual_seed(0)
    markers, kinect = map(in_trunk, recorded())
    sizes = [4 * (len(KINDS) + 1), WIDTH, WIDTH, WIDTH, 2 * len(SLOPES)]
    layers = [torch.nn.Linear(*pair) for pair in pairwise(sizes)]
    network = torch.nn.Sequential(*(part for layer in layers for part in (layer, torch.nn.ReLU())))[:-1]
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=ROUNDS * POSES // BATCH, pct_start=0.1)
    for number in range(1, ROUNDS + 1):
        inputs, slopes = (torch.tensor(a, dtype=torch.float32) for a in filmed(bodies(markers, kinect[0])))
        for batch, true in zip(torch.split(inputs, BATCH), torch.split(slopes, BATCH), strict=True):
            guess, log_spread = network(batch).chunk(2, dim=1)
            error = (guess - true).abs()
            optimiser.zero_grad()
            (2**0.5 * error / log_spread.exp() + log_spread).mean().backward()  # Laplace's likelihood
            optimiser.step()
            schedule.step()
        if number % 50 == 0:
            print(f"Round {number} of {ROUNDS}: slopes are out by {error.mean():.3f}")
    np.savez(WEIGHTS, *(torch.vstack([layer.weight.T, layer.bias]).detach().half().numpy() for layer in layers))


if __name__ == "__main__":
    main()
