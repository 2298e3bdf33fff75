"""What a model's folder holds outside its graphs, as JSON."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rehabscope.errors import UnreadableInput

DAMAGED = "The model's {} is missing or damaged. Give a folder that `rehabscope train` wrote."
_FITTED = "fitted.json"


def write_fitted(folder: Path, fitted: Mapping[str, Any]) -> None:
    """Store what was fitted outside the graph, such as scalers."""
    (folder / _FITTED).write_text(json.dumps(fitted, allow_nan=False) + "\n", encoding="utf-8")


def read_fitted(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _FITTED).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise UnreadableInput(DAMAGED.format(_FITTED)) from error
