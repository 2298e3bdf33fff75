"""Reads a Helm release's objects from the Kubernetes API, as its plain JSON."""

import json
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kubernetes import client, config
from urllib3.exceptions import HTTPError, SSLError

from rehabscope.errors import BadRequest, Forbidden, NotFound, NotSetUp, Unauthenticated, Unreachable

type Object = dict[str, Any]

_NAME, _INSTANCE = "app.kubernetes.io/name", "app.kubernetes.io/instance"
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_TIMEOUT_S = 10


@dataclass(frozen=True)
class Release:
    deployments: list[Object]
    pods: list[Object]
    warnings: list[Object]  # the pods' events


def read_release(namespace: str, context: str, release: str) -> Release:
    settings, usual_namespace = _settings(context)
    namespace = namespace or usual_namespace

    def listed(kind: str, method: Callable[..., Any], **selectors: str) -> list[Object]:
        try:
            answer = method(namespace, _preload_content=False, _request_timeout=_TIMEOUT_S, **selectors)
            return list(json.loads(answer.data)["items"])
        except (client.ApiException, HTTPError, OSError, ValueError, KeyError) as error:
            raise _ours(error, settings.host, f"list {kind} in the namespace {namespace}") from None

    with client.ApiClient(settings) as connection:
        apps, core = client.AppsV1Api(connection), client.CoreV1Api(connection)
        deployments = listed("deployments", apps.list_namespaced_deployment, label_selector=f"{_NAME}=rehabscope")
        pods = listed("pods", core.list_namespaced_pod, label_selector=f"{_NAME}=rehabscope")
        try:
            selector = "type=Warning,involvedObject.kind=Pod"
            warnings = listed("events", core.list_namespaced_event, field_selector=selector)
        except Forbidden:  # they only add detail
            warnings = []

    # While a first migration runs or fails, a release has that pod and nothing else.
    releases = sorted({_release_of(each) for each in deployments + pods})
    if not releases:
        raise NotFound(f"rehabscope is not installed in the namespace {namespace}. Give another with --namespace.")
    if release not in releases and (release or releases[1:]):
        raise BadRequest(f"The namespace {namespace} has the releases {', '.join(releases)}. Give one with --release.")
    deployments, pods = (
        [x for x in kind if _release_of(x) == (release or releases[0])] for kind in (deployments, pods)
    )
    return Release(deployments, pods, warnings)


def _release_of(item: Object) -> str:
    return str(item["metadata"]["labels"].get(_INSTANCE, ""))


def _settings(context: str) -> tuple[Any, str]:
    """The client's settings and the usual namespace: from the kubeconfig, or else those of the pod that this is."""
    settings = client.Configuration()
    settings.retries = 0
    loaders: Any = config  # they have no annotations
    paths = os.environ.get("KUBECONFIG") or "~/.kube/config"
    has_file = any(Path(path).expanduser().is_file() for path in paths.split(os.pathsep))
    if not has_file and (context or "KUBERNETES_SERVICE_HOST" not in os.environ):
        raise NotSetUp(f"There is no kubeconfig at {paths}. Set KUBECONFIG to the file that kubectl uses.")
    logging.disable(logging.ERROR)  # it logs a failed sign-in and goes on, and the cluster's refusal follows
    try:
        if not has_file:
            loaders.load_incluster_config(settings)
            return settings, _OWN_NAMESPACE.read_text().strip()
        merged = loaders.kube_config.KubeConfigMerger(paths).config
        loader = loaders.kube_config.KubeConfigLoader(merged, context or None, config_base_path=None)
        loader.load_and_set(settings)
        return settings, loader.current_context["context"].get("namespace") or "default"
    except Exception as error:  # a damaged file raises whatever its parsing meets
        if not has_file:
            raise NotSetUp("This pod has no service account token. Run it where kubectl works.") from None
        # A parser's own message would quote the file, which holds credentials.
        cause = str(error) if isinstance(error, config.ConfigException) else "it is damaged"
        raise NotSetUp(f"The kubeconfig cannot be used ({cause}). Check `kubectl config get-contexts`.") from None
    finally:
        logging.disable(logging.NOTSET)


def _ours(error: Exception, host: str, action: str) -> Exception:
    status = getattr(error, "status", None)
    if status == 401:
        return Unauthenticated(f"The cluster at {host} refuses your credentials. Sign in again.")
    if status == 403:
        return Forbidden(f"You may not {action}. Ask for the role view there.")
    if status:
        return Unreachable(f"The cluster at {host} answered {status} when asked to {action}. Check it with kubectl.")
    if status == 0 or isinstance(getattr(error, "reason", error), SSLError):
        return Unreachable(f"The certificate of the cluster at {host} is not trusted. Check your kubeconfig.")
    return Unreachable(f"The cluster at {host} does not answer. Check it with `kubectl cluster-info`.")
