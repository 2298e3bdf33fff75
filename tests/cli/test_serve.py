"""Every way in gives the same result."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rehabscope_local
from rehabscope.errors import BadRequest, Unreachable, UnreadableInput

ROOT = Path(__file__).parents[2]
PRESS = ("--exercise", "shoulder_press")


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def press(shared_data):
    return shared_data / "videos/shoulder_press_front.mp4"


@pytest.fixture(scope="module")
def in_process(press, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    rehabscope_local.assess(press, exercise="shoulder_press", out=out)
    return files(out)


@pytest.fixture(scope="module")
def one_process(new_site):
    with new_site() as site:
        site.start()
        yield site


@pytest.fixture(scope="module")
def four_processes(new_site):
    with new_site() as site:
        site.set(**{f"{name}_address": site.start(name).address for name in ("pose", "signal", "scoring")})
        site.start("gateway")
        yield site


@pytest.mark.parametrize("servers", ["one_process", "four_processes"])
def test_a_server_writes_the_same_bytes_as_one_process(servers, request, rehabscope, press, in_process, tmp_path):
    site = request.getfixturevalue(servers)

    rehabscope("assess", press, *PRESS, "--server", site.address, "--out", "out", env=site.env)

    assert files(tmp_path / "out") == in_process


def test_the_guides_examples_run(program, node_packages, four_processes, press, in_process, tmp_path):
    (tmp_path / "press.mp4").symlink_to(press)
    (tmp_path / "protos").symlink_to(ROOT / "protos")
    (tmp_path / "node_modules").symlink_to(node_packages)
    examples = re.findall(r"```(sh|python|js) example\n(.*?)```", (ROOT / "docs/integration.md").read_text(), re.S)
    runners = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"], "js": [program("node"), "-e"]}
    env = os.environ | {"GATEWAY": four_processes.address, "REHABSCOPE_KEY": four_processes.first_key}
    program("grpcurl")

    printed = {
        language: subprocess.check_output([*runners[language], code], cwd=tmp_path, env=env, text=True, timeout=120)
        for language, code in examples
    }

    count = json.loads(in_process["assessment.json"])["recordings"][0]["sets"][0]["repetition_count"]
    assert printed["python"].split() == [str(count), "completed", "revised"]
    assert printed["js"].split() == ["STATE_COMPLETED", str(count)]
    assert "STATE_COMPLETED" in printed["sh"]
    assert json.loads((tmp_path / "fhir.json").read_text())["entry"][-1]["resource"]["status"] == "final"


def test_grpcurl_lists_all_four_services(program, one_process):
    listed = subprocess.run(
        [program("grpcurl"), "-plaintext", one_process.address, "list"], text=True, capture_output=True
    ).stdout

    assert {f"rehabscope.v1.{name}Service" for name in ("Gateway", "Pose", "Signal", "Scoring")} <= set(listed.split())


def test_the_client_gets_progress_an_overlay_and_the_same_assessment(four_processes, raise_video, tmp_path):
    options, steps = {"exercise": "shoulder_abduction", "side": "both", "exports": ["overlay"]}, []

    with four_processes.client() as client:
        remote = client.assess(raise_video, out=tmp_path, on_progress=steps.append, **options)

    assert remote == rehabscope_local.assess(raise_video, **options)
    assert (tmp_path / "overlay.mp4").read_bytes()[4:8] == b"ftyp"
    assert any(0 < step.fraction < 1 for step in steps)


def test_an_openpose_folder_is_sent_whole(four_processes, unpacked):
    from rehabscope.v1 import KeypointHints

    folder = unpacked("ground_truth") / "openpose_body25b_cam1"
    options = {"exercise": "squat", "hints": KeypointHints(frame_rate_hz=60)}

    remote, local = four_processes.client().assess(folder, **options), rehabscope_local.assess(folder, **options)

    assert remote.recordings[0].sets == local.recordings[0].sets
    assert remote.recordings[0].people == local.recordings[0].people


def test_errors_keep_their_kind_and_recording_across_two_hops(four_processes, raise_keypoints, tmp_path):
    (tmp_path / "bad.mp4").write_text("text")
    client = four_processes.client()

    with pytest.raises(UnreadableInput, match="not a video") as caught:
        client.assess(raise_keypoints, tmp_path / "bad.mp4", exercise="arm_curl", out=tmp_path / "out")
    with pytest.raises(BadRequest, match="no exercise 'jig'"):
        client.assess(raise_keypoints, exercise="jig")

    assert caught.value.recording == 2
    assert not (tmp_path / "out").exists()


def test_a_gateway_names_the_service_that_has_stopped(new_site, raise_keypoints):
    with new_site() as site:
        scoring = site.start("scoring")
        site.set(scoring_address=scoring.address)
        site.start("gateway")
        assert site.client().catalogue().exercises
        scoring.terminate()
        assert scoring.wait(10) == 0

        with pytest.raises(Unreachable, match=f"scoring service at {scoring.address}"):
            site.client(patience_s=0).assess(raise_keypoints, exercise="arm_curl")


def test_a_server_keeps_no_scratch_file_and_stops_when_asked(new_site, raise_keypoints, tmp_path):
    with new_site() as site:
        server = site.start(env={"TMPDIR": str(tmp_path)})
        site.client().assess(raise_keypoints, exercise="arm_curl")
        server.terminate()

        assert server.wait(20) == 0
        assert not any(tmp_path.glob("rehabscope-*"))
