"""Simulated patients, for testing code against motion whose answer is known. See docs/simulator.md."""

from rehabscope.motion import SIMULATED_TAG
from rehabscope.testkit.body import Motion
from rehabscope.testkit.camera import Camera
from rehabscope.testkit.examination import MOVEMENTS, Fault, examine
from rehabscope.testkit.figure import OUTFITS, Outfit
from rehabscope.testkit.script import EXERCISES, Impairment, simulate
from rehabscope.testkit.video import film
from rehabscope.testkit.weakening import weakened

__all__ = [
    "EXERCISES",
    "MOVEMENTS",
    "OUTFITS",
    "SIMULATED_TAG",
    "Camera",
    "Fault",
    "Impairment",
    "Motion",
    "Outfit",
    "examine",
    "film",
    "simulate",
    "weakened",
]
