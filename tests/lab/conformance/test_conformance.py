import runpy
from pathlib import Path

import pytest

from rehabscope.errors import BadRequest
from rehabscope.motion import Visit
from rehabscope.plugin import Plugins, installed_entries, is_built_in
from rehabscope.v1 import Assessment, Finding, ModelInfo
from rehabscope_lab.conformance import check, validity

FAULTY = Path(__file__).with_name("faulty.py")
EXPECTED = runpy.run_path(str(FAULTY))["EXPECTED"]
UNLOADABLE = {  # the source, and the cause
    "missing": ("import a_library_that_is_missing", "a_library_that_is_missing"),
    "later": ("REHABSCOPE_API = 2", "written for version 2 of the plugin API"),
    "unmarked": ("def rehabscope_models(): return []", "Mark it with @hookimpl"),
    "empty": ("", "It offers nothing"),
    "twin": ("from rehabscope_exercises import rehabscope_exercises", "'arm_curl' is taken by the plugin exercises"),
}


def install(folder, patch, sources):
    (folder / "tried-1.dist-info").mkdir()
    (folder / "tried-1.dist-info/METADATA").write_text("Name: tried\nVersion: 1\n")
    entries = "".join(f"{name} = tried_{name}\n" for name in sources)
    (folder / "tried-1.dist-info/entry_points.txt").write_text(f"[rehabscope]\n{entries}")
    for name, source in sources.items():
        (folder / f"tried_{name}.py").write_text(source)
    patch.syspath_prepend(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plugins")


@pytest.fixture(scope="module")
def outcome(folder):
    with pytest.MonkeyPatch.context() as patch:
        sources = {"bad": FAULTY.read_text()} | {name: source for name, (source, _) in UNLOADABLE.items()}
        install(folder, patch, sources)
        patch.setenv("PREPARED", str(folder / "prepared"))
        return check(*sources, timeout_s=2)


def test_every_built_in_plugin_passes_and_each_model_is_seen_to_answer():
    outcome = check(*(entry.name for entry in installed_entries() if is_built_in(entry)))

    assert outcome.faults == []
    assert [remark for remark in outcome.untried if not remark.subject.startswith("back end")] == []
    models = [f"model {model.info.name}" for _, model in Plugins.installed().offers("rehabscope_models")]
    hard = {"needs", "findings", "missing joints", "short input", "mirrored input", "determinism", "time"}
    assert models
    assert all(hard <= set(outcome.checks[model]) for model in models)


@pytest.mark.parametrize("subject", [subject for subject, expected in EXPECTED.items() if expected])
def test_each_fault_is_caught_by_its_check(outcome, subject):
    name, words = EXPECTED[subject]

    assert words in " ".join(fault.text for fault in outcome.faults if (fault.subject, fault.check) == (subject, name))


@pytest.mark.parametrize("subject", [subject for subject, expected in EXPECTED.items() if not expected])
def test_what_is_sound_passes_beside_what_hangs_and_crashes(outcome, subject):
    assert outcome.checks[subject]
    assert [fault for fault in outcome.faults if fault.subject == subject] == []


@pytest.mark.parametrize("name", UNLOADABLE)
def test_a_plugin_that_adds_nothing_is_told_why(outcome, name):
    assert UNLOADABLE[name][1] in " ".join(fault.text for fault in outcome.faults if fault.subject == f"plugin {name}")


def test_a_back_end_is_never_prepared_and_what_was_not_run_is_said(outcome, folder):
    assert "back end bad.unprepared, sightings: It was not run. Prepare it." in map(str, outcome.untried)
    assert {(remark.subject, remark.check) for remark in outcome.untried if remark.subject.startswith("model")} >= {
        ("model bad.nose", "needs"),
        ("model bad.abstaining", "findings"),
    }
    assert not (folder / "prepared").exists()


def test_an_import_that_hangs_is_a_fault(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, {"stuck": "import time; time.sleep(3600)"})

    (fault,) = check("stuck", timeout_s=0.2).faults

    assert str(fault).startswith("plugin stuck, time: Given its import: It had not answered after 0.2 s.")


def test_an_unknown_name_is_answered_with_those_installed():
    with pytest.raises(BadRequest, match=r"No plugin named 'acme'.*anomaly"):
        check("acme")


@pytest.mark.parametrize(
    ("render", "words"), [(lambda _: "<html>", "does not show"), (lambda _: 1 / 0, "cannot be made")]
)
def test_a_report_that_loses_a_finding_is_a_fault(monkeypatch, render, words):
    """No valid finding is known to do that to the real report."""
    monkeypatch.setattr(validity, "render", render)
    finding = Finding(code="acme.x", abstention={"reason": "unseen"}, evidence="It was not seen.")

    (fault,) = validity.delivery_faults([finding], Visit(Assessment(), ()), ModelInfo(name="acme.x"))

    assert words in fault
