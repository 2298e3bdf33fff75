"""What the Dockerfile installs, and a container of it, without a container engine.

The install stage's steps run here with /source and /opt/rehabscope moved to new folders. A container is a process in
its own user and mount namespaces: the image's user and environment, a read-only root, and only its own volumes.
This machine's system folders and Python stand in for the base image.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = "/opt/rehabscope"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ssl", "/etc/ld.so.cache", sys.base_prefix)
_VOLUME = """volume() {
    [ -e "$2" ] || if [ -d "$1" ]; then mkdir -p "$2"; else install -D /dev/null "$2"; fi
    mount --rbind "$1" "$2"
    [ "$3" = rw ] || mount -o remount,bind,ro "$2"
}"""


class Image:
    def __init__(self, repository, folder, unshare):
        self.unshare, self.source, self.prefix = unshare, folder / "source", folder / "rehabscope"
        self.stages = _stages((repository / "Dockerfile").read_text())
        _copy_context(repository, self.source)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "REHABSCOPE"))}
        inherited["PATH"] = f"{Path(sys.executable).parent}:{os.defpath}"  # a venv's python makes one of its base
        for step in self.said("install", "RUN"):
            moved = step.replace("/source", str(self.source)).replace(PREFIX, str(self.prefix))
            subprocess.run(moved, shell=True, check=True, cwd=folder, env=inherited, stdout=subprocess.DEVNULL)
        shutil.rmtree(self.source)
        self.env = dict(pair.split("=", 1) for line in self.said("runtime", "ENV") for pair in shlex.split(line))
        self.entrypoint = json.loads(*self.said("runtime", "ENTRYPOINT"))
        self.command = json.loads(*self.said("runtime", "CMD"))

    def said(self, stage, instruction):
        return [rest for word, rest in self.stages[stage] if word == instruction]

    def container(self, root, words, writable, read_only=(), env=(), network=True, user=None):
        """The arguments for `subprocess` that run `words`. Volumes are given as {path inside: path here}."""
        image = {path: path for path in _SYSTEM if Path(path).exists()}
        image |= {PREFIX: self.prefix, str(self.prefix): self.prefix}  # its scripts name the place of the install
        volumes = [(inside, here, "ro") for inside, here in (image | dict(read_only)).items()]
        volumes += [(inside, here, "rw") for inside, here in writable.items()]
        volumes += [(path, path, "rw") for path in ("/dev", "/proc", "/sys")]
        uid, gid = user or self.said("runtime", "USER")[0].split(":")
        root.mkdir(parents=True)
        script = [["volume", here, f"{root}{inside}", mode] for inside, here, mode in sorted(volumes)]
        script = [["mount", "--bind", root, root], *script, ["mount", "-o", "remount,bind,ro", root]]
        script += [["exec", self.unshare, f"--map-user={uid}", f"--map-group={gid}", f"--root={root}", *words]]
        lines = "\n".join([_VOLUME, *(shlex.join(map(str, line)) for line in script)])
        return {"args": [self.unshare, "-rm" if network else "-rmn", "sh", "-ec", lines], "env": self.env | dict(env)}


def _stages(dockerfile):
    stages, steps = {}, []
    for line in dockerfile.replace("\\\n", "").splitlines():
        word, _, rest = line.partition(" ")
        if word == "FROM":
            steps = stages[rest.split()[-1]] = []
        steps.append((word, rest))
    return stages


def _copy_context(repository, source):
    """.dockerignore leaves out all but the names that it lists."""
    source.mkdir()
    for line in (repository / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            (shutil.copytree if (repository / line[1:]).is_dir() else shutil.copy)(
                repository / line[1:], source / line[1:]
            )
