"""Picks the frames that are looked at."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from av import Packet

_REORDERING = 16  # H.264 shows a frame at most this many frames out of the order that it is stored in


class Sampler:
    """Is asked about each frame in the order shown, and takes those whose spacing is nearest to the rate."""

    def __init__(self, rate_hz: float) -> None:
        self._period_s = 1 / rate_hz if rate_hz else 0
        self._previous = self._taken = -math.inf

    def takes(self, time: float) -> bool:
        step = time - self._previous
        if taken := step > 0 and time - self._taken + step / 2 >= self._period_s:
            self._taken = time
        self._previous = max(time, self._previous)
        return taken


def foreseen(packets: Iterable[Packet[Any]], sampler: Sampler, taken: set[int]) -> Iterator[Packet[Any]]:
    """The packets, each held back until `taken` says whether its timestamp is sampled."""
    waiting: deque[Packet[Any]] = deque()
    stamps: list[tuple[int, float]] = []

    def decide(left: int) -> None:
        while len(stamps) > left:
            stamp, time = heapq.heappop(stamps)
            if sampler.takes(time):
                taken.add(stamp)

    for packet in packets:
        waiting.append(packet)
        if packet.pts is not None and packet.time_base and not packet.is_discard:
            heapq.heappush(stamps, (packet.pts, packet.pts * float(packet.time_base)))
        decide(_REORDERING)
        while len(waiting) > 2 * _REORDERING:
            yield waiting.popleft()
    decide(0)
    yield from waiting
