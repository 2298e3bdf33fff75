"""Stands in for the nodes of one namespace, so that Helm's hooks, waits and tests take their real course.

`Pretender` says that each scheduled pod is ready. `Kubelet` runs it, with the pod's own command, variables, user,
Secrets, volumes and readiness probe. It differs from a node in these ways:
- A pod has a loopback address of its own and no network of its own, so that address replaces 0.0.0.0 in its variables.
- Services' names are in /etc/hosts, and there is no DNS server.
- Certificates are signed here, with the names and usages that the release asks of cert-manager.
- Resource limits and NetworkPolicies are not enforced, and no pod is restarted.
"""

import base64
import random
import subprocess
import threading
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from .authority import Authority, write
from .control_plane import ApiError


class Pretender(AbstractContextManager):
    def __init__(self, plane, namespace):
        self.plane, self.namespace, self.held = plane, namespace, set()  # it leaves the held components' pods alone
        self._leaving, self._said, self._fault = threading.Event(), {}, None
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._leaving.set()
        self._thread.join()
        if self._fault:
            raise self._fault

    def _watch(self):
        try:
            while not self._leaving.wait(0.15):
                self._look()
        except Exception as error:
            self._fault = error

    def _look(self):
        pods = [pod for pod in self.plane.list(self.namespace, "pods") if pod["spec"].get("nodeName")]
        for pod in (pod for pod in pods if component(pod) not in self.held):
            with suppress(ApiError):  # it has just gone, or something that it needs has not come yet
                self._tend(pod)
        return pods

    def _tend(self, pod):
        name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
        phase, ready = self._state(pod)
        if pod["metadata"].get("deletionTimestamp") and phase != "Running":
            self.plane.call("DELETE", self.namespace, f"pods/{name}?gracePeriodSeconds=0")
        elif self._said.get(uid) != (phase, ready):
            status = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]}
            self.plane.call("PATCH", self.namespace, f"pods/{name}/status", {"status": status})
            self._said[uid] = phase, ready

    def _state(self, pod):
        ended = pod["spec"]["restartPolicy"] == "Never" or pod["metadata"].get("deletionTimestamp")
        return ("Succeeded", False) if ended else ("Running", True)


@dataclass
class Container:
    component: str
    folder: Path
    address: str
    env: dict
    user: tuple
    writable: dict = field(default_factory=dict)
    read_only: dict = field(default_factory=dict)
    process: subprocess.Popen | None = None
    ready: bool = False
    stopping: threading.Timer | None = None

    @property
    def log(self):
        return (self.folder / "log").read_text()


