"""The largest inputs that are accepted. Each is well above what a clinic records."""

from rehabscope.errors import OverLimit

FILE_BYTES = 8 * 2**30  # ten minutes of 4K at 60 fps from a phone is about 4 GiB
KEYPOINT_BYTES = 2**30  # after unpacking
DURATION_S = 3600.0
FRAMES = 432_000  # an hour at 120 fps
PIXELS = 8192 * 4352  # 8K
COLUMNS = 16_384  # of a table, as in Excel
COORDINATE = 1e9  # in any unit: no real one comes near it, and its square still fits single precision
RECORDINGS = 200  # in one visit


def check_size(size_bytes: int, limit: int = FILE_BYTES) -> None:
    if size_bytes > limit:
        raise OverLimit(f"The file is larger than the limit of {limit / 2**30:g} GiB. Trim it to the exercise.")


def check_length(duration_s: float, frames: int = 0) -> None:
    if duration_s > DURATION_S or frames > FRAMES:
        raise OverLimit(
            f"The recording is longer than the limit of {DURATION_S / 60:g} minutes or {FRAMES:,} frames. "
            "Trim it to the exercise."
        )


def check_picture(width: int, height: int) -> None:
    if width * height > PIXELS:
        raise OverLimit(f"The picture is {width}×{height}, larger than the limit of 8K. Save it at 4K or less.")
