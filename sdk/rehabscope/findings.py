"""Making and checking findings, and choosing the models that make them."""

import math
from collections.abc import Iterable, Sequence

from rehabscope.errors import BadRequest
from rehabscope.v1 import Abstention, Finding, ModelInfo


def abstain(code: str, reason: str, evidence: str, advice: str = "", *, headline: bool = False) -> Finding:
    """A finding that gives no answer. `evidence` says why not, and `advice` what would allow one."""
    return Finding(code=code, evidence=evidence, headline=headline, abstention=Abstention(reason=reason, advice=advice))


def check_finding(finding: Finding) -> None:
    answered = finding.HasField("value") or finding.HasField("label")
    if not finding.code or answered == finding.HasField("abstention"):
        raise ValueError("a finding needs a code, and either an answer or an abstention")
    if not all(map(math.isfinite, (finding.value, finding.uncertainty.low, finding.uncertainty.high))):
        raise ValueError("a finding's numbers must be finite")


def choose_models(offered: Iterable[ModelInfo], names: Sequence[str]) -> list[ModelInfo]:
    """The models with these names or in these families; with no names, the defaults."""
    offered = list(offered)
    known = sorted({word for info in offered for word in (info.name, info.family) if word})
    if unknown := [name for name in names if name not in known]:
        raise BadRequest(f"There is no model {unknown[0]!r}. Use one of: {', '.join(known)}.")
    return [info for info in offered if ({info.name, info.family} & set(names) if names else info.default)]
