"""The peer that the benchmarks compare with: MediaPipe, in its own environment because of its pins."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from rehabscope.settings import cache_dir

REQUIREMENT = "mediapipe==0.10.21"
"""The last release with the `solutions` API and the models inside. It reports no usage."""
_VARIABLE = "REHABSCOPE_PEER_PYTHON"  # that release has no build for a Python after 3.12


def python() -> Path:
    """The interpreter of an environment that has MediaPipe. It is made on first use."""
    folder = cache_dir().absolute() / "benchmarks"
    venv = folder / "mediapipe"
    interpreter = venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    receipt = venv / "installed.txt"  # written last, so that an interrupted build does not count
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "mediapipe.lock"):
        if not (interpreter.exists() and receipt.exists() and receipt.read_text() == REQUIREMENT):
            print(f"Installing {REQUIREMENT} in {venv}", file=sys.stderr)
            shutil.rmtree(venv, ignore_errors=True)
            if not (older := shutil.which(os.environ.get(_VARIABLE, "python3.11"))):
                sys.exit(f"{REQUIREMENT} needs Python 3.11 or 3.12. Set {_VARIABLE} to one.")
            subprocess.run([older, "-m", "venv", "--without-pip", venv], check=True)
            pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input", f"--python={interpreter}"]
            if subprocess.run([*pip, "install", "--quiet", "--no-compile", REQUIREMENT], check=False).returncode:
                sys.exit(f"{REQUIREMENT} could not be installed. Check that {_VARIABLE} names Python 3.11 or 3.12.")
            receipt.write_text(REQUIREMENT)
    return interpreter
