"""The abnormality paper's statistics (its section 3), for a cohort with clinical scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats

from rehabscope.joints import SIDES
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.listing import HEALTHY
from rehabscope_lab.results import grouped, plain
from rehabscope_lab.trial import Heard

ANSWERS = (*SIDES, "none")
_FEWEST = 3  # people, for a correlation


@dataclass(frozen=True)
class Person:
    patient: bool
    rates: Mapping[str, float]  # by arm, in percent: the mean over the exercises
    named: str  # the affected side that the model gave most often
    affected: str  # as the clinic gave it
    fugl_meyer: float | None


def people_of(cohort: Cohort, heard: Sequence[Heard]) -> dict[str, Person]:
    """Each person counts once, however many visits they have."""
    people = {}
    for name, visits in sorted(grouped(heard, lambda visit: cohort.samples[visit.places[0]].person).items()):
        findings = [finding for visit in visits for finding in visit.findings]
        entries = [cohort.originals[place].entry for visit in visits for place in visit.places]
        rates = grouped((f for f in findings if f.code == "abnormality_rate" and f.HasField("value")), lambda f: f.side)
        named = [f.label or "none" for f in findings if f.code == "affected_side"] or ["none"]
        totals = [entry.clinical["fugl_meyer"] for entry in entries if "fugl_meyer" in entry.clinical]
        people[name] = Person(
            cohort.groups.get(name, HEALTHY) != HEALTHY,
            {side: fmean(finding.value for finding in own) for side, own in rates.items()},
            max(sorted(set(named)), key=named.count),
            next((entry.classes["affected_side"] for entry in entries if "affected_side" in entry.classes), ""),
            fmean(totals) if totals else None,
        )
    return people


def against_fugl_meyer(people: Sequence[Person]) -> list[tuple[float, float]]:
    """Each scored patient's total, and the rate of the arm that has the higher."""
    return [(p.fugl_meyer, max(p.rates.values())) for p in people if p.patient and p.fugl_meyer is not None and p.rates]


def summarise(people: Sequence[Person]) -> dict[str, Any]:
    known = [person for person in people if person.affected in SIDES]
    counts = [[sum((p.affected, p.named) == (side, answer) for p in known) for answer in ANSWERS] for side in SIDES]
    accuracy = plain(fmean(p.affected == p.named for p in known)) if known else None
    return {
        "fugl_meyer": _correlation(stats.pearsonr, against_fugl_meyer(people)),
        "affected_side": {"truths": SIDES, "answers": ANSWERS, "counts": counts, "accuracy": accuracy}
        if known
        else None,
        "arms": {side: figures for side in SIDES if (figures := _groups(people, side))},
    }


def agreement(first: Mapping[str, Person], second: Mapping[str, Person], side: str) -> dict[str, Any] | None:
    """Between two detectors, over the patients' rates for one arm."""
    pairs = [
        (person.rates[side], second[name].rates[side])
        for name, person in first.items()
        if person.patient and side in person.rates and side in second[name].rates
    ]
    if len(pairs) < _FEWEST:
        return None
    differences = [one - other for one, other in pairs]
    return {
        "wilcoxon_p": plain(float(stats.wilcoxon(differences).pvalue)) if any(differences) else 1.0,
        "spearman": _correlation(stats.spearmanr, pairs),
    }


def _correlation(test: Callable[..., Any], pairs: Sequence[tuple[float, float]]) -> dict[str, Any] | None:
    if len(pairs) < _FEWEST or not np.ptp(pairs, axis=0).all():
        return None
    result = test(*np.transpose(pairs))
    return {"people": len(pairs), "r": plain(result.statistic), "p": plain(result.pvalue)}


def _groups(people: Sequence[Person], side: str) -> dict[str, Any] | None:
    patients, healthy = (
        np.array([p.rates[side] for p in people if p.patient == ill and side in p.rates]) for ill in (True, False)
    )
    if not (patients.size and healthy.size):
        return None
    return {
        **{
            name: {"people": len(rates), "mean": plain(rates.mean()), "sd": plain(rates.std(ddof=int(len(rates) > 1)))}
            for name, rates in (("patients", patients), ("healthy", healthy))
        },
        "mann_whitney_p": plain(stats.mannwhitneyu(patients, healthy).pvalue),
        "cliffs_delta": plain(np.sign(patients[:, None] - healthy).mean()),
    }
