"""Writes a new plugin's package from the files in plugin_template."""

import re
import shutil
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from rehabscope import __version__
from rehabscope.errors import BadRequest
from rehabscope.plugin import API_VERSION, installed_entries

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")  # it names a package, a module, an image and a Kubernetes Service
_LONGEST = 30
_FILES = (
    "Dockerfile",
    "README.md",
    "pyproject.toml",
    "src/{}/__init__.py",
    "src/{}/exercises.py",
    "src/{}/reach.py",
    "tests/test_plugin.py",
)


def write_plugin(name: str) -> None:
    """Into a new folder of that name."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        raise BadRequest(
            f"{name[: 2 * _LONGEST]!r} cannot name a plugin. Use up to {_LONGEST} lower-case letters and digits, "
            "starting with a letter, with a single '-' between words: acme, acme-gait."
        )
    folder, module = Path(name), f"rehabscope_{name.replace('-', '_')}"
    if folder.exists() or folder.is_symlink():
        raise BadRequest(f"./{name} exists, and is never overwritten. Choose another name, or work in another folder.")
    if holder := next((entry for entry in installed_entries() if entry.name == name), None):
        package = holder.dist.name if holder.dist else holder.module
        raise BadRequest(f"The plugin name {name!r} is taken by the package {package}. Choose another.")
    if find_spec(module):
        raise BadRequest(f"Its module would be {module}, and one of that name is installed. Choose another name.")
    try:
        folder.mkdir()
        try:
            _fill(folder, {"name": name, "module": module, "api": str(API_VERSION), "version": __version__})
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except OSError as error:
        raise BadRequest(f"./{name} cannot be written ({error.strerror}). Work in another folder.") from None


def _fill(folder: Path, words: dict[str, str]) -> None:
    for path in (folder / each.format(words["module"]) for each in _FILES):
        template = (files("rehabscope_cli") / "plugin_template" / f"{path.name}.txt").read_text("utf-8")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(re.sub(r"{{(\w+)}}", lambda found: words[found[1]], template), "utf-8")
