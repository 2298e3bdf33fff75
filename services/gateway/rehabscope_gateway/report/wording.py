"""Numbers, units and lists as a reader would write them."""

import math
from collections.abc import Iterable

from rehabscope.angles import in_words

_UNITS = {"deg": "°", "deg/s": "°/s", "%": "%", "1": "", "": "", "{times_the_limit}": "\N{NO-BREAK SPACE}× the limit"}
_NO_BREAK = "\N{NO-BREAK SPACE}"


def number(value: float, decimals: int | None = None) -> str:
    """Without `decimals`: whole from 100, one decimal from 1, and two significant digits below that."""
    if not math.isfinite(value):
        return "–"
    if decimals is not None:
        text = f"{value:z.{decimals}f}"
    elif abs(value) < 1:
        text = f"{value:z.2g}"
    else:
        text = f"{value:.{0 if abs(value) >= 100 else 1}f}".removesuffix(".0")
    return text.replace("-", "−")


def quantity(value: float, unit: str, decimals: int | None = None) -> str:
    """A value with its UCUM unit, whose annotations, such as "{points}", lose their braces."""
    return number(value, decimals) + _UNITS.get(unit, _NO_BREAK + unit.replace("{", "").replace("}", ""))


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"


def length_of_time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return " ".join(f"{n}{_NO_BREAK}{unit}" for n, unit in ((minutes, "min"), (rest, "s")) if n) or f"0{_NO_BREAK}s"


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[str]) -> str:
    *first, last = [*words] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def title(name: str) -> str:
    """`title("left_elbow")` is `"Left elbow"`. Capitals further on are kept."""
    return in_words(name[:1].upper() + name[1:])
