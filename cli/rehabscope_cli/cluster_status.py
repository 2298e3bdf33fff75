"""From a release's Kubernetes objects to what an operator asks: how many are ready, and why not the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rehabscope.v1 import ModelInfo
from rehabscope_cli.cluster_api import Object, Release

_COMPONENT = "app.kubernetes.io/component"
_ORDER = ("gateway", "pose", "signal", "scoring")  # vendors follow
_ENDED = ("Succeeded", "Failed")


@dataclass(frozen=True)
class Service:
    name: str
    ready: int
    wanted: int
    gpus: int  # held by its pods that have a node
    image: str
    models: list[str]


@dataclass(frozen=True)
class Problem:
    name: str  # of a pod, or of a Deployment that cannot make one
    cause: str


@dataclass(frozen=True)
class Status:
    services: list[Service]
    problems: list[Problem]


def status_of(release: Release, offered: Sequence[ModelInfo] | None = None) -> Status:
    """Without the models that the gateway offers, those that the chart's values add are given."""
    deployments = {_component(each): each for each in release.deployments}
    names = [*(name for name in _ORDER if name in deployments), *sorted(deployments.keys() - set(_ORDER))]
    services = []
    for name in names:
        deployment = deployments[name]
        models = deployment["metadata"].get("annotations", {}).get("rehabscope/models", "").split(",")
        if offered is not None:
            models = [f"{model.name} {model.version}" for model in offered if _host_of(model, names) == name]
        services.append(
            Service(
                name,
                ready=deployment["status"].get("readyReplicas", 0),
                wanted=deployment["spec"]["replicas"],
                gpus=sum(_gpus(pod) for pod in release.pods if _component(pod) == name),
                image=deployment["spec"]["template"]["spec"]["containers"][0]["image"],
                models=list(filter(None, models)),
            )
        )
    return Status(services, list(_problems(release)))


def _component(item: Object) -> str:
    return str(item["metadata"]["labels"].get(_COMPONENT, item["metadata"]["name"]))


def _host_of(model: ModelInfo, components: Sequence[str]) -> str:
    vendor, dot, _ = model.name.partition(".")
    return f"vendor-{vendor}" if dot and f"vendor-{vendor}" in components else "scoring"


def _gpus(pod: Object) -> int:
    if not pod["spec"].get("nodeName") or pod["status"].get("phase") in _ENDED:
        return 0
    limits = pod["spec"]["containers"][0]["resources"].get("limits", {})
    return sum(int(count) for name, count in limits.items() if name.startswith("nvidia.com/"))


def _problems(release: Release) -> Iterator[Problem]:
    for deployment in release.deployments:
        if (failure := _condition(deployment, "ReplicaFailure")).get("status") == "True":
            yield Problem(deployment["metadata"]["name"], f"Cannot make a pod. {failure.get('message', '')}")
    for pod in release.pods:
        if cause := _why_not_ready(pod, release.warnings):
            yield Problem(pod["metadata"]["name"], cause.strip())


def _why_not_ready(pod: Object, warnings: Sequence[Object]) -> str:
    status = pod["status"]
    if pod["metadata"].get("deletionTimestamp"):
        return "Stopping."
    if status.get("phase") == "Succeeded" or _condition(pod, "Ready").get("status") == "True":
        return ""
    if not pod["spec"].get("nodeName"):
        cause = _condition(pod, "PodScheduled").get("message", "The scheduler has not looked at it yet.")
        return f"Pending. {cause.partition(' preemption:')[0]}"
    if status.get("reason"):  # such as an eviction for too much in /tmp
        return f"{status['reason']}. {status.get('message', '')}"
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        state = container.get("state", {})
        waiting = state.get("waiting", {})
        ended = state.get("terminated", {})
        if waiting.get("reason") == "CrashLoopBackOff":
            ended = container.get("lastState", {}).get("terminated", {})
        if ended.get("exitCode"):
            last_line = ended.get("message", "").strip().rpartition("\n")[2]
            return f"Exited with status {ended['exitCode']} ({ended.get('reason', 'Error')}). {last_line}"
        if waiting.get("message"):
            return f"{waiting.get('reason', 'Waiting')}. {waiting['message']}"
    if status.get("phase") in ("Running", "Failed"):
        return "Running, and not ready yet." if status["phase"] == "Running" else "Failed."
    # That a Secret or a volume cannot be mounted is said in an event, and nowhere else.
    own = [event for event in warnings if event["involvedObject"].get("uid") == pod["metadata"]["uid"]]
    if own := [event for event in own if event.get("reason") != "FailedScheduling"]:
        latest = max(own, key=lambda event: event.get("lastTimestamp") or event["metadata"]["creationTimestamp"])
        return f"Pending. {latest.get('message', '')}"
    return f"Pending. The node {pod['spec']['nodeName']} has not started it yet."


def _condition(item: Object, kind: str) -> Object:
    return next((each for each in item["status"].get("conditions", ()) if each["type"] == kind), {})
