"""What the kit finds, and how the process that runs the plugins tells it."""

import json
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TextIO

LOADING, NAMES, DEFINITION, NEEDS, FINDINGS = "loading", "names", "definition", "needs", "findings"
MISSING, SHORT, MIRRORED, DETERMINISM, TIME = "missing joints", "short input", "mirrored input", "determinism", "time"
COUNTING, SIGHTINGS = "counting", "sightings"


@dataclass(frozen=True)
class Remark:
    subject: str  # such as "model acme.reach"
    check: str
    text: str

    def __str__(self) -> str:
        return f"{self.subject}, {self.check}: {self.text}"


@dataclass
class Outcome:
    faults: list[Remark] = field(default_factory=list)
    untried: list[Remark] = field(default_factory=list)  # what could not be checked, and why
    checks: dict[str, list[str]] = field(default_factory=dict)  # those that were made, by subject
    slowest_s: dict[str, float] = field(default_factory=dict)  # the longest call, by subject


class Failed(Exception):
    """A plugin's code raised, and that has been told."""


@dataclass
class Witness:
    """Tells the supervisor about one subject as things happen, since the next call may never return."""

    channel: TextIO
    subject: str
    _told: set[str] = field(default_factory=set)

    def tell(self, kind: str, **fields: Any) -> None:
        print(json.dumps({"kind": kind, "subject": self.subject, **fields}), file=self.channel, flush=True)

    def checked(self, check: str) -> None:
        self.tell("checked", check=check)

    def fault(self, check: str, problem: str, given: str = "") -> None:
        """A problem is told once, with the first input that shows it."""
        self.checked(check)
        if problem not in self._told:
            self._told.add(problem)
            self.tell("fault", check=check, text=f"Given {given}: {problem}" if given else problem)

    def untried(self, check: str, why: str) -> None:
        self.tell("untried", check=check, text=why)

    @contextmanager
    def timed(self, check: str, given: str) -> Iterator[None]:
        self.tell("enter", check=check, given=given)
        start = time.perf_counter()
        try:
            yield
        finally:
            self.tell("leave", seconds=time.perf_counter() - start)

    def call[T](self, check: str, given: str, work: Callable[[], T]) -> T:
        """Run a plugin's code. The inputs are simulated, so an exception's text may be shown."""
        self.checked(check)
        try:
            with self.timed(check, given):
                return work()
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            text = " ".join(str(error).split())[:200]
            self.fault(check, f"It raised {type(error).__name__} ({text}) at {place.filename}:{place.lineno}.", given)
            raise Failed from error
