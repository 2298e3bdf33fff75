import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from rehabscope.plugin import Plugins
from rehabscope_lab.recipe import find_recipe


@pytest.fixture(scope="session")
def tiny_plugin():
    spec = spec_from_file_location("tiny_plugin", Path(__file__).with_name("tiny_plugin.py"))
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def tiny(tiny_plugin):
    """Makes a recipe of the tiny plugin, and forgets its earlier fits."""
    tiny_plugin.FITS.clear()
    plugins = Plugins()
    plugins.register("tiny", tiny_plugin)
    return lambda *settings: find_recipe(plugins, "tiny", settings, "cpu")
