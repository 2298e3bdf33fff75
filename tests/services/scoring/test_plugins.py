import sys
from types import SimpleNamespace

import numpy as np
import pytest

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.motion import Visit
from rehabscope.plugin import Plugins, hookimpl
from rehabscope.testkit import Camera, simulate
from rehabscope.v1 import Assessment, Exercise, Finding, ModelInfo, Needs, Recording
from rehabscope_scoring.service import ScoringService


def model(name, score=None, **info):
    def top(performances, affected_side):
        return [Finding(code="top", value=np.nanmax(performances[0].kinematics.angles["left_elbow_flexion"]))]

    return SimpleNamespace(info=ModelInfo(name=name, version="7", **{"default": True} | info), score=score or top)


def service(*models, exercises=()):
    class Plugin:
        @hookimpl
        def rehabscope_models(self):
            return models

        @hookimpl
        def rehabscope_exercises(self):
            return exercises

    plugins = Plugins()
    plugins.register("acme", Plugin())
    return ScoringService(plugins)


@pytest.fixture(scope="module")
def visit(measured):
    kinematics, exercise_set = measured([simulate("arm_curl", repetitions=2, rate_hz=15).track(Camera())], "arm_curl")
    return Visit(Assessment(recordings=[Recording(sets=[exercise_set])]), (kinematics,))


def spoil(performances, affected_side):
    performances[0].kinematics.angles["left_elbow_flexion"][:] = 0
    yield Finding(code="half", value=1)
    raise RuntimeError("Jane Doe")


@pytest.mark.parametrize(
    "fault",
    [
        spoil,
        lambda *_: sys.exit(1),
        lambda *_: None,
        lambda *_: ["text"],
        lambda *_: [Finding(code="x", value=np.nan)],
        lambda *_: [Finding(code="x")],
    ],
)
def test_a_model_that_fails_costs_only_its_own_finding(visit, fault, caplog):
    failed, good = service(model("bad", fault), model("good")).score(visit, [])

    assert (failed.model, failed.abstention.reason) == ("bad", "model_failed")
    assert (good.model, good.model_version) == ("good", "7")
    assert good.value > 100
    assert "Jane" not in f"{failed}{caplog.text}"


def test_a_package_that_cannot_be_imported_costs_only_its_own_finding(visit, tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text("[rehabscope]\nacme = acme_broken\n")
    (tmp_path / "acme_broken.py").write_text("import a_library_that_is_missing\n")
    monkeypatch.syspath_prepend(tmp_path)

    scoring = ScoringService(Plugins.installed())

    assert "a_library_that_is_missing" in scoring.describe().broken_plugins["acme"]
    findings = scoring.score(visit, [])
    assert [f.abstention.reason for f in findings if f.model == "acme"] == ["plugin_failed"]
    assert [f.label for f in findings if f.code == "affected_side"] == ["none"]


@pytest.mark.parametrize(
    ("needs", "reason"),
    [
        (Needs(exercises=["squat"]), "unsupported_exercise"),
        (Needs(views=["side"]), "unsupported_view"),
        (Needs(sample_rate_hz=30), "low_frame_rate"),
        (Needs(joints=["left_elbow", "left_index_tip"]), "joints_not_seen"),
    ],
)
def test_a_model_is_never_called_with_less_than_it_needs(visit, needs, reason):
    (finding,) = service(model("choosy", needs=needs)).score(visit, ["choosy"])

    assert (finding.abstention.reason, finding.recording, finding.set) == (reason, 1, 1)


def test_models_are_chosen_by_default_name_or_family(visit):
    scoring = service(
        model("usual"),
        model("for_squats", needs=Needs(exercises=["squat"])),
        model("one", family="research", default=False),
        model("two", family="research", default=False),
    )

    def authors(*names):
        return [finding.model for finding in scoring.score(visit, names)]

    assert (authors(), authors("two"), authors("research", "one")) == (["usual"], ["two"], ["one", "two"])
    with pytest.raises(BadRequest, match="no model 'three'"):
        authors("three")


def offering(hook, *offers, **attributes):
    return SimpleNamespace(**{hook: hookimpl(lambda: offers)}, **attributes)


@pytest.mark.parametrize(
    ("hook", "make", "kind"),
    [
        ("rehabscope_models", model, "model name"),
        ("rehabscope_exercises", lambda name: Exercise(id=name), "exercise id"),
        ("rehabscope_pose_backends", lambda name: SimpleNamespace(name=name), "pose back end name"),
        ("rehabscope_trainables", lambda name: SimpleNamespace(name=name), "trainable name"),
    ],
)
def test_a_taken_name_is_refused_and_its_holder_named(hook, make, kind):
    plugins, first, other = Plugins(), make("twin"), make("other")
    plugins.register("early", offering(hook, first))
    plugins.register("late", offering(hook, make("twin"), other))

    assert list(plugins.offers(hook)) == list(plugins.offers(hook)) == [("early", first), ("late", other)]
    assert plugins.broken == {
        "late": f"Conflict: The {kind} 'twin' is taken by the plugin early. Rename or remove one of them."
    }


def test_no_plugin_takes_the_name_of_the_built_in_back_end():
    plugins = Plugins()
    plugins.register("acme", offering("rehabscope_pose_backends", SimpleNamespace(name="blazepose")))

    assert not list(plugins.offers("rehabscope_pose_backends"))
    assert "'blazepose' is taken by rehabscope itself" in plugins.broken["acme"]


def test_a_package_that_takes_a_plugins_name_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text("[rehabscope]\nfma = acme_fma\n")
    (tmp_path / "acme_fma.py").touch()
    monkeypatch.syspath_prepend(tmp_path)

    catalogue = ScoringService(Plugins.installed()).describe()

    assert list(catalogue.broken_plugins) == ["fma (from acme)"]
    assert "'fma' is taken by the package rehabscope" in catalogue.broken_plugins["fma (from acme)"]
    assert "acme_fma" not in sys.modules
    assert "fma" in {info.family for info in catalogue.models}


def test_only_a_plugin_for_this_version_of_the_api_is_admitted():
    plugins = Plugins()
    plugins.register("silent", offering("rehabscope_models", model("silent")))
    plugins.register("current", offering("rehabscope_models", model("current"), REHABSCOPE_API=1))
    with pytest.raises(NotSetUp, match=r"written for version 2 of the plugin API, and rehabscope \S+ has version 1"):
        plugins.register("later", offering("rehabscope_models", model("later"), REHABSCOPE_API=2))

    assert [plugin for plugin, _ in plugins.offers("rehabscope_models")] == ["silent", "current"]


def test_a_nameless_model_or_a_faulty_exercise_is_refused_with_its_cause():
    assert "model name is empty" in service(model("")).describe().broken_plugins["acme"]
    catalogue = service(exercises=[Exercise(id="acme.reach", name="Reach")]).describe()
    assert "two phases" in catalogue.broken_plugins["acme"]
    assert not catalogue.exercises
