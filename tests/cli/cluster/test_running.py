"""The production example, installed by Helm, with its pods run as processes. kubelet.py lists what differs."""

import json
import shutil
import uuid
from pathlib import Path

import psycopg
import pytest

import rehabscope_quality

from .authority import write
from .kubelet import Kubelet

NAMESPACE, GATEWAY = "clinic", "rehabscope-gateway.clinic.svc:50051"
SERVERS = ("gateway", "pose", "signal", "scoring", "vendor-acme")
PLUGIN = """
from rehabscope.plugin import about, hookimpl
from rehabscope.v1 import Finding, ModelInfo


class Counter:
    def __init__(self, name):
        self.info = ModelInfo(name=name, version="3", default=True)

    def score(self, performances, affected_side):
        for each in performances:
            yield about(Finding(code="acme.count", value=each.set.repetition_count, evidence="Counted."), each)


@hookimpl
def rehabscope_models():
    return [Counter("acme.balance"), Counter("acme.not_allowed")]
"""


@pytest.fixture(scope="module")
def values(s3):
    """What a machine with two cores, no GPU and no collector needs changed."""
    return {
        "defaults": {"replicas": 1},
        "pose": {"gpu": {"enabled": False}},
        "signal": {"autoscaling": {"minReplicas": 1}},
        "files": {"url": f"s3://records/{uuid.uuid4().hex}", "endpoint": s3.endpoint, "allowHttp": True},
        "monitoring": {"otlpEndpoint": ""},
    }


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def nodes(control_plane, helm, image, database, s3, values, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    plugin = write(folder / "plugin", {"acme_models.py": PLUGIN})
    package = {"METADATA": "Name: acme\nVersion: 1\n", "entry_points.txt": "[rehabscope]\nacme = acme_models\n"}
    write(plugin / "acme-1.dist-info", package)
    model = shutil.copytree(Path(rehabscope_quality.__file__).parent / "rubric/kimore", folder / "models/knee-clinic")
    write(model, {"card.json": json.dumps(json.loads((model / "card.json").read_text()) | {"name": "knee_clinic"})})

    control_plane.add_namespace(NAMESPACE)
    control_plane.create(NAMESPACE, "secrets", "rehabscope-database", stringData={"url": database})
    control_plane.create(NAMESPACE, "secrets", "rehabscope-files", stringData=s3.env)
    control_plane.add_volume(NAMESPACE, "trained-models", folder / "models")
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    control_plane.create(NAMESPACE, "persistentvolumeclaims", "trained-models", spec=claim)
    with Kubelet(control_plane, NAMESPACE, image, folder, {"registry.example.org/acme/scoring:1.4.0": plugin}) as nodes:
        try:
            helm.deploy(NAMESPACE, "--wait", example="production", values=values)
        finally:
            for container in list(nodes.containers.values()):
                print(container.component, container.log)
        yield nodes


@pytest.fixture(scope="module")
def key(nodes):
    words = ("rehabscope", "keys", "create", "ward", "--scope", "read", "--scope", "write")
    done = nodes.execute(nodes.of("gateway")[-1], *words)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def caller(nodes, key, control_plane, tmp_path):
    """Runs the command line as a client would: with a key and the authority, and no certificate."""
    shutil.copy(control_plane.admin, write(tmp_path, {"ca.crt": nodes.authority.certificate}) / "kubeconfig")
    env = {"REHABSCOPE_KEY": key, "REHABSCOPE_TLS_CA": "/tmp/ca.crt", "KUBECONFIG": "/tmp/kubeconfig"}
    api_authority = {str(control_plane.folder / "ca.crt"): control_plane.folder / "ca.crt"}

    def run(*words):
        done = nodes.run(["rehabscope", *words, "--server", GATEWAY], {"/tmp": tmp_path}, api_authority, env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_the_hook_migrates_the_database_before_any_service_starts(nodes):
    first = next(iter(nodes.containers.values()))

    assert (first.component, first.process.returncode) == ("migrate", 0)
    assert "The database is up to date." in first.log


def test_a_real_video_is_assessed_over_mutual_tls_with_a_vendors_finding(
    nodes, caller, shared_data, database, tmp_path, eventually
):
    eventually(lambda: ("acme.balance", "3") in [(m["name"], m["version"]) for m in caller("models", "--json")])
    shutil.copy(shared_data / "videos/curl_front.mp4", tmp_path)

    assessment = caller("assess", "/tmp/curl_front.mp4", "--exercise", "arm_curl", "--out", "/tmp/visit", "--json")

    assert assessment["recordings"][0]["repetition_count"] == 4
    assert [(f["model"], f.get("value")) for f in assessment["findings"] if "." in f["model"]] == [("acme.balance", 4)]
    assert "Counted." in (tmp_path / "visit/report.html").read_text()
    with psycopg.connect(database) as connection:
        assert connection.execute("SELECT count(*) FROM objects").fetchone()[0]
    assert not list(nodes.of("gateway")[-1].writable["/var/lib/rehabscope"].iterdir())  # no record, file or first key


def test_cluster_lists_the_models_that_each_service_offers(caller):
    status = caller("cluster", "--namespace", NAMESPACE, "--json")

    models = {each["name"]: [model.split()[0] for model in each["models"]] for each in status["services"]}
    assert [(each["name"], each["ready"]) for each in status["services"]] == [(name, 1) for name in SERVERS]
    assert {"quality", "knee_clinic"} <= set(models["scoring"])
    assert models["vendor-acme"] == ["acme.balance"]
    assert status["problems"] == []


def test_helm_test_passes_and_notices_that_no_policy_is_enforced(nodes, helm):
    helm("test", "rehabscope", "-n", NAMESPACE, "--timeout=60s")

    log = nodes.of("test")[-1].log
    assert all(f"{name} answers over mutual TLS only." in log for name in SERVERS[1:])
    assert "gateway answers over TLS." in log
    assert "are not enforced here" in log


def test_only_the_gateways_certificate_opens_a_service(nodes):
    address = "rehabscope-scoring.clinic.svc:50051"
    script = f"from rehabscope.rpc.remote import RemoteScoring; RemoteScoring('{address}').describe()"

    gateway, vendor = (nodes.execute(nodes.of(name)[-1], "python", "-c", script) for name in ("gateway", "vendor-acme"))

    assert gateway.returncode == 0, gateway.stderr
    assert "The scoring service at" in vendor.stderr.splitlines()[-1]


def test_only_the_gateway_has_a_token(nodes):
    with_token = [name for name in SERVERS if any("serviceaccount" in path for path in nodes.of(name)[-1].read_only)]

    assert with_token == ["gateway"]


def test_an_upgrade_drains_the_old_pod_and_the_gateway_finds_the_new_one(
    nodes, helm, values, caller, raise_keypoints, tmp_path, eventually
):
    shutil.copy(raise_keypoints, tmp_path)
    changed = values | {"signal": values["signal"] | {"drainSeconds": 30}}

    helm.deploy(NAMESPACE, "--wait", example="production", values=changed)
    old, new = nodes.of("signal")
    eventually(lambda: old.process.poll() is not None)
    assessment = caller("assess", "/tmp/raise.csv", "--exercise", "shoulder_abduction", "--out", "/tmp/out", "--json")

    assert old.process.returncode == 0
    assert old.address != new.address
    assert assessment["recordings"][0]["repetition_count"] == 2
    assert [each.process.returncode for each in nodes.of("migrate")] == [0, 0]
