"""Figure 4: where the network looks in this set, against where it looks in the best-scored training sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehabscope.angles import in_words
from rehabscope.joints import SIDES, both
from rehabscope.motion import Floats, Mask
from rehabscope.v1 import BodyMap, Exhibit, Mark, Table

_ON_DIAGRAM = ("head", "neck", "trunk", "pelvis", *both("shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle"))
_PARTS = {
    **dict.fromkeys(("palm", "fingertips", "thumb", "index", "little"), "hand"),
    **dict.fromkeys(("heel", "toe", "little_toe"), "ankle"),
    **dict.fromkeys(("nose", "eye", "ear"), "head"),
    **dict.fromkeys(("spine_mid", "spine_shoulder"), "trunk"),
}
# Chosen, not validated. A difference must be rare among the best-scored sets, and large enough to speak of.
_RARE_SPREADS, _LEAST_DIFFERENCE = 3.0, 0.25
_TITLE = "Where the network looked, against the best-scored training sets. This is attention, not a diagnosis"
_ALIKE = "The network looked here as much as it does in the best-scored sets. That does not show a joint to be sound."
_UNLIKE = "The network looked here {} than it does in the best-scored sets. That does not show a joint to be at fault."
_UNSEEN = "Not in view for long enough."


def region_of(joint: str) -> str:
    """The place on the report's diagram."""
    side, _, part = joint.partition("_")
    if side not in SIDES:
        return _PARTS.get(joint, joint)
    return "head" if (region := _PARTS.get(part, part)) == "head" else f"{side}_{region}"


def _membership(joints: Sequence[str]) -> tuple[list[str], Mask]:
    own = [region_of(joint) for joint in joints]
    regions = [region for region in _ON_DIAGRAM if region in own]
    return regions, np.array(own)[:, None] == np.array(regions)


@dataclass(frozen=True)
class Experts:
    """The share of the attention that each region draws in the best-scored sets of one exercise."""

    mean: list[float]
    spread: list[float]

    @classmethod
    def of(cls, attention: Floats, joints: Sequence[str]) -> Self:
        """From (sets, joints)."""
        shares = attention.astype(float) @ _membership(joints)[1]
        return cls(shares.mean(axis=0).round(5).tolist(), shares.std(axis=0).round(5).tolist())

    def exhibits(self, attention: Floats, joints: Sequence[str], seen: Mask) -> list[Exhibit]:
        """A body map and its figures. No joint is ever marked normal or abnormal, since attention shows neither."""
        regions, members = _membership(joints)
        marks, rows = [], []
        for region, share, usual, spread, shown in zip(
            regions, attention @ members, self.mean, self.spread, seen @ members, strict=True
        ):
            if not shown:
                marks.append(BodyMap.Joint(name=region, note=_UNSEEN))
                continue
            if abs(share - usual) > max(_RARE_SPREADS * spread, _LEAST_DIFFERENCE * usual):
                mark, note = Mark.MARK_BORDERLINE, _UNLIKE.format("more" if share > usual else "less")
            else:
                mark, note = Mark.MARK_UNSPECIFIED, _ALIKE
            marks.append(BodyMap.Joint(name=region, mark=mark, note=note))
            rows.append(Table.Row(cells=[in_words(region).capitalize(), f"{share:.1%}", f"{usual:.1%}"]))
        table = Table(columns=["Joint", "This set", "Best-scored sets"], rows=rows)
        return [
            Exhibit(title=_TITLE, body_map=BodyMap(joints=marks)),
            Exhibit(title="Each joint's share of the network's attention", table=table),
        ]
