"""A plugin in which each offer has one fault. `EXPECTED` has the check that must catch it, and some of its words."""

import itertools
import os
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from rehabscope.errors import NotSetUp
from rehabscope.exercises import typical, whole_repetitions
from rehabscope.findings import abstain
from rehabscope.joints import LIMBS, SIDES, opposite
from rehabscope.linking import Sighting
from rehabscope.plugin import about, hookimpl
from rehabscope.v1 import Exercise, Finding, ModelInfo, Needs, Set

EXPECTED, MODELS, EXERCISES, BACKENDS = {}, [], [], []
CALLS = itertools.count()


def reach(performance, side):
    top = typical(performance.set, side, "greatest_angle", "shoulder_elevation")
    return top and about(Finding(code="bad.reach", side=side, value=top.value, evidence="It reached."), performance)


def model(name, check, words, change=lambda finding, performance: None, score=None, info=(), needs=(), **more):
    """A sound model, but for `change`, which is given each finding."""

    def sound(performances, affected_side):
        for performance, side in itertools.product(performances, SIDES):
            if finding := reach(performance, side):
                change(finding, performance)
                yield finding

    needs = Needs(**{"exercises": ["shoulder_abduction"], "views": ["front"]} | dict(needs))
    info = ModelInfo(**{"name": f"bad.{name}", "version": "1", "needs": needs} | dict(info))
    MODELS.append(SimpleNamespace(info=info, score=score or sound, **more))
    EXPECTED[f"model {info.name}"] = check and (check, words)


def setting(**fields):
    return lambda finding, performance: finding.MergeFrom(Finding(**fields))


def raising_if(condition):
    return lambda finding, performance: 1 / (not condition(performance))


def inventing(performances, affected_side):
    for performance, side in itertools.product(performances, SIDES):
        yield reach(performance, side) or about(
            Finding(code="bad.reach", side=side, value=0, evidence="0"), performance
        )


def counting_from_one(performances, affected_side):
    return [Finding(code="bad.x", recording=n, label="x", evidence="x") for n, _ in enumerate(performances, 1)]


def second_repetition(performances, affected_side):
    for performance in performances:
        second = whole_repetitions(performance.set, "left")[1]
        yield about(Finding(code="bad.x", value=second.end_s - second.start_s, evidence="It took."), performance)


def swapping(finding, performance):
    finding.side = opposite(finding.side) if performance.kinematics.mirrored else finding.side


model("sound", None, "", lambda *_: print("Printing does no harm."))
model("nose", None, "", needs={"joints": ["nose"]})
model("abstaining", None, "", score=lambda *_: [abstain("bad.x", "simulated", "It is no real person.")])
model("hangs", "time", "had not answered after", lambda *_: time.sleep(3600))
model("crashes", "findings", "ended the whole process (status 3)", lambda *_: os._exit(3))
model("x", "names", "Call it bad.plain", info={"name": "plain"})
model("unversioned", "definition", "no version", info={"version": ""})
model("joint", "needs", "joint 'left_elbo'", needs={"joints": ["left_elbo"]})
model("exercise", "needs", "exercise 'plank'", needs={"exercises": ["plank"]})
model("view", "needs", "view 'above'", needs={"views": ["above"]})
model(
    "undeclared",
    "needs",
    "only the joints",
    raising_if(lambda p: np.isnan(p.kinematics.angles["left_knee_flexion"]).all()),
)
model("rate", "needs", "at 6 frames a second", raising_if(lambda p: p.kinematics.rate_hz < 10))
model("gap", "missing joints", "nobody in view", raising_if(lambda p: not p.kinematics.body.confidence.any(1).all()))
model("inventing", "missing joints", "never seen", score=inventing)
model("short", "short input", "IndexError", score=second_repetition)
model("swapping", "mirrored input", "do not swap them", swapping)
model("lopsided", "mirrored input", "left and right alike", lambda f, p: setattr(f, "value", 1 + (f.side == "left")))
model("stateful", "determinism", "the first time", lambda f, p: setattr(f, "evidence", f"Call {next(CALLS)}."))
model("hashing", "determinism", "Another process", setting(evidence=f"It is {hash('salted')}."))
model("text", "findings", "not a Finding", score=lambda *_: ["text"])
model("nan", "findings", "must be finite", setting(value=np.nan))
model("code", "findings", "starts with 'bad.'", setting(code="quality_score"))
model("mute", "findings", "no evidence", setting(evidence=" "))
model("unit", "findings", "not UCUM", setting(unit="°"))
model("range", "findings", "outside its own range", setting(range={"high": 1}))
model("set", "findings", "was not given", setting(set=2))
model("recording", "findings", "three recordings", score=counting_from_one)
model("repetition", "findings", "a repetition that there is not", setting(repetition=99))
model("phase", "findings", "phase 'flying'", setting(phase="flying"))
model("curve", "findings", "x for each y", setting(exhibits=[{"curve": {"x": [1], "lines": [{"y": [1, 2]}]}}]))
model("table", "findings", "each column", setting(exhibits=[{"table": {"columns": ["a"], "rows": [{}]}}]))
model("form", "findings", "above its maximum", setting(exhibits=[{"form": {"items": [{"score": 3, "maximum": 2}]}}]))
model("merged", "findings", "become one in FHIR", lambda f, p: f.ClearField("side"))
model("spans", "findings", "within the recording", recognise=lambda _: [Set(exercise={"id": "squat"}, end_s=1e4)])


