"""Models that say which joints move abnormally."""

from rehabscope.plugin import Model, hookimpl
from rehabscope_anomaly.sides.model import SideComparison


@hookimpl
def rehabscope_models() -> list[Model]:
    return [SideComparison()]
