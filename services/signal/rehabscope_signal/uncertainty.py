"""How far each angle may be out, and when it is too far to report.

Each independent error of the joints is applied in turn, one standard deviation large, and the
changes that it makes to the angles are added in quadrature.
"""

import numpy as np

from rehabscope.joints import LIMBS
from rehabscope.motion import Floats
from rehabscope_signal.body_angles import body_angles
from rehabscope_signal.skeleton import columns

MOST_DEG = 20.0
"""An angle with a larger standard deviation is left empty."""

# The fit takes its evidence to be independent, and the lens and the build to be known. This much more is
# added for that. docs/accuracy.md shows how many errors the sum then covers.
_UNMODELLED_DEG = 4.0
_RATE_HZ = 5.0  # uncertainty follows the posture, so it is worked out this often and interpolated
_FRAMES_AT_ONCE = 100
# Joints that share no angle's segment can be moved together.
_TOGETHER = [
    [LIMBS.index(name) for name in names]
    for names in (
        ("left_shoulder", "right_ankle"),
        ("right_shoulder", "left_ankle"),
        ("left_hip", "right_wrist"),
        ("right_hip", "left_wrist"),
    )
] + [columns("elbow", "knee")]


def angle_uncertainty(limbs: Floats, point_m: Floats, depth_spread: Floats | None, rate_hz: float) -> dict[str, Floats]:
    """`point_m` is each joint's own error. Given a fit's `depth_spread`, it applies across the line of sight only."""
    every = np.arange(len(limbs))
    chosen = every[:: max(int(rate_hz / _RATE_HZ), 1)]
    pieces = []
    for frames in np.array_split(chosen, 1 + len(chosen) // _FRAMES_AT_ONCE):
        at = limbs[frames]
        axes = np.eye(3) if depth_spread is None else np.eye(3)[:2]
        errors = [
            (point_m[frames] * np.isin(range(len(LIMBS)), joints))[..., None] * axis
            for joints in _TOGETHER
            for axis in axes
        ]
        if depth_spread is not None:
            errors += list(depth_spread[frames].transpose(2, 0, 1)[..., None] * at / at[..., 2:])
        # Both ways, since an unsigned angle near 0 or 180 answers them differently.
        moved = at + np.stack([np.zeros_like(at), *errors, *(-error for error in errors)])
        angles = {name: a.reshape(len(moved), -1) for name, a in body_angles(moved.reshape(-1, *at.shape[1:])).items()}
        pieces.append({name: np.sqrt((((a - a[0] + 180) % 360 - 180) ** 2).sum(0) / 2) for name, a in angles.items()})
    result = {}
    for name in pieces[0]:
        values = np.concatenate([piece[name] for piece in pieces])
        values = values if depth_spread is None else np.hypot(values, _UNMODELLED_DEG)
        known = np.isfinite(values)
        result[name] = np.interp(every, chosen[known], values[known]) if known.any() else np.full(len(every), np.nan)
    return result
