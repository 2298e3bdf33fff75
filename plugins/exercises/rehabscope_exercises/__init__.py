"""The built-in exercises. They are data, in catalogue.toml."""

import tomllib
from importlib.resources import files

from rehabscope.plugin import hookimpl
from rehabscope.v1 import Exercise


@hookimpl
def rehabscope_exercises() -> list[Exercise]:
    catalogue = tomllib.loads(files(__name__).joinpath("catalogue.toml").read_text(encoding="utf-8"))
    return [Exercise(id=name, **catalogue["defaults"] | fields) for name, fields in catalogue["exercises"].items()]
