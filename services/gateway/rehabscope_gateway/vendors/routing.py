"""Our scoring service and the vendors' as one. A model is called at whichever offers it."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from rehabscope.findings import choose_models
from rehabscope.motion import Kinematics, Visit
from rehabscope.relevance import failure
from rehabscope.services import Scoring
from rehabscope.v1 import Catalogue, Finding, ModelInfo, Set
from rehabscope_gateway.settings import Settings
from rehabscope_gateway.vendors import discovery
from rehabscope_gateway.vendors.vendor import Vendor

_log = logging.getLogger(__name__)
_REFRESH_S = 3.0
_AT_ONCE = 64


class Routing:
    def __init__(self, own: Scoring, settings: Settings) -> None:
        self._own, self._timeout_s, self._listed = own, settings.vendor_timeout_s, discovery.listed(settings.vendors)
        self._allowed, self._stopping = settings.vendor_models.replace(",", " ").split(), threading.Event()
        selector = settings.vendor_selector
        self._discover: discovery.Discover = (
            discovery.in_cluster(settings.vendor_namespace, selector) if selector else dict
        )
        self._found: dict[str, str] = {}
        self.vendors: dict[str, Vendor] = {}  # replaced whole, never changed
        if self._listed or selector:
            self.refresh()
            threading.Thread(target=self._keep_fresh, daemon=True).start()

    def close(self) -> None:
        self._stopping.set()

    def refresh(self) -> None:
        """Apart from any call, so that a vendor which hangs delays nobody."""
        try:
            self._found = self._discover()
        except Exception as error:  # the client's errors share no base class
            _log.warning("The vendors could not be listed (%s %s)", type(error).__name__, getattr(error, "status", ""))
        vendors = {}
        for name, address in sorted((self._found | self._listed).items()):
            known = self.vendors.get(name)
            same = known if known and known.address == address else None
            vendors[name] = same or Vendor(name, address, self._allowed, self._timeout_s)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(Vendor.refresh, vendors.values()))
        self.vendors = vendors

    def describe(self) -> Catalogue:
        return self._merged()[0]

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        return self._own.recognise(kinematics)

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        if not self.vendors:
            return self._own.score(visit, models)
        catalogue, homes = self._merged()
        chosen: list[ModelInfo] = choose_models(catalogue.models, models)
        ours = [info.name for info in chosen if info.name not in homes]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            theirs = [
                pool.submit(copy_context().run, homes[info.name].score, visit, info, not models)
                for info in chosen
                if info.name in homes
            ]
            findings = self._own.score(visit, ours if models else []) if ours or not models else []
            findings += [finding for answer in theirs for finding in answer.result()]
        for vendor in () if models else self.vendors.values():  # one of its models may have been due
            if vendor.catalogue.broken_plugins and vendor.is_allowed:
                findings.append(failure("could not be loaded" if vendor.answers else "did not answer"))
                findings[-1].model = vendor.name
        return findings

    def _merged(self) -> tuple[Catalogue, dict[str, Vendor]]:
        """With the vendor of each model that is not ours. Of two with one name, ours is kept."""
        catalogue, homes = self._own.describe(), {}
        models, exercises = {info.name for info in catalogue.models}, {each.id for each in catalogue.exercises}
        for vendor in self.vendors.values():
            offered = vendor.catalogue
            for info in offered.models:
                if info.name in models:
                    cause = f"The model name {info.name!r} is taken by our own scoring service. Remove one of them."
                    catalogue.broken_plugins[vendor.name] = cause
                else:
                    catalogue.models.append(info)
                    homes[info.name] = vendor
            catalogue.exercises.extend(each for each in offered.exercises if each.id not in exercises)
            catalogue.broken_plugins.update(offered.broken_plugins)
        return catalogue, homes

    def _keep_fresh(self) -> None:
        while not self._stopping.wait(_REFRESH_S):
            try:
                self.refresh()
            except Exception as error:
                _log.warning("The vendors could not be refreshed (%s)", type(error).__name__)