def exercise(name, check, words, **fields):
    sound = {"name": "Raise", "angles": ["shoulder_elevation"], "direction": "DIRECTION_RISES", "filming": "In front."}
    sound |= {"least_excursion_deg": 15, "phases": ["up", "down"], "views": ["front"], "sample_rate_hz": 15}
    EXERCISES.append(Exercise(id=f"bad.{name}", **sound | fields))
    EXPECTED[f"exercise bad.{name}"] = check and (check, words)


exercise("sound", None, "")
exercise("phases", "definition", "two phases", phases=["up"])
exercise("fingers", "definition", "Set needs_hands", angles=["finger_closure"])
exercise("uncountable", "counting", "0 were counted", least_excursion_deg=170)


def backend(name, check, words, see=list, joints=LIMBS, frames=slice(None)):
    def estimate(given):
        return [see() for _ in given][frames]

    def prepare():
        Path(os.environ["PREPARED"]).touch()

    BACKENDS.append(SimpleNamespace(name=f"bad.{name}", joints=joints, estimate=estimate, prepare=prepare))
    EXPECTED[f"back end bad.{name}"] = check and (check, words)


def unprepared():
    raise NotSetUp("Prepare it.")


def person(scale=20, confidence=1, joints=12):
    return [Sighting(scale * np.arange(2.0 * joints).reshape(-1, 2), np.full(joints, confidence))]


backend("sound", None, "", person)
backend("unprepared", None, "", unprepared)
backend("joints", "definition", "joint 'tail'", joints=("tail",))
backend("skipping", "sightings", "one for each", frames=slice(1, None))
backend("shape", "sightings", "For its 12 joints", lambda: person(joints=17))
backend("percent", "sightings", "outside 0 to 1", lambda: person(confidence=90))
backend("shares", "sightings", "Give pixels", lambda: person(scale=0.04))
backend("drifting", "determinism", "second time", lambda: person(scale=20 + next(CALLS)))
EXPECTED["trainable bad.kind"] = ("definition", "`task`")
EXPECTED["plugin bad"] = ("loading", "Did you mean rehabscope_models?")

rehabscope_models = hookimpl(lambda: MODELS)
rehabscope_model = hookimpl(lambda: MODELS)
rehabscope_exercises = hookimpl(lambda: EXERCISES)
rehabscope_pose_backends = hookimpl(lambda: BACKENDS)
rehabscope_trainables = hookimpl(lambda: [SimpleNamespace(name="bad.kind", family="", task="guess")])
