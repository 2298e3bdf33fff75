"""Vectors along the last axis."""

import numpy as np

from rehabscope.motion import Floats

_NEAREST_M = 1e-3


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def length(vector: Floats) -> Floats:
    return np.sqrt(dot(vector, vector))


def unit(vector: Floats) -> Floats:
    return vector / np.maximum(length(vector), 1e-9)[..., None]


def projected(points: Floats) -> Floats:
    """Points in a camera's axes as its picture shows them, at a depth of 1. NaN for those not in front of the lens."""
    return points / np.where(points[..., 2:] > _NEAREST_M, points[..., 2:], np.nan)


def across(vector: Floats, axis: Floats) -> Floats:
    """The unit vector along the part of `vector` that is square to the unit vector `axis`."""
    return unit(vector - dot(vector, axis)[..., None] * axis)


def angle_between(a: Floats, b: Floats) -> Floats:
    """In degrees, from 0 to 180."""
    return np.asarray(np.degrees(np.arccos(dot(unit(a), unit(b)).clip(-1, 1))))


def bearing(vector: Floats, zero: Floats, ninety: Floats) -> Floats:
    """The direction of a vector, from -180 to 180 degrees, in the plane of two square unit vectors."""
    return np.asarray(np.degrees(np.arctan2(dot(vector, ninety), dot(vector, zero))))
