"""`rehabscope cluster`."""

from typing import Annotated

from typer import Option

from rehabscope_cli import options as shared


def cluster(
    namespace: Annotated[str, Option("--namespace", "-n", metavar="NAME", help="By default, the context's.")] = "",
    context: Annotated[str, Option(metavar="NAME", help="Of the kubeconfig. By default, the current one.")] = "",
    release: Annotated[str, Option(metavar="NAME", help="Needed where a namespace has several.")] = "",
    server: shared.Server = "",
    as_json: shared.Json = False,
) -> None:
    """Show each service on Kubernetes: its replicas, GPUs and models, and why a pod is not ready.

    The models are those that the chart's values add. With --server they are all that the gateway offers now.
    """
    import json
    from dataclasses import asdict

    from rehabscope_cli import terminal
    from rehabscope_cli.cluster_api import read_release
    from rehabscope_cli.cluster_status import status_of

    found = read_release(namespace, context, release)
    status = status_of(found, shared.assessor(server).catalogue().models if server else None)
    if as_json:
        print(json.dumps(asdict(status), indent=2))
        return
    screen = terminal.console()
    rows = [
        (each.name, f"{each.ready}/{each.wanted}", each.gpus or "", each.image, ", ".join(each.models))
        for each in status.services
    ]
    screen.print(terminal.table(("Service", "Ready", "GPUs", "Image", "Models" if server else "Added models"), rows))
    for problem in status.problems:
        screen.print(terminal.printable(f"{problem.name}: {problem.cause}"), soft_wrap=True)
