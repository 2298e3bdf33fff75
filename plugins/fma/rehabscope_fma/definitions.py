"""The form, its movements and the thresholds. They are data, in the TOML files beside this one."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from rehabscope.v1 import Exercise, ScoredForm

STAND_INS = {
    "shoulder_flexion": ("13", "16"),
    "shoulder_abduction": ("15",),
    "forearm_rotation": ("14", "17"),
    "wrist_flexion": ("20", "22"),
    "hand_open_close": ("24", "25"),
}
"""Ordinary exercises that can show an item, and are scored when that is asked for."""


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def threshold(name: str) -> float:
    return float(_read("thresholds")[name]["value"])


def blank_form() -> ScoredForm:
    fields = dict(_read("form"))
    sections = fields.pop("sections").items()
    items = [ScoredForm.Item(**item, section=name, maximum=2) for name, own in sections for item in own]
    return ScoredForm(**fields, items=items)


def movements() -> list[Exercise]:
    listed = _read("movements")
    return [
        Exercise(id=name, **{key: value for key, value in (listed["defaults"] | fields).items() if key != "items"})
        for name, fields in listed["exercises"].items()
    ]


def items_by_exercise() -> dict[str, tuple[str, ...]]:
    return {name: tuple(fields["items"]) for name, fields in _read("movements")["exercises"].items()} | STAND_INS
