"""A vendor's way, by docs/plugins.md."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from rehabscope.errors import BadRequest
from rehabscope.plugin import Plugins
from rehabscope_cli.plugin_scaffold import write_plugin
from rehabscope_lab.conformance import check
from rehabscope_local import Suite

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text()
BACK_END = '''
import numpy as np
from rehabscope.joints import LIMBS
from rehabscope.linking import Sighting
from rehabscope.testkit import Camera, Impairment, simulate


class Puppet:
    """It sees a weak left arm in any video, so that its results cannot be taken for the built-in back end's."""

    name, joints = "acme-gait.puppet", LIMBS

    def estimate(self, frames):
        motion = simulate("shoulder_abduction", repetitions=2, period_s=2, impairment=Impairment("left", 0.5))
        track = motion.track(Camera(width_px=640, height_px=480)).select(LIMBS)
        for time_s, _ in frames:
            at = np.searchsorted(track.times[:-1], time_s)
            yield [Sighting(track.pixels[at], track.confidence[at], track.positions[at])]


@hookimpl
def rehabscope_pose_backends():
    return [Puppet()]
'''


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def as_installed(folder, entry_points):
    """What pip would leave, for a folder on the path."""
    (folder / "outside-1.dist-info").mkdir()
    (folder / "outside-1.dist-info/METADATA").write_text("Name: outside\nVersion: 1\n")
    lines = [f"{name} = {module}" for name, module in entry_points["rehabscope"].items()]
    (folder / "outside-1.dist-info/entry_points.txt").write_text("\n".join(["[rehabscope]", *lines]))


def test_the_tutorial_reaches_a_finding_in_a_report_in_five_commands(clean_install, tmp_path):
    install, *commands = block("sh").splitlines()
    assert install == "pip install ./rehabscope"  # which the fixture has done
    assert len(commands) <= 4
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV"))}
    env |= {"PATH": f"{clean_install}:{os.defpath}", "REHABSCOPE_CACHE_DIR": str(clean_install.parent / "cache")}

    def run(line):
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    try:
        printed = "".join(map(run, commands))
    finally:
        run("pip uninstall --yes rehabscope-acme")

    assert "No faults." in printed
    report = (tmp_path / "rehabscope-demo/report.html").read_text()
    assert "By acme.reach, version 1" in report
    reached = {side: int(degrees) for side, degrees in re.findall(r"The (\w+) arm reached (\d+)°", report)}
    assert reached == pytest.approx({"left": 150, "right": 87}, abs=15)


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_plugin("acme-gait")
    folder = tmp_path / "acme-gait"
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    as_installed(folder / "src", project["entry-points"])
    return folder


def test_a_new_package_passes_its_own_tests_and_asks_no_index_for_rehabscope(package):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd=package,
        env=os.environ | {"PYTHONPATH": "src"},
        capture_output=True,
        text=True,
    )

    assert "2 passed" in done.stdout
    declared = tomllib.loads((package / "pyproject.toml").read_text())
    project = declared["project"]
    assert (declared["build-system"]["requires"], project["dependencies"], project["optional-dependencies"]) == (
        ["hatchling"],
        [],
        {"test": ["pytest"]},
    )
    dockerfile = (package / "Dockerfile").read_text()
    assert all((package / shlex.split(line)[0]).exists() for line in re.findall("^COPY (.*)", dockerfile, re.MULTILINE))
    assert json.loads(re.search("^CMD (.*)", dockerfile, re.MULTILINE)[1])[:2] == ["serve", "scoring"]


def test_an_outside_model_exercise_and_back_end_reach_the_report_and_fhir(package, new_site, raise_video, tmp_path):
    with (package / "src/rehabscope_acme_gait/__init__.py").open("a") as module:
        module.write(BACK_END)
    with new_site() as site:
        site.start(env={"PYTHONPATH": str(package / "src")})
        client = site.client()

        assessment = client.assess(raise_video, exercise="acme-gait.wall_slide", backend="acme-gait.puppet", out="out")

        client.download(client.call("ListAssessments").records[0].id, "fhir.json", tmp_path / "fhir.json")
    (recording,) = assessment.recordings
    assert (recording.capture.source, recording.repetition_count) == ("acme-gait.puppet", 2)
    reached = {finding.side: finding.value for finding in assessment.findings if finding.model == "acme-gait.reach"}
    assert reached == pytest.approx({"left": 80, "right": 150}, abs=5)
    report = (tmp_path / "out/report.html").read_text()
    assert all(words in report for words in ("Wall slide", f"left arm reached {reached['left']:.0f}°", "By acme-gait."))
    resources = [entry["resource"] for entry in json.loads((tmp_path / "fhir.json").read_text())["entry"]]
    observed = {
        each["bodySite"]["text"]: each["valueQuantity"]["value"]
        for each in resources
        if each["resourceType"] == "Observation" and each["code"]["coding"][0]["code"] == "acme-gait.reach"
    }
    assert observed == {f"{side} shoulder": round(value, 2) for side, value in reached.items()}


def test_the_references_example_which_states_no_version_works_and_conforms(tmp_path, monkeypatch, raise_keypoints):
    assert "REHABSCOPE_API" not in block("python")
    (tmp_path / "acme_reach.py").write_text(block("python"))
    as_installed(tmp_path, tomllib.loads(block("toml"))["project"]["entry-points"])
    monkeypatch.syspath_prepend(tmp_path)

    findings = Suite(plugins=Plugins.installed()).assess(raise_keypoints, exercise="shoulder_flexion").findings

    assert [finding.side for finding in findings if finding.model == "acme.reach"] == ["left", "right"]
    assert check("acme").faults == []


def test_the_command_fails_with_the_fault(rehabscope, tmp_path):
    (tmp_path / "acme_later.py").write_text("REHABSCOPE_API = 2")
    as_installed(tmp_path, {"rehabscope": {"acme": "acme_later"}})

    printed = rehabscope("plugin", "check", "acme", env={"PYTHONPATH": str(tmp_path)}, status=1).stdout

    assert "Fault: plugin acme, loading: NotSetUp: It is written for version 2" in printed


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "cannot name a plugin") for name in ("", "Acme", "../acme", "a.b", "1st", "acme-", "é", "a" * 31)),
        ("fma", "taken by the package rehabscope"),
        ("cli", "rehabscope_cli, and one of that name is installed"),
        ("mine", "never overwritten"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause_and_nothing_is_written(tmp_path, monkeypatch, name, cause):
    (tmp_path / "work/mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")

    with pytest.raises(BadRequest, match=cause):
        write_plugin(name)

    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "work"]
