"""`rehabscope prepare`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from rehabscope_cli import options as shared


def prepare(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="By default, this machine's cache.")] = None,
    backend: shared.Backend = "",
) -> None:
    """Fetch the pose networks ahead of time.

    For a machine with no network, copy DIR to it and set REHABSCOPE_CACHE_DIR to the copy.
    """
    from rehabscope.settings import cache_dir
    from rehabscope_local import Suite
    from rehabscope_pose.service import BUILT_IN

    if folder:
        os.environ["REHABSCOPE_CACHE_DIR"] = str(folder.absolute())
    if backend in ("", BUILT_IN):
        Suite().pose.load()
    else:
        Suite().pose.backend(backend).prepare()
    print(f"Ready in {cache_dir()}")
