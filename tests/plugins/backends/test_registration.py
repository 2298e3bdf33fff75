import subprocess
import sys

import pytest

from rehabscope.errors import NotSetUp
from rehabscope.joints import LIMBS, VOCABULARY
from rehabscope.plugin import Plugins


@pytest.mark.parametrize("name", ["mediapipe", "openpifpaf"])
def test_an_unprepared_back_end_is_listed_and_names_the_command(blank_settings, name):
    backend = next(found for _, found in Plugins.installed().offers("rehabscope_pose_backends") if found.name == name)
    assert set(LIMBS) < set(backend.joints) < VOCABULARY
    with pytest.raises(NotSetUp, match=f"`rehabscope prepare --backend {name}`"):
        next(backend.estimate([]))


def test_loading_the_plugin_imports_nothing_beyond_the_sdk():
    source = """
import sys, rehabscope.plugin
before = set(sys.modules)
import rehabscope_backends
print(*set(sys.modules) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", source], text=True).split() == ["rehabscope_backends"]
