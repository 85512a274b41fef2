import shlex

import pytest

from fishbone.cli.arguments import parse
from fishbone.cli.terminal import example_command
from fishbone.tools.catalogue import TOOLS
from scripts import tool_reference


def test_the_reference_is_up_to_date():
    is_current = tool_reference.PAGE.read_text(encoding="utf-8") == tool_reference.current()
    assert is_current, "docs/tools.md is stale: run `python -m scripts.tool_reference`"


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_the_printed_command_means_the_example(tool):
    options = parse(shlex.split(example_command(tool))[1:])
    assert tool.parse(options.given | {"args": options.args}) == tool.parse(tool.example[1])
