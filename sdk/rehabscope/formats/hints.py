"""Asks for what a keypoint file does not say, and checks what the user says against the file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rehabscope import limits
from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.motion import Floats
from rehabscope.v1 import Capture, KeypointHints

RATES_HZ = (1.0, 2000.0)  # from a time-lapse to the fastest motion capture
_NORMALISED_BELOW = 3.0  # no person is three pixels from the corner, while points off the picture pass 1
_MARGIN = 0.05  # of the picture; networks place points a little outside it
_MOST_OUTSIDE = 0.2  # of the points; more than this means another size, or width and height swapped


def check(hints: KeypointHints) -> None:
    if hints.frame_rate_hz and not RATES_HZ[0] <= hints.frame_rate_hz <= RATES_HZ[1]:
        raise BadRequest(f"--frame-rate must be from {RATES_HZ[0]:g} to {RATES_HZ[1]:g} frames a second.")
    if bool(hints.width_px) != bool(hints.height_px):
        raise BadRequest("The picture's size needs a width and a height. Give --picture-size WIDTHxHEIGHT.")
    limits.check_picture(hints.width_px, hints.height_px)


def frame_times(numbers: NDArray[Any], rate_hz: float) -> Floats:
    """Seconds from the first frame. A number that is skipped leaves a gap."""
    if not rate_hz:
        raise BadRequest("The file does not say its frame rate. Give it with --frame-rate, such as --frame-rate 30.")
    if not np.isfinite(numbers).all():
        raise UnreadableInput("A frame has no number. Fill it in, or remove that frame.")
    return checked_times((numbers - numbers[0]) / rate_hz)


def checked_times(times: Floats) -> Floats:
    if not (np.isfinite(times).all() and (times[1:] > times[:-1]).all()):
        raise UnreadableInput("The frames' times or numbers are missing, repeated or out of order. Export them again.")
    limits.check_length(float(times[-1]) - float(times[0]), len(times))
    return times


def to_pixels(points: Floats, hints: KeypointHints, source: str) -> tuple[Floats, Capture]:
    """Points (..., 2) that are in pixels or in fractions of the picture, as pixels."""
    size = np.array([hints.width_px, hints.height_px])
    seen = points[np.isfinite(points).all(-1)]
    if len(seen) and np.median(np.abs(seen).max(-1)) < _NORMALISED_BELOW:
        if not size.all():
            raise BadRequest(
                "The points are fractions of the picture, whose size the file does not say. "
                "Give it with --picture-size WIDTHxHEIGHT."
            )
        points = points * size
    elif len(seen) and size.all() and (seen > size * (1 + _MARGIN)).any(-1).mean() > _MOST_OUTSIDE:
        raise BadRequest("Many points lie outside the picture. Check --picture-size WIDTHxHEIGHT, or leave it out.")
    return points, Capture(source=source, width_px=hints.width_px, height_px=hints.height_px)
