"""The examples on a real control plane, whose pods are scheduled and not run. The tests share one release."""

import json

import pytest

from rehabscope_gateway.vendors.discovery import in_cluster

from .control_plane import ApiError
from .kubelet import Pretender, component

NAMESPACE = "hospital"


@pytest.fixture(scope="module")
def nodes(control_plane, helm, tmp_path_factory):
    control_plane.add_namespace(NAMESPACE)
    control_plane.create("", "runtimeclasses", "nvidia", handler="nvidia")
    control_plane.add_volume(NAMESPACE, "trained-models", tmp_path_factory.mktemp("models"))
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    control_plane.create(NAMESPACE, "persistentvolumeclaims", "trained-models", spec=claim)
    with Pretender(control_plane, NAMESPACE) as nodes:
        helm.deploy(NAMESPACE, "--wait", example="production")
        yield nodes


@pytest.fixture
def pods(nodes, control_plane):
    return lambda name=None: [pod for pod in control_plane.list(NAMESPACE, "pods") if name in (None, component(pod))]


@pytest.fixture
def cluster(rehabscope, control_plane):
    def run(*words, kubeconfig=None, status=0):
        kubeconfig = kubeconfig or control_plane.kubeconfig(control_plane.token, NAMESPACE)
        return rehabscope("cluster", *words, env={"KUBECONFIG": str(kubeconfig)}, status=status)

    return run


def test_pose_lands_on_the_gpu_node_and_the_others_spread_over_the_rest(pods, eventually):
    eventually(lambda: [pod["status"]["phase"] for pod in pods("signal")] == ["Running"] * 2)  # its autoscaler's least

    names = ("gateway", "pose", "signal", "scoring", "vendor-acme")
    placed = {name: sorted(pod["spec"]["nodeName"] for pod in pods(name)) for name in names}

    assert placed == {name: ["gpu-1"] if name == "pose" else ["cpu-1", "cpu-2"] for name in names}


@pytest.mark.parametrize("example", ["production", "trial"])
def test_there_is_no_pod_security_warning(nodes, control_plane, helm, chart, example):
    """Helm itself only prints warnings. What is rendered includes the hooks."""
    ingress = {"ingress": {"enabled": example == "production", "host": "a.example.org", "tlsSecret": "public"}}
    manifests = helm("template", "other", chart, "-n", NAMESPACE, example=example, values=ingress).stdout
    words = ("create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")

    done = control_plane.kubectl(*words, input=manifests)
    loosened = control_plane.kubectl(*words, input=manifests.replace("capabilities: {drop: [ALL]}", ""))

    assert (done.returncode, done.stderr) == (0, "")
    assert loosened.returncode
    assert 'violate PodSecurity "restricted' in loosened.stderr


def test_an_upgrade_and_its_rollback_finish_though_every_gpu_is_taken(helm, pods, eventually):
    def tags():
        own = [pod for pod in pods() if component(pod) in ("gateway", "pose", "signal", "scoring")]
        return {pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in own}

    before = tags()

    helm.deploy(NAMESPACE, "--wait", example="production", values={"image": {"tag": "next"}})
    eventually(lambda: tags() == {"next", "next-cuda"})
    helm("rollback", "rehabscope", "-n", NAMESPACE, "--wait", "--timeout=90s")
    eventually(lambda: tags() == before)

    assert [pod["spec"]["nodeName"] for pod in pods("pose")] == ["gpu-1"]
    history = json.loads(helm("history", "rehabscope", "-n", NAMESPACE, "--output=json").stdout)
    assert [revision["status"] for revision in history[-3:]] == ["superseded", "superseded", "deployed"]


def test_discovery_sees_a_vendor_come_and_go_with_the_charts_own_role(pods, control_plane, helm, monkeypatch):
    gateway = pods("gateway")[0]["spec"]
    told = {each["name"]: each.get("value") for each in gateway["containers"][0]["env"]}
    token = control_plane.account_token(NAMESPACE, gateway["serviceAccountName"])
    monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig(token)))
    discover = in_cluster(told["REHABSCOPE_VENDOR_NAMESPACE"], told["REHABSCOPE_VENDOR_SELECTOR"])
    acme = {"acme": "rehabscope-vendor-acme.hospital.svc:50051"}
    assert discover() == acme

    second = {"vendors": {"gait-lab": {"image": "gait:2", "models": ["gait-lab.*"]}}}
    helm.deploy(NAMESPACE, "--no-hooks", example="production", values=second)
    assert discover() == acme | {"gait-lab": "rehabscope-vendor-gait-lab.hospital.svc:50051"}

    helm.deploy(NAMESPACE, "--no-hooks", "--wait", example="production")
    assert discover() == acme


@pytest.mark.parametrize(
    ("account", "namespace", "plural"),
    [
        ("gateway", NAMESPACE, "secrets"),
        ("gateway", NAMESPACE, "pods"),
        ("gateway", "default", "services"),
        ("vendor-acme", NAMESPACE, "services"),
    ],
)
def test_the_accounts_can_list_nothing_else(nodes, control_plane, account, namespace, plural):
    token = control_plane.account_token(NAMESPACE, f"rehabscope-{account}")

    with pytest.raises(ApiError, match="403"):
        control_plane.call("GET", namespace, plural, token=token)


