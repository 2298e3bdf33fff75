"""Pages that go on from a row and not from a count, so that the last is as quick as the first."""

import re
from collections.abc import Sequence
from typing import Any

from rehabscope.errors import BadRequest


def page_size(asked: int) -> int:
    return min(asked or 50, 200)


def page_of(rows: Sequence[Any], size: int) -> tuple[Sequence[Any], str]:
    """The page and the next one's token, from one row too many. Each row starts with its time and its id."""
    return rows[:size], f"{rows[size - 1][0]}.{rows[size - 1][1]}" if len(rows) > size else ""


def place_in(token: str) -> tuple[int, str]:
    if not (match := re.fullmatch(r"([0-9]{1,18})\.([0-9a-f]{1,32})", token)):
        raise BadRequest("The page token is not one that was given out. Start from the first page.")
    return int(match[1]), match[2]
