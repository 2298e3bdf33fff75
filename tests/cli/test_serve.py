"""Every way in gives the same result."""

import base64
import json
import subprocess
from contextlib import ExitStack

import pytest

import rehabscope_local
from rehabscope import Client
from rehabscope.errors import BadRequest, Unreachable, UnreadableInput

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
def one_process(serving):
    with serving() as (_, address):
        yield address


@pytest.fixture(scope="module")
def four_processes(serving):
    with ExitStack() as stack:
        peers = {
            f"REHABSCOPE_{name.upper()}_ADDRESS": stack.enter_context(serving(name))[1]
            for name in ("pose", "signal", "scoring")
        }
        yield stack.enter_context(serving("gateway", env=peers))[1]


@pytest.mark.parametrize("servers", ["one_process", "four_processes"])
def test_a_server_writes_the_same_bytes_as_one_process(servers, request, rehabscope, press, in_process, tmp_path):
    rehabscope("assess", press, *PRESS, "--server", request.getfixturevalue(servers), "--out", "out")

    assert files(tmp_path / "out") == in_process


def test_grpcurl_assesses_by_reflection_alone(program, four_processes, press, in_process):
    video = press.read_bytes()
    messages = [{"options": {}}, {"recording": {"name": press.name, "exercise": "shoulder_press"}}]
    messages += [{"chunk": base64.b64encode(video[i : i + 500_000]).decode()} for i in range(0, len(video), 500_000)]
    words = [program("grpcurl"), "-plaintext", "-d", "@", four_processes, "rehabscope.v1.GatewayService/Assess"]

    printed = subprocess.run(
        words, input="\n".join(map(json.dumps, messages)), text=True, capture_output=True, check=True
    )

    answers = json.loads("[" + printed.stdout.replace("\n}\n{", "},{") + "]")
    assert "progress" in answers[0]
    pieces = [answer["file"] for answer in answers if answer.get("file", {}).get("name") == "report.html"]
    assert b"".join(base64.b64decode(piece["data"]) for piece in pieces) == in_process["report.html"]


def test_grpcurl_lists_all_four_services(program, one_process):
    listed = subprocess.run(
        [program("grpcurl"), "-plaintext", one_process, "list"], text=True, capture_output=True
    ).stdout

    assert {f"rehabscope.v1.{name}Service" for name in ("Gateway", "Pose", "Signal", "Scoring")} <= set(listed.split())


def test_the_client_gets_progress_an_overlay_and_the_same_assessment(four_processes, raise_video, tmp_path):
    options, steps = {"exercise": "shoulder_abduction", "side": "both", "exports": ["overlay"]}, []

    with Client(four_processes) as client:
        remote = client.assess(raise_video, out=tmp_path, on_progress=steps.append, **options)

    assert remote == rehabscope_local.assess(raise_video, **options)
    assert (tmp_path / "overlay.mp4").read_bytes()[4:8] == b"ftyp"
    assert any(0 < step.fraction < 1 for step in steps)


def test_an_openpose_folder_is_sent_whole(four_processes, unpacked):
    from rehabscope.v1 import KeypointHints

    folder = unpacked("ground_truth") / "openpose_body25b_cam1"
    options = {"exercise": "squat", "hints": KeypointHints(frame_rate_hz=60)}

    remote, local = Client(four_processes).assess(folder, **options), rehabscope_local.assess(folder, **options)

    assert remote.recordings[0].sets == local.recordings[0].sets
    assert remote.recordings[0].people == local.recordings[0].people


def test_errors_keep_their_kind_and_recording_across_two_hops(four_processes, raise_keypoints, tmp_path):
    (tmp_path / "bad.mp4").write_text("text")
    client = Client(four_processes)

    with pytest.raises(UnreadableInput, match="not a video") as caught:
        client.assess(raise_keypoints, tmp_path / "bad.mp4", exercise="arm_curl", out=tmp_path / "out")
    with pytest.raises(BadRequest, match="no exercise 'jig'"):
        client.assess(raise_keypoints, exercise="jig")

    assert caught.value.recording == 2
    assert not (tmp_path / "out").exists()


def test_a_gateway_names_the_service_that_has_stopped(serving, raise_keypoints):
    with (
        serving("scoring") as (scoring, address),
        serving("gateway", env={"REHABSCOPE_SCORING_ADDRESS": address}) as (_, gateway),
    ):
        assert Client(gateway).catalogue().exercises
        scoring.terminate()
        assert scoring.wait(10) == 0

        with pytest.raises(Unreachable, match=f"scoring service at {address}"):
            Client(gateway).assess(raise_keypoints, exercise="arm_curl")


def test_a_server_keeps_no_file_of_a_call(serving, raise_keypoints, tmp_path):
    with serving(env={"TMPDIR": str(tmp_path)}) as (_, address):
        Client(address).assess(raise_keypoints, exercise="arm_curl")

        assert not any(tmp_path.glob("rehabscope-*"))