def test_cluster_shows_replicas_gpus_and_models_and_why_a_pod_is_pending(cluster, control_plane, pods, eventually):
    def scale(replicas):
        control_plane.call("PATCH", NAMESPACE, "deployments/rehabscope-pose/scale", {"spec": {"replicas": replicas}})

    def unplaced():
        return [pod for pod in pods("pose") if not pod["spec"].get("nodeName") and pod["status"].get("conditions")]

    scale(2)
    (pending,) = eventually(unplaced)
    lines = [line.split() for line in cluster().stdout.splitlines()]
    scale(1)

    assert ["pose", "1/2", "1", "registry.example.org/rehabscope:0.2.0-cuda"] in lines
    assert ["scoring", "2/2", "registry.example.org/rehabscope:0.2.0", "knee-clinic"] in lines
    assert ["vendor-acme", "2/2", "registry.example.org/acme/scoring:1.4.0", "acme.balance"] in lines
    (why,) = [" ".join(line) for line in lines if line[0] == f"{pending['metadata']['name']}:"]
    assert "Pending. 0/3 nodes are available: 1 Insufficient nvidia.com/gpu" in why


def test_cluster_says_why_a_placed_pod_does_not_run(cluster, control_plane, helm, eventually, tmp_path):
    """The statuses and the event are written here, in a kubelet's words."""
    control_plane.add_namespace("broken")
    control_plane.add_volume("broken", "rehabscope-gateway", tmp_path)
    helm.deploy("broken", example="trial", values={"pose": {"priorityClassName": "absent"}})

    def placed():
        own = {component(pod): pod for pod in control_plane.list("broken", "pods") if pod["spec"].get("nodeName")}
        return len(own) == 3 and own

    pods = eventually(placed)
    crash = {"terminated": {"exitCode": 1, "reason": "Error", "message": "Starting\nError: No disk.\x1b[2J\n"}}
    for name, fields in {
        "gateway": {"state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off"}}, "lastState": crash},
        "signal": {"state": {"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}},
    }.items():
        status = {"status": {"containerStatuses": [{"name": name, **fields}]}}
        control_plane.call("PATCH", "broken", f"pods/{pods[name]['metadata']['name']}/status", status)
    about = {"kind": "Pod", **{key: pods["scoring"]["metadata"][key] for key in ("name", "namespace", "uid")}}
    message = 'MountVolume.SetUp failed for volume "tls" : secret not found'
    control_plane.create("broken", "events", "e", involvedObject=about, type="Warning", message=message)

    causes = {line.split("-")[1][:4]: line for line in cluster("-n", "broken").stdout.splitlines() if ": " in line}

    assert causes["gate"].endswith("Exited with status 1 (Error). Error: No disk.?[2J")
    assert causes["sign"].endswith("ImagePullBackOff. Back-off pulling image")
    assert causes["scor"].endswith(f"Pending. {message}")
    assert "Cannot make a pod" in causes["pose"]
    assert "no PriorityClass with name absent" in causes["pose"]


@pytest.mark.parametrize(
    ("fault", "words", "said"),
    [
        ("", ["--namespace", "default"], "not installed in the namespace default"),
        ("", ["--release", "other"], "has the releases rehabscope"),
        ("", ["--context", "other"], "The kubeconfig cannot be used"),
        ("absent", [], "There is no kubeconfig"),
        ("damaged", [], "it is damaged"),
        ("stranger", [], "refuses your credentials"),
        ("gateway", [], "You may not list deployments"),
        ("down", [], "does not answer"),
    ],
)
def test_cluster_fails_in_one_line(
    nodes, cluster, control_plane, tmp_path, free_ports, monkeypatch, fault, words, said
):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    (tmp_path / "damaged").write_text("token: [secret")
    kubeconfigs = {
        "": None,
        "stranger": control_plane.kubeconfig("stranger"),
        "gateway": control_plane.kubeconfig(control_plane.account_token(NAMESPACE, "rehabscope-gateway")),
        "down": control_plane.kubeconfig("any", server=f"https://127.0.0.1:{free_ports(1)[0]}"),
    }

    (line,) = cluster(*words, kubeconfig=kubeconfigs.get(fault, tmp_path / fault), status=1).stderr.splitlines()

    assert said in line
    assert "secret" not in line


def test_a_trial_keeps_its_certificates_over_an_upgrade_and_its_volume_after_the_end(control_plane, helm):
    def certificates():
        return [each["data"] for each in control_plane.list("trial", "secrets") if each["type"] == "kubernetes.io/tls"]

    control_plane.add_namespace("trial")
    helm.deploy("trial", example="trial")
    first = certificates()
    helm.deploy("trial", example="trial", values={"signal": {"replicas": 2}})
    assert certificates() == first

    helm.deploy("trial", example="trial", values={"gateway": {"hostnames": ["rehabscope.example.org"]}})
    authorities = [each["ca.crt"] for each in certificates()]
    assert authorities == [authorities[0]] * 4 != [first[0]["ca.crt"]] * 4

    helm("uninstall", "rehabscope", "-n", "trial")
    assert not certificates()
    assert len(control_plane.list("trial", "persistentvolumeclaims")) == 1
