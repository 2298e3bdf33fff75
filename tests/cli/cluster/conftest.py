import json
import subprocess
import uuid
from pathlib import Path

import pytest
import yaml

from .control_plane import ControlPlane

CHART = Path(__file__).parents[3] / "helm" / "rehabscope"


class Helm:
    """It reads none of this machine's settings, and knows no cluster but the one that it is given."""

    def __init__(self, program, folder, kubeconfig="none"):
        self.program, self.folder = program, folder
        self.env = {"HOME": str(folder), "KUBECONFIG": str(folder / kubeconfig)}

    def __call__(self, *words, example="", values=None, status=0):
        words = [self.program, *words]
        if example:
            words.append(f"--values={CHART}/examples/{example}.yaml")
        if values:
            (file := self.folder / f"{uuid.uuid4().hex}.json").write_text(json.dumps(values))
            words.append(f"--values={file}")
        done = subprocess.run(words, env=self.env, capture_output=True, text=True, timeout=200)
        assert done.returncode == status, done.stderr
        return done

    def deploy(self, namespace, *words, **options):
        """Install or upgrade the release rehabscope."""
        return self("upgrade", "--install", "rehabscope", CHART, "-n", namespace, "--timeout=90s", *words, **options)

    def template(self, **options):
        return self("template", "rehabscope", CHART, "--namespace=ward", **options)

    def render(self, example, values=None):
        """The objects, by kind and then by name without the release's."""
        kinds = {}
        for item in filter(None, yaml.safe_load_all(self.template(example=example, values=values).stdout)):
            kinds.setdefault(item["kind"], {})[item["metadata"]["name"].removeprefix("rehabscope-")] = item
        return kinds


@pytest.fixture(scope="module")
def chart():
    return CHART


@pytest.fixture(scope="module")
def offline_helm(program, tmp_path_factory):
    return Helm(program("helm"), tmp_path_factory.mktemp("helm"))


@pytest.fixture(scope="module")
def control_plane(program, tmp_path_factory, free_ports, eventually):
    with ControlPlane(tmp_path_factory.mktemp("cluster"), program, free_ports(3)) as plane:
        plane.start(eventually)
        plane.add_node("cpu-1", "east")
        plane.add_node("cpu-2", "west")
        plane.add_node("gpu-1", "east", gpus=1)
        yield plane


@pytest.fixture(scope="module")
def helm(program, control_plane):
    return Helm(program("helm"), control_plane.folder, control_plane.admin)
