"""The virtual environment that keeps a back end's package and pins apart from ours."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rehabscope.errors import NotSetUp
from rehabscope.settings import cache_dir
from rehabscope_backends.child import Child

# Reads the installer's record, so a version that would be refused is never imported.
_PRINT_VERSION = """
import importlib.metadata, sys
print(next((found.version for found in importlib.metadata.distributions(name=sys.argv[1])), ""))
"""


@dataclass(frozen=True)
class Environment:
    package: str  # also the back end's name
    version: str  # the one that is installed, and the latest that is accepted
    oldest: str
    why_no_later: str
    dependencies: tuple[str, ...]  # installed in place of those that the package declares

    @property
    def folder(self) -> Path:
        return cache_dir().absolute() / "backends" / self.package

    def variable(self, setting: str) -> str:
        return f"REHABSCOPE_{self.package}_{setting}".upper()

    def chosen(self, setting: str) -> Path | None:
        """The file that the user names in this back end's variable, if they set it."""
        if not (value := os.environ.get(self.variable(setting))):
            return None
        path = Path(value).expanduser().absolute()  # not resolved: an environment's Python is a link out of it
        if not path.is_file():
            raise NotSetUp(f"{self.variable(setting)} names no file. Set it to the path of a file on this machine.")
        return path

    def unprepared(self) -> NotSetUp:
        return NotSetUp(
            f"The {self.package} back end is not prepared. Run `rehabscope prepare --backend {self.package}`."
        )

    def python(self) -> Path:
        """The user's interpreter or the prepared one, once its version of the package is known to be acceptable."""
        chosen = self.chosen("python")
        if not (chosen or self._is_built()):
            raise self.unprepared()
        python = chosen or self._own_python
        with Child(self.package, python, ["-c", _PRINT_VERSION, self.package]) as child:
            found = child.ask().decode(errors="replace").strip()
        if _release(self.oldest) <= _release(found) <= _release(self.version):
            return python
        cause = f"has {self.package} {found}" if found else f"has no {self.package}"
        if _release(found) > _release(self.version):
            cause += f", and {self.why_no_later}"
        raise NotSetUp(
            f"The back end's Python {cause}. Run `{python} -m pip install {self._requirement}`."
            if chosen
            else f"The back end's Python {cause}. Delete {self.folder}, "
            f"then run `rehabscope prepare --backend {self.package}`."
        )

    @contextmanager
    def preparing(self) -> Iterator[Path]:
        """Build the environment if that is needed, and yield its Python while no other process can prepare it."""
        from filelock import FileLock

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                if not (self.chosen("python") or self._is_built()):
                    self._build()
                yield self.python()
        except OSError as error:
            raise NotSetUp(
                f"{self.folder} could not be written ({error.strerror}). Set REHABSCOPE_CACHE_DIR to another folder."
            ) from None

    @property
    def _requirement(self) -> str:
        return f"{self.package}=={self.version}"

    @property
    def _venv(self) -> Path:
        return self.folder / "venv"

    @property
    def _own_python(self) -> Path:
        return self._venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def _receipt(self) -> Path:
        """Written last, so that a build that was interrupted, or made to other pins, does not count."""
        return self._venv / "installed.txt"

    @property
    def _pins(self) -> str:
        return "\n".join((*self.dependencies, self._requirement))

    def _is_built(self) -> bool:
        return self._own_python.exists() and self._receipt.exists() and self._receipt.read_text() == self._pins

    def _build(self) -> None:
        shutil.rmtree(self._venv, ignore_errors=True)
        install = ["-m", "pip", "--disable-pip-version-check", "--no-input", "--python", str(self._own_python)]
        install += ["install", "--no-warn-script-location"]
        steps = [["-m", "venv", "--without-pip", str(self._venv)]]
        steps += [[*install, *self.dependencies]] if self.dependencies else []
        # Without isolation, a package that compiles does so against the libraries that it will run with.
        steps += [[*install, "--no-deps", "--no-build-isolation", "--no-cache-dir", self._requirement]]
        with (self.folder / "prepare.log").open("w") as log:
            for step in steps:
                if subprocess.run([sys.executable, *step], stdout=log, stderr=log, check=False).returncode:
                    shutil.rmtree(self._venv, ignore_errors=True)
                    raise NotSetUp(
                        f"{self._requirement} could not be installed. Mend what {log.name} reports, or set "
                        f"{self.variable('python')} to a Python that has it."
                    )
        self._receipt.write_text(self._pins)


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version.partition("+")[0])))
