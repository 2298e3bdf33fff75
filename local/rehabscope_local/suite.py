"""Wires the services together. Each is imported and made when it is first needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rehabscope.assessor import Assessor, Input
from rehabscope.plugin import Plugins
from rehabscope.services import OnProgress, Scoring, Signal, ignore
from rehabscope.v1 import Assessment, AssessOptions, Catalogue

if TYPE_CHECKING:
    from rehabscope_gateway.pipeline import Keep
    from rehabscope_pose.service import PoseService


class Suite(Assessor):
    def __init__(self, device: str = "cpu", plugins: Plugins | None = None, keep: Keep | None = None) -> None:
        """`device` is "cpu" or "cuda". Without `plugins`, the installed ones are used."""
        self._device, self._given_plugins, self._keep = device, plugins, keep

    @cached_property
    def plugins(self) -> Plugins:
        return self._given_plugins or Plugins.installed()

    @cached_property
    def pose(self) -> PoseService:
        from rehabscope_pose.service import PoseService

        return PoseService(self.plugins, self._device)

    @cached_property
    def signal(self) -> Signal:
        from rehabscope_signal.service import SignalService

        return SignalService()

    @cached_property
    def scoring(self) -> Scoring:
        from rehabscope_scoring.service import ScoringService

        return ScoringService(self.plugins)

    def catalogue(self) -> Catalogue:
        return self.scoring.describe()

    def assess_visit(
        self, inputs: Sequence[Input], options: AssessOptions, out: Path | None, on_progress: OnProgress = ignore
    ) -> Assessment:
        from rehabscope_gateway.pipeline import Pipeline

        return Pipeline(self.pose, self.signal, self.scoring, self._keep).assess_visit(
            inputs, options, out, on_progress
        )
