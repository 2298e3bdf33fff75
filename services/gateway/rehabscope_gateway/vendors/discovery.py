"""Where the vendors' scoring services are: in a list, or among the Services of a Kubernetes namespace."""

import os
from collections.abc import Callable
from typing import Any

from rehabscope.errors import BadRequest, NotSetUp
from rehabscope.rpc.connection import split_address

LABEL = "rehabscope/vendor"
type Discover = Callable[[], dict[str, str]]
"""Each vendor's address, by its name."""


def listed(entries: str) -> dict[str, str]:
    found = {}
    for entry in entries.split():
        name, _, address = entry.partition("=")
        if not (name and address) or "." in name or name in found:
            raise BadRequest("REHABSCOPE_VENDORS is wrong. Write NAME=HOST:PORT for each, with spaces between.")
        for each in address.split(","):
            split_address(each)
        found[name] = address
    return found


def in_cluster(namespace: str, selector: str) -> Discover:
    """It needs only the right to list Services."""
    from kubernetes import client, config

    configuration = client.Configuration()
    load: Any = config.load_kube_config if os.environ.get("KUBECONFIG") else config.load_incluster_config
    try:
        load(client_configuration=configuration)
    except config.ConfigException:
        raise NotSetUp(
            "REHABSCOPE_VENDOR_SELECTOR is set, and there is no service account or KUBECONFIG. Give one."
        ) from None
    configuration.retries = 0  # it is asked again in a few seconds
    api = client.CoreV1Api(client.ApiClient(configuration))

    def discover() -> dict[str, str]:
        answer: Any = api.list_namespaced_service(namespace, label_selector=selector, _request_timeout=5)
        return {
            vendor: f"{service.metadata.name}.{namespace}.svc:{port.port}"
            for service in answer.items
            for port in service.spec.ports or ()
            if port.name == "grpc" and (vendor := (service.metadata.labels or {}).get(LABEL))
        }

    return discover
