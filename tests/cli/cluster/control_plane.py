"""A real etcd, kube-apiserver, scheduler and controller manager on loopback, with nodes that are only objects."""

import json
import secrets
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import urllib3

from .authority import Authority, key_pem, new_key, write

_GROUPS = {
    "apis/apiextensions.k8s.io/v1": ["customresourcedefinitions"],
    "apis/apps/v1": ["deployments"],
    "apis/authorization.k8s.io/v1": ["selfsubjectaccessreviews"],
    "apis/batch/v1": ["jobs"],
    "apis/cert-manager.io/v1": ["certificates"],
    "apis/node.k8s.io/v1": ["runtimeclasses"],
}
_CONTROLLERS = (
    "deployment,replicaset,job,serviceaccount,root-ca-cert-publisher,garbagecollector,disruption,"
    "horizontalpodautoscaling,persistentvolume-binder"
)
# The operators' kinds are accepted with any fields, since their own definitions are not at hand.
_KINDS = {
    "cert-manager.io/v1": {"Certificate": "certificates", "Issuer": "issuers"},
    "gateway.networking.k8s.io/v1": {"GRPCRoute": "grpcroutes", "BackendTLSPolicy": "backendtlspolicies"},
    "keda.sh/v1alpha1": {"ScaledObject": "scaledobjects"},
    "monitoring.coreos.com/v1": {"PodMonitor": "podmonitors", "PrometheusRule": "prometheusrules"},
}


class ApiError(Exception):
    pass


class ControlPlane(ExitStack):
    def __init__(self, folder, program, ports):
        super().__init__()
        self.folder, self.program, self.ports, self.token = folder, program, ports, secrets.token_hex()
        self.port = ports[0]
        self.server = f"https://127.0.0.1:{self.port}"
        keys = {"accounts.key": key_pem(new_key()), "tokens.csv": f"{self.token},admin,admin,system:masters\n"}
        write(folder, Authority().issue(["127.0.0.1"]) | keys)
        self._http = urllib3.PoolManager(ca_certs=folder / "ca.crt", maxsize=4, retries=False, timeout=30)
        self.admin = self.kubeconfig(self.token)

    def start(self, eventually):
        clients, peers = (f"http://127.0.0.1:{port}" for port in self.ports[1:])
        self._run(
            "etcd",
            f"--data-dir=etcd --listen-client-urls={clients} --advertise-client-urls={clients}",
            f"--listen-peer-urls={peers} --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}",
        )
        server = self._run(
            "kube-apiserver",
            f"--etcd-servers={clients} --bind-address=127.0.0.1 --secure-port={self.port}",
            "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24",
            "--tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv",
            "--authorization-mode=RBAC --disable-admission-plugins=TaintNodesByCondition,StorageObjectInUseProtection",
            f"--service-account-issuer={self.server} --service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
        )
        eventually(lambda: server.poll() is not None or self._ready())
        assert server.poll() is None, (self.folder / "kube-apiserver.log").read_text()
        for api, kinds in _KINDS.items():
            for kind, plural in kinds.items():
                self._define(*api.split("/"), kind, plural)
        own = f"--kubeconfig={self.admin} --leader-elect=false --secure-port=0 --kube-api-qps=200 --kube-api-burst=400"
        sooner = "--horizontal-pod-autoscaler-sync-period=1s --pvclaimbinder-sync-period=1s"
        self._run("kube-scheduler", own)
        self._run("kube-controller-manager", own, f"--controllers={_CONTROLLERS} --root-ca-file=ca.crt", sooner)

    def kubeconfig(self, token, namespace="default", server=None):
        cluster = {"server": server or self.server, "certificate-authority": str(self.folder / "ca.crt")}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}],
        }
        (path := self.folder / f"kubeconfig-{secrets.token_hex(4)}").write_text(json.dumps(content))
        path.chmod(0o600)
        return path

    def call(self, method, namespace, path, body=None, token=None):
        """`path` is such as pods, or pods/NAME/status."""
        plural = path.partition("/")[0].partition("?")[0]
        group = next((group for group, plurals in _GROUPS.items() if plural in plurals), "api/v1")
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        answer = self._http.request(
            method,
            f"{self.server}/{group}/{f'namespaces/{namespace}/' * bool(namespace)}{path}",
            body=body and json.dumps(body),
            headers={"Authorization": f"Bearer {token or self.token}", "Content-Type": kind},
        )
        if answer.status >= 400:
            raise ApiError(answer.status, answer.data.decode())
        return answer.json()

    def list(self, namespace, plural):
        return self.call("GET", namespace, plural)["items"]

    def create(self, namespace, plural, name, labels=None, **fields):
        return self.call("POST", namespace, plural, {"metadata": {"name": name, "labels": labels}, **fields})

    def account_token(self, namespace, account):
        return self.create(namespace, f"serviceaccounts/{account}/token", account, spec={})["status"]["token"]

    def add_namespace(self, name):
        """One that refuses every pod below the restricted level, and warns of whatever would make one."""
        levels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.create("", "namespaces", name, levels)

    def add_node(self, name, zone, gpus=0):
        labels = {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone}
        room, taints = {"cpu": "64", "memory": "256Gi", "pods": "110"}, []
        if gpus:
            labels["nvidia.com/gpu.present"], room["nvidia.com/gpu"] = "true", str(gpus)
            taints.append({"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"})
        self.create("", "nodes", name, labels, spec={"taints": taints}, status={"capacity": room, "allocatable": room})

    def add_volume(self, namespace, claim, folder):
        """A folder here, which only the claim of this name can take."""
        spec = {"capacity": {"storage": "1Ti"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": str(folder)}}
        spec["claimRef"] = {"namespace": namespace, "name": claim}
        self.create("", "persistentvolumes", f"{namespace}-{claim}", spec=spec)

    def kubectl(self, *words, **options):
        own = Path(self.program("kube-apiserver")).with_name("kubectl")
        words = [own, f"--kubeconfig={self.admin}", f"--cache-dir={self.folder}/cache", *words]
        return subprocess.run(words, capture_output=True, text=True, timeout=60, **options)

    def _run(self, name, *flags):
        log = self.enter_context((self.folder / f"{name}.log").open("w"))
        words = [self.program(name), *" ".join(flags).split()]
        process = self.enter_context(subprocess.Popen(words, cwd=self.folder, env={}, stdout=log, stderr=log))
        self.callback(process.kill)
        return process

    def _ready(self):
        with suppress(urllib3.exceptions.HTTPError):
            return self._http.request("GET", f"{self.server}/readyz").status == 200

    def _define(self, group, version, kind, plural):
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
        metadata = {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}}
        self.call("POST", "", "customresourcedefinitions", {"metadata": metadata, "spec": spec})
