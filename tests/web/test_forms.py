import pytest

from fishbone.errors import FishBoneError
from fishbone.tools.catalogue import TOOLS
from fishbone.web.loading import import_gradio
from fishbone.web.reading import Snapshot


@pytest.fixture(scope="module")
def forms():
    import_gradio()
    from fishbone.web import forms

    return forms


def untouched(forms, tool):
    return {param.name: forms.widget_for(tool, param, Snapshot()).value for param in tool.params}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_a_form_filled_with_the_tools_example_means_that_example(forms, tool):
    _, example = tool.example
    given = tool.parse(forms.arguments(tool, untouched(forms, tool) | example))
    defaults = tool.parse({param.name: param.default for param in tool.params} | example)
    assert defaults | given == defaults
    assert given.keys() >= {name for name, value in example.items() if value != tool.param(name).default}


def test_what_is_missing_is_named_by_its_label(forms):
    tool = TOOLS["buffer"]
    with pytest.raises(FishBoneError, match="请先填写「输入图层」「距离」"):
        forms.arguments(tool, untouched(forms, tool))
