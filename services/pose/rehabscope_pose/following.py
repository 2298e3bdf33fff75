"""Follows people through a video with steady crops, on every core at once.

A crop that chases each frame's result feeds its own noise back, so it is held still until the
person has drifted. A move takes effect a fixed time later. The frames in between are independent
and run side by side, and the result is the same on any number of cores.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass

from rehabscope_pose.landmarks import Reading
from rehabscope_pose.observation import Observation, Observer, Plan
from rehabscope_pose.picture import Crop, Picture
from rehabscope_pose.scenes import thumbnail

_DRIFT = 0.05  # of a crop's side. At 0.08, where the crop happens to lie moves a range of motion by up to 4°
_DELAY_S = 0.15
_SEARCH_EVERY_S = 2.0
_SEARCH_AT_FIRST_S = 0.25  # how soon the second search follows the start or a loss; the wait then doubles


@dataclass
class _Job:
    picture: Picture
    mirrored: bool
    orders: tuple[Plan, bool]  # the plan, and whether to search
    result: Future[Observation]


def is_mirrored(frame: int) -> bool:
    """Every other frame is shown to the networks in a mirror, so that their left-right bias can be taken out."""
    return frame % 2 == 1


def follow(
    observer: Observer, pictures: Iterable[Picture], hands: bool, pool: Executor, ahead: int
) -> Iterator[tuple[Picture, Observation]]:
    """Observe each picture in order, with up to `ahead` of them under way. With none, each is answered at once."""
    jobs: deque[_Job] = deque()
    plan = Plan(hands=() if hands else None)
    lost_at, latest, first_mirrored = 0.0, -1.0, False

    def start(picture: Picture, mirrored: bool, before: float, running: _Job | None = None) -> _Job:
        orders = plan, _searches_by(picture.time - lost_at) != _searches_by(before - lost_at)
        if running and (running.orders == orders):
            return running
        if running:  # it was started on a guess that the plan would hold
            running.result.cancel()
        return _Job(picture, mirrored, orders, pool.submit(observer.observe, picture, *orders, mirrored))

    def finish() -> tuple[Picture, Observation]:
        nonlocal plan, lost_at
        done = jobs.popleft()
        seen, tried = done.result.result(), done.orders[0]
        if len(seen.bodies) < len(tried.bodies):
            lost_at = done.picture.time
        plan = Plan(
            _steady(seen.bodies, plan.bodies, tried.bodies),
            None if plan.hands is None else _steady(seen.hands, plan.hands, tried.hands or ()),
        )
        before = done.picture.time
        for place, job in enumerate(jobs):
            if job.picture.time > done.picture.time + _DELAY_S:
                jobs[place] = start(job.picture, job.mirrored, before, job)
            before = job.picture.time
        return done.picture, seen

    try:
        for frame, picture in enumerate(pictures):
            # The oldest job may be finished only when every frame within its delay has been started.
            while jobs and len(jobs) >= ahead and picture.time > jobs[0].picture.time + _DELAY_S:
                yield finish()
            first_mirrored = first_mirrored if frame else _brighter_on_the_left(picture)
            jobs.append(start(picture, bool(ahead) and is_mirrored(frame) != first_mirrored, latest))
            latest = picture.time
            if not ahead:
                yield finish()
        while jobs:
            yield finish()
    finally:
        for job in jobs:
            job.result.cancel()


def _brighter_on_the_left(picture: Picture) -> bool:
    """Decides which frames are mirrored, so that a clip and its mirror image show the networks the same pictures."""
    small = thumbnail(picture)
    return bool(small[:, : len(small) // 2].mean() > small.mean())


def _searches_by(elapsed_s: float) -> int:
    """How many searches are due in this long since somebody was last lost."""
    early = int(min(max(elapsed_s, 0), _SEARCH_EVERY_S) / _SEARCH_AT_FIRST_S).bit_length()
    return early + int(elapsed_s / _SEARCH_EVERY_S)


def _steady(readings: Sequence[Reading], crops: Sequence[Crop], tried: Sequence[Crop]) -> tuple[Crop, ...]:
    """The next crops. A newcomer's stays, if the frame that gave `readings` was planned before they were found."""
    held = [next((c for c in crops if c.drift(r.wanted) < _DRIFT), r.wanted) for r in readings]
    untried = sorted((c for c in crops if c not in tried), key=lambda c: -min(map(c.drift, held), default=0))
    return (*held, *untried[: max(len(crops) - max(len(tried), len(held)), 0)])
