"""The package, installed as the image and as a user install it, runs its demo outside the checkout."""

import json
import os
import subprocess
from pathlib import Path

from .image import PREFIX

ROOT = Path(__file__).parents[2]


def run(args, **options):
    return subprocess.run(args, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check_demo(folder, printed):
    assessment = json.loads((folder / "assessment.json").read_text())
    assert assessment["recordings"][0]["repetition_count"] == 4
    assert assessment["recordings"][0]["capture"]["simulated"]
    assert [f["label"] for f in assessment["findings"] if f["code"] == "affected_side"] == ["right"]
    assert not [f for f in assessment["findings"] if f.get("abstention", {}).get("reason", "").endswith("_failed")]
    assert "simulated" in printed
    assert "simulat" in (folder / "report.html").read_text().lower()


def test_the_image_runs_the_demo_with_no_network_and_a_read_only_root(image, tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    words = [*image.entrypoint, "demo", "--out", "/tmp/demo"]

    printed = run(**image.container(tmp_path / "root", words, {"/tmp": scratch}, network=False))

    check_demo(scratch / "demo", printed)


def test_the_image_has_no_torch_and_a_user_who_can_read_it_but_not_change_it(image, clean_install, tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    script = f"id -u; for place in / {PREFIX} $REHABSCOPE_CACHE_DIR /tmp; do touch $place/new && echo $place; done"

    printed = run(**image.container(tmp_path / "root", ["sh", "-c", script], {"/tmp": scratch}))

    assert printed.split() == ["10001", "/tmp"]
    assert "torch" not in run([clean_install / "pip", "freeze"])
    networks = list((image.prefix / "cache").rglob("*.onnx"))
    assert networks
    assert all(path.stat().st_mode & 0o004 and path.parent.stat().st_mode & 0o001 for path in networks)


def test_the_demo_runs_from_an_install_from_git(repository, clean_install, tmp_path):
    run([clean_install / "pip", "uninstall", "--quiet", "--yes", "rehabscope"])
    run([clean_install / "pip", "install", "-q", "-c", ROOT / "constraints.txt", f"git+{repository.as_uri()}"])
    empty_cache = {"REHABSCOPE_CACHE_DIR": str(tmp_path / "cache")}

    printed = run([clean_install / "rehabscope", "demo"], cwd=tmp_path, env=os.environ | empty_cache)

    check_demo(tmp_path / "rehabscope-demo", printed)
