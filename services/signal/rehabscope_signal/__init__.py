"""The signal service: from tracks to angles, and from angles to repetitions."""
