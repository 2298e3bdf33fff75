"""What is concluded about one joint, whichever method concluded it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from rehabscope.joints import opposite
from rehabscope.plugin import Performance, about
from rehabscope.v1 import Abstention, Better, Curve, Exhibit, Finding

CODE = "joint_abnormality"
NO_REFERENCE = "no_reference"
RANGE_NOT_JUDGED = "range_not_judged"
LABELS = ("normal", "borderline", "abnormal")
_BORDERLINE = 0.75  # of the limit


def label_of(severity: float, doubtful: bool) -> str:
    if severity >= 1 and not doubtful:
        return "abnormal"
    return "borderline" if severity >= _BORDERLINE else "normal"


@dataclass(frozen=True)
class Sign:
    """One way in which a joint may be at fault."""

    cause: str  # "too little range", "a different path" or "timing"
    severity: float  # 0 for none, and 1 at the limit
    words: str  # what the joint did: "moved through 60°, against 120° on the right"
    doubtful: bool = False  # it may have an innocent cause, and so is borderline at most
    banded: bool = True  # whether there is a borderline at all

    @property
    def label(self) -> str:
        return label_of(self.severity, self.doubtful) if self.banded or self.severity >= 1 else "normal"


@dataclass(frozen=True, eq=False)
class Verdict:
    performance: Performance
    side: str
    joint: str
    phase: str  # empty for the whole repetition
    signs: tuple[Sign, ...]
    reassurance: str  # the evidence when no sign counts
    caveat: str = ""
    alone: bool = True  # False where the other hand may have helped
    if_normal: Unjudged | None = None  # stands in its place where finding no fault does not show the joint to be sound

    @property
    def place(self) -> tuple[Performance, str, str]:
        return self.performance, self.side, self.joint

    @property
    def faults(self) -> list[Sign]:
        """The gravest first."""
        found = [sign for sign in self.signs if sign.label != "normal"]
        return sorted(found, key=lambda sign: (-LABELS.index(sign.label), -sign.severity))

    @property
    def label(self) -> str:
        return self.faults[0].label if self.faults else "normal"

    @property
    def severity(self) -> float:
        return max([0.0, *(sign.severity for sign in self.signs)])

    @property
    def gravity(self) -> tuple[int, float]:
        return LABELS.index(self.label), self.severity

    @property
    def evidence(self) -> str:
        causes = {sign.cause: [f.words for f in self.faults if f.cause == sign.cause] for sign in self.faults}
        said = [f"{cause.capitalize()}: it {', and '.join(words[:2])}." for cause, words in causes.items()]
        return " ".join(filter(None, (*(said or [self.reassurance]), self.caveat)))

    def finding(self) -> Finding:
        finding = Finding(code=CODE, side=self.side, joint=self.joint, phase=self.phase, evidence=self.evidence)
        finding.label, finding.value, finding.better = (
            self.label,
            math.floor(100 * self.severity) / 100,
            Better.BETTER_LOWER,
        )
        finding.unit = "{times_the_limit}"
        return about(finding, self.performance)


@dataclass(frozen=True, eq=False)
class Unjudged:
    """A set, a limb or a joint that gets no verdict."""

    performance: Performance
    why: str
    abstention: Abstention
    side: str = ""
    joint: str = ""

    def finding(self, code: str = CODE) -> Finding:
        finding = Finding(code=code, side=self.side, joint=self.joint, evidence=self.why, abstention=self.abstention)
        return about(finding, self.performance)


@dataclass
class Judgement:
    """Of a visit."""

    verdicts: list[Verdict] = field(default_factory=list)
    unjudged: list[Unjudged] = field(default_factory=list)
    curves: dict[tuple[Performance, str], tuple[str, Curve]] = field(default_factory=dict)  # with its title, by side
    exhibits: list[Exhibit] = field(default_factory=list)


def merged(first: Iterable[Verdict], second: Iterable[Verdict]) -> list[Verdict]:
    """The first method's verdicts, with the second's signs in each phase of their joint, and the second's others."""
    first, others = list(first), {v.place: v for v in second}
    joined = [replace(own, signs=own.signs + other.signs) if (other := others.get(own.place)) else own for own in first]
    covered = {own.place for own in first}
    return joined + [verdict for place, verdict in others.items() if place not in covered]


def informative(compared: Sequence[Verdict], referenced: Sequence[Verdict]) -> list[Verdict]:
    """The side comparison's verdicts, less those that rest only on being like a joint that is not itself sound."""

    def opposite_of(verdict: Verdict) -> tuple[Performance, str, str]:
        return verdict.performance, opposite(verdict.side), verdict.joint

    doubted = {v.place for v in referenced if v.label == "abnormal" or v.if_normal}
    doubted -= {v.place for v in compared if v.label != "normal"}
    covered = {v.place for v in referenced}
    return [v for v in compared if v.label != "normal" or v.place in covered or opposite_of(v) not in doubted]
