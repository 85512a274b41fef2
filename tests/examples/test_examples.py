"""Every tool's example runs on the demo town.

An example that needs more is prepared by the function of the tool's name, in the file of its family's name here.
It is given the session, the folder, and pytest's `request` for reaching fixtures.
"""

import importlib.util
import shutil

import pytest

from fishbone import demo
from fishbone.tools.catalogue import TOOLS
from tests.support import done, files


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return demo.ensure(tmp_path_factory.mktemp("town")).parent


def preparation(tool):
    family = f"tests.examples.{tool.body.__module__.rpartition('.')[2]}"
    return importlib.util.find_spec(family) and getattr(importlib.import_module(family), tool.name, None)


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_the_example_runs_and_can_be_undone(session, tmp_path, town, request, tool):
    shutil.copytree(town, tmp_path, dirs_exist_ok=True)
    if prepare := preparation(tool):
        prepare(session, tmp_path, request)
    before = files(tmp_path)
    result = done(session, tool.name, **tool.example[1])
    if result.step and tool.name != "undo":
        assert files(tmp_path) != before
        done(session, "undo")
    assert files(tmp_path) == (files(town) if tool.name == "undo" else before)
