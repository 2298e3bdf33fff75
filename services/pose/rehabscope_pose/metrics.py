"""Counts the frames that a serving pose service looks at."""

from prometheus_client import Counter

FRAMES = Counter("rehabscope_pose_frames", "Frames of video that were searched for people.")
