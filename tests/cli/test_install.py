"""The package, installed as a user installs it, runs its demo outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(program, tmp_path_factory):
    """The working tree as a repository, so that uncommitted changes are tested and ignored files are not."""
    git, copy = program("git"), tmp_path_factory.mktemp("repository")
    for name in run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    for words in (["init", "-q"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "copy"]):
        run(git, *words, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install(source, repository, environment, tmp_path):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    run(environment / "pip", "uninstall", "--quiet", "--yes", "rehabscope")
    run(
        environment / "pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement
    )
    empty_cache = {"REHABSCOPE_CACHE_DIR": str(environment.parent / "cache")}

    printed = run(environment / "rehabscope", "demo", cwd=tmp_path, env=os.environ | empty_cache)

    assessment = json.loads((tmp_path / "rehabscope-demo/assessment.json").read_text())
    assert assessment["recordings"][0]["repetition_count"] == 4
    assert assessment["recordings"][0]["capture"]["simulated"]
    assert [f["label"] for f in assessment["findings"] if f["code"] == "affected_side"] == ["right"]
    assert not [f for f in assessment["findings"] if f.get("abstention", {}).get("reason", "").endswith("_failed")]
    assert "simulated" in printed
    assert "simulat" in (tmp_path / "rehabscope-demo/report.html").read_text().lower()
    assert "torch" not in run(environment / "pip", "freeze")
