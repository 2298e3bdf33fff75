"""compose.yaml as Compose reads it, with its container run as a process."""

import json
import subprocess
from pathlib import Path

import pytest

from rehabscope import Client

from .authority import Authority, write

ROOT = Path(__file__).parents[3]


@pytest.fixture
def config(program, tmp_path):
    def read(*words, **env):
        words = [program("docker-compose"), "--file", ROOT / "compose.yaml", *words, "config", "--format=json"]
        return subprocess.run(words, env={"HOME": str(tmp_path), **env}, capture_output=True, text=True)

    return read


def test_each_service_builds_a_stage_of_the_dockerfile_and_is_closed_to_other_machines(config, tmp_path):
    services = json.loads(config("--profile=cuda", REHABSCOPE_TLS_DIR=str(tmp_path)).stdout)["services"]

    assert list(services) == ["cpu", "cuda"]
    for name, service in services.items():
        assert service["build"]["target"] == name
        assert f" AS {name}\n" in (ROOT / "Dockerfile").read_text()
        assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]


def test_without_a_certificate_it_says_what_to_set(config):
    assert "REHABSCOPE_TLS_DIR is missing a value: set it to a folder" in config().stderr


def test_the_server_turns_healthy_and_assesses_over_tls(
    config, image, tmp_path, free_ports, eventually, raise_keypoints, monkeypatch
):
    tls = write(tmp_path / "tls", Authority().issue(["127.0.0.1"]))
    (service,) = json.loads(config(REHABSCOPE_TLS_DIR=str(tls)).stdout)["services"].values()
    text, (port, probe) = json.dumps(service), free_ports(2)
    service = json.loads(text.replace("0.0.0.0:50051", f"127.0.0.1:{port}").replace(":50061", f":{probe}"))
    writable = {v["target"]: write(tmp_path / v["source"], {}) for v in service["volumes"] if not v.get("read_only")}
    read_only = {v["target"]: v["source"] for v in service["volumes"] if v.get("read_only")}
    roots = (tmp_path / f"root-{number}" for number in range(10_000))

    def container(words):
        return image.container(next(roots), words, writable, read_only, service["environment"])

    def healthy():
        return subprocess.run(**container(service["healthcheck"]["test"][1:]), capture_output=True).returncode == 0

    assert not healthy()
    with subprocess.Popen(**container(image.entrypoint + service["command"]), stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            eventually(healthy, 10)
            monkeypatch.setenv("REHABSCOPE_TLS_CA", str(tls / "ca.crt"))
            with Client(f"127.0.0.1:{port}", key=(tmp_path / "data/key").read_text().strip()) as client:
                assessment = client.assess(raise_keypoints, exercise="shoulder_abduction")
        finally:
            server.terminate()

    assert assessment.recordings[0].repetition_count == 2
    assert server.returncode == 0
