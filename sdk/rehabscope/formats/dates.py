"""Filming times, as people type them."""

import re
from datetime import UTC, datetime

from rehabscope.errors import BadRequest

_CURE = "Write it year first, as in 2024-01-31 or 2024-01-31 14:30."
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d(T[-+:.\dZ]+)?")
_CLOCK = re.compile(
    r"[ ,T]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(Z|UTC|GMT|[-+]\d\d:?\d\d)?$", re.IGNORECASE
)
_MONTH_NAMES = "january february march april may june july august september october november december"
_YEARS = range(1900, 2200)  # outside these, a year is a typing error
_LONGEST = 64  # characters; a weekday, a month and a zone in full take about 50


def parse_time(text: str) -> datetime:
    """The time, always with a zone. One typed without a zone is taken as UTC, so it reads alike on every machine.

    A date is the patient's data, so no message repeats it.
    """
    text = " ".join(text.split())
    try:
        time = datetime.fromisoformat(text if _ISO.fullmatch(text) else _to_iso(text))
    except ValueError:
        raise BadRequest(f"The filming time is not a date. {_CURE}") from None
    if time.year not in _YEARS:
        raise BadRequest(f"The filming time's year cannot be right. {_CURE}")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _to_iso(text: str) -> str:
    if len(text) > _LONGEST:
        raise ValueError
    clock = _CLOCK.search(text)
    if not clock:
        return _date(text)
    hour, minute, second, half, zone = clock.groups("")
    if half:
        if not 1 <= int(hour) <= 12:
            raise ValueError
        hour = str(int(hour) % 12 + 12 * (half.upper() == "PM"))
    return f"{_date(text[: clock.start()])}T{hour:0>2}:{minute}:{second or '00'}{'Z' if zone.isalpha() else zone}"


def _date(text: str) -> str:
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[a-z]{3,}", text.lower())
    months = [place for place, name in enumerate(_MONTH_NAMES.split(), 1) if any(map(name.startswith, words))]
    if len(numbers) + len(months) != 3 or len(months) > 1:
        raise ValueError
    if not any(len(number) == 4 for number in (numbers[0], numbers[-1])):
        raise BadRequest(f"The filming date is ambiguous: its year does not have four digits. {_CURE}")
    if months:
        (day, year), month = sorted(map(int, numbers)), months[0]
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        (month, day), year = sorted(map(int, numbers[:2])), int(numbers[2])
        if 0 < month < day <= 12:
            raise BadRequest(f"The filming date is ambiguous: either the day or the month could come first. {_CURE}")
    return f"{year:04}-{month:02}-{day:02}"