class Kubelet(Pretender):
    def __init__(self, plane, namespace, image, folder, plugins):
        """`plugins` has, for each vendor's image, the folder that it adds to ours."""
        super().__init__(plane, namespace)
        self.image, self.folder, self.plugins, self.authority, self.containers = image, folder, plugins, Authority(), {}
        self._network = f"127.{random.randrange(1, 255)}.{random.randrange(256)}"
        files = {"hosts": "", "nsswitch.conf": "hosts: files\n", "resolv.conf": f"nameserver {self._network}.254\n"}
        self._names = {f"/etc/{name}": write(folder, files) / name for name in files}

    def __exit__(self, *exception):
        try:
            super().__exit__(*exception)
        finally:
            for container in self.containers.values():
                container.process.kill()
                container.process.wait()

    def of(self, name):
        """A component's containers, oldest first, with those that have ended."""
        return [each for each in list(self.containers.values()) if each.component == name]

    def execute(self, container, *words):
        """As `kubectl exec` does."""
        return self.run(words, container.writable, container.read_only, container.env)

    def run(self, words, writable, read_only, env):
        """A container that is no pod, and finds the Services as one does."""
        root = self.folder / f"root-{random.random()}"
        how = self.image.container(root, words, writable, read_only | self._names, env)
        return subprocess.run(**how, capture_output=True, text=True, timeout=120)

    def _look(self):
        for certificate in self.plane.list(self.namespace, "certificates"):
            if (name := (spec := certificate["spec"])["secretName"]) not in self._said and not spec.get("isCA"):
                files = self.authority.issue(spec["dnsNames"], spec["usages"])
                self._said[name] = self.plane.create(self.namespace, "secrets", name, stringData=files)
        pods, lines = super()._look(), []
        for service in self.plane.list(self.namespace, "services"):
            for pod in pods:
                own = self.containers.get(pod["metadata"]["uid"])
                if own and own.ready and service["spec"]["selector"].items() <= pod["metadata"]["labels"].items():
                    lines.append(f"{own.address} {service['metadata']['name']}.{self.namespace}.svc\n")
        if (text := "".join(lines)) != (self.folder / "hosts").read_text():
            (self.folder / "hosts").write_text(text)

    def _state(self, pod):
        (spec,), uid = pod["spec"]["containers"], pod["metadata"]["uid"]
        if uid not in self.containers:
            self.containers[uid] = self._start(pod, spec)
        own = self.containers[uid]
        if pod["metadata"].get("deletionTimestamp") and not own.stopping:
            own.ready = False
            sleep_s = spec.get("lifecycle", {}).get("preStop", {}).get("sleep", {}).get("seconds", 0)
            own.stopping = threading.Timer(sleep_s, own.process.terminate)
            own.stopping.start()
        if own.process.poll() is not None:
            own.ready = False
            return "Failed" if own.process.returncode else "Succeeded", False
        if not (own.ready or own.stopping):
            probes = [
                spec[kind]["grpc"] for kind in ("startupProbe", "readinessProbe", "livenessProbe") if kind in spec
            ]
            own.ready = all(_serving(own.address, **probe) for probe in probes)
        return "Running", own.ready

    def _start(self, pod, spec):
        folder, address = self.folder / pod["metadata"]["uid"], f"{self._network}.{len(self.containers) + 1}"
        env = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(self.plane.port)}
        for variable in spec.get("env", ()):
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                env[variable["name"]] = self._secret(source["name"])[source["key"]]
            else:
                env[variable["name"]] = variable["value"].replace("0.0.0.0:", f"{address}:")
        security = pod["spec"]["securityContext"]
        own = Container(component(pod), folder, address, env, (security["runAsUser"], security["runAsGroup"]))
        volumes = {each["name"]: self._volume(pod, each, folder / each["name"]) for each in pod["spec"]["volumes"]}
        for mount in spec["volumeMounts"]:
            mounts = own.read_only if mount.get("readOnly") else own.writable
            mounts[mount["mountPath"]] = volumes[mount["name"]] / mount.get("subPath", "")
        if plugin := self.plugins.get(spec["image"]):
            own.read_only["/opt/vendor"], env["PYTHONPATH"] = plugin, "/opt/vendor"
        words = spec["command"] + spec.get("args", [])
        how = self.image.container(
            folder / "root", words, own.writable, own.read_only | self._names, env, user=own.user
        )
        with (folder / "log").open("w") as log:
            own.process = subprocess.Popen(**how, stdout=log, stderr=log)
        return own

    def _volume(self, pod, volume, folder):
        if "emptyDir" in volume:
            return write(folder, {})
        if "secret" in volume:
            return write(folder, self._secret(volume["secret"]["secretName"]))
        if "projected" in volume:  # the API server adds it where a pod is to have a token
            token = self.plane.account_token(self.namespace, pod["spec"]["serviceAccountName"])
            authority = (self.plane.folder / "ca.crt").read_text()
            return write(folder, {"token": token, "ca.crt": authority, "namespace": self.namespace})
        claim = volume["persistentVolumeClaim"]["claimName"]
        bound = self.plane.call("GET", self.namespace, f"persistentvolumeclaims/{claim}")["spec"]["volumeName"]
        return Path(self.plane.call("GET", "", f"persistentvolumes/{bound}")["spec"]["hostPath"]["path"])

    def _secret(self, name):
        data = self.plane.call("GET", self.namespace, f"secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}


def component(item):
    return item["metadata"]["labels"].get("app.kubernetes.io/component")


def _serving(address, port, service=""):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(f"{address}:{port}", options) as channel, suppress(grpc.RpcError):
        answer = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=2)
        return answer.status == HealthCheckResponse.SERVING
    return False
