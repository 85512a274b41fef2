"""A tool's arguments, as far as a sentence gives them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fishbone.agent.sentence import (
    amounts,
    choices,
    colors,
    follow_ups,
    formulas,
    new_fields,
    outputs,
    targets,
    texts,
    titles,
)
from fishbone.agent.sentence.candidates import accepts
from fishbone.agent.sentence.conditions import fill_conditions
from fishbone.agent.sentence.fields import fill_fields
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.geodesy import fill_geodesy, fill_system_of_a_layer
from fishbone.agent.sentence.leftovers import strange, unused
from fishbone.agent.sentence.mentions import AREA, LENGTH, Sentence
from fishbone.agent.sentence.new_names import FORMATS
from fishbone.agent.sentence.questions import READERS
from fishbone.agent.sentence.raster_formulas import fill_raster_expression
from fishbone.agent.sentence.roles import fill_layers
from fishbone.agent.sentence.toolbox import fill_toolbox_call
from fishbone.errors import FishBoneError, collect_warnings
from fishbone.toolkit import FieldName, LayerName, Param, PathName, Tool
from fishbone.tools.catalogue import TOOLS


@dataclass
class Draft:
    args: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # parameters that need a value and have none
    unused: list[str] = field(default_factory=list)  # words of the sentence that no argument took
    options: dict[str, list[str]] = field(default_factory=dict)  # the real names that a parameter could take
    filters: dict[str, str] = field(default_factory=dict)  # by layer, conditions that the tool has no parameter for
    strange: list[str] = field(default_factory=list)  # the unused words that look like names, and name nothing here
    filtering: dict[str, list[str]] = field(default_factory=dict)  # by layer, the words of its filter
    opposite: str = ""  # the unused word that asks for the rows which fail the call's spatial test
    is_revision: bool = False  # the last call again, on the same data, with another setting
    question: str = ""  # what must be asked before the call may run, whatever its arguments

    @property
    def is_whole(self) -> bool:
        """Whether it lacks nothing, and has a place for every word."""
        return not self.missing and not self.unused and not self.question

    @property
    def filter_words(self) -> list[str]:
        return [word for words in self.filtering.values() for word in words]


def draft(tool: Tool, sentence: Sentence) -> Draft:
    form = _filled(tool, sentence, {})
    if (earlier := follow_ups.earlier_args(tool, sentence)) and _is_elliptical(form, earlier):
        form = _filled(tool, follow_ups.about_inputs(tool, sentence, earlier), earlier)
    left = unused(form)
    if form.param("tool") and form.param("layers"):
        left = _fill_batch(form, left)
    args = {}
    for param in tool.params:
        if form.args.get(param.name) not in (None, ""):
            if _is_valid(param, form.args[param.name]):
                args[param.name] = form.args[param.name]
            else:
                left.append(str(form.args[param.name]))
    if earlier and follow_ups.changes_nothing(form, args):
        left.append(sentence.text)
    missing = [param.name for param in tool.params if param.name not in args and _is_needed(form, param, left)]
    options = {param.name: names for param in tool.params if (names := _options(form, param))}
    absent = [word for word in strange(form) if word in left]
    is_revision = follow_ups.revises(form, args)
    question = targets.question(form)
    return Draft(
        args, missing, left, options, form.filters, absent, form.filtering, form.opposite, is_revision, question
    )


def _is_elliptical(form: Form, earlier: Mapping[str, Any]) -> bool:
    """Whether the sentence says that it repeats the last call, or cannot stand alone."""
    sentence = form.sentence
    if follow_ups.is_marked(sentence):
        return True
    if follow_ups.is_apart(sentence) or any(one.kind in ("layer", "unknown", "file") for one in sentence.mentions):
        return False
    if (form.tool.effect == "edit" or form.tool.name in READERS) and "where" in earlier.keys() - form.args.keys():
        return True  # 类型改成高中 is still about that row, and not about all
    alone = _filled(form.tool, replace(sentence, it=()), {})
    return any(param.required and param.name not in alone.args for param in form.tool.params) or not form.layers


def _filled(tool: Tool, sentence: Sentence, earlier: Mapping[str, Any]) -> Form:
    """The order matters: the surest readings spend their words first."""
    form = Form(tool, sentence, earlier)
    fill_toolbox_call(form)
    new_fields.fill_new_fields(form)
    titles.fill_names(form)
    outputs.fill_places(form)
    output = outputs.reserve_output(form)
    texts.fill_texts(form)
    fill_system_of_a_layer(form)
    fill_layers(form)
    fill_geodesy(form)
    formulas.fill_expression(form)
    fill_raster_expression(form)
    colors.fill_colors(form)
    fill_conditions(form)
    choices.fill_choices(form)
    new_fields.fill_written_field(form)
    fill_fields(form)
    amounts.fill_amounts(form)
    choices.fill_flags(form)
    choices.fill_opposite(form)
    texts.fill_queries(form)
    follow_ups.carry_over(form)
    follow_ups.carry_rows(form)
    outputs.fill_output(form, *output)
    return form


def _fill_batch(form: Form, left: list[str]) -> list[str]:
    """The tool to repeat is drafted as if the sentence named only the first layer. Gives what stays unused."""
    said = [
        (len(word) + (word == tool.title), tool)
        for tool in TOOLS.values()
        if tool is not form.tool and any(param.name in ("layer", "raster") for param in tool.params[:1])
        for word in (tool.title, *tool.keywords)
        if word in form.shape
    ]
    said += [(1, TOOLS["project"])] * bool(form.says(r"转.{0,2}(?:\d{4}|wgs|cgcs|经纬)"))
    if not said or "layers" not in form.args:
        return left
    others = form.args["layers"][1:]
    sentence = replace(
        form.sentence,
        mentions=tuple(
            replace(one, kind="number", number=1, data=None, is_loose=True)
            if one.name in others or (one.is_loose and one.number == len(others) + 1)
            else one
            for one in form.sentence.mentions
        ),
    )
    drafts = [(length, tool, draft(tool, sentence)) for length, tool in said]
    _, tool, inner = max(drafts, key=lambda one: (-len(one[2].unused), one[0]))
    form.args["tool"] = tool.name
    args = {name: value for name, value in inner.args.items() if name not in (tool.params[0].name, "output")}
    said_formats = [f".{name}" for name, words in FORMATS.items() if tool.name == "export" and form.first(words)]
    if extension := re.search(r"\.(?!gdb)\w+$", inner.args.get("output") or "".join(said_formats[:1])):
        form.args["output"] = f"{form.args.get('output', tool.title).rstrip('/')}/{{name}}{extension[0]}"
    form.args |= {"args": args} if args else {}
    form.lacks += ["args"] * bool({*inner.missing} - {tool.params[0].name, "output"})
    return [word for word in inner.unused if word not in form.args["layers"]]


def _is_valid(param: Param, value: object) -> bool:
    try:
        with collect_warnings():
            param.kind.parse(value)
    except FishBoneError:
        return False
    return True


def _is_needed(form: Form, param: Param, left: list[str]) -> bool:
    if param.name == "where" and form.tool.effect == "delete":  # with no condition, every row would go
        return bool(left) or not (form.first("全部|所有|清空|选中|选的|选出") or (form.subject and form.subject.state))
    if param.name == "where" and form.tool.name == "select_by_attribute":
        return not form.first("全|所有|都") and "mode" not in form.args
    if param.name == "field" and form.tool.name == "set_graduated_colors":
        return bool(left) or form.args.keys() <= {"layer"}
    if param.name == "field" and form.tool.name == "set_unique_value_renderer":
        return True
    if param.name == "color" and form.tool.name == "set_simple_renderer":
        return form.args.keys() <= {"layer"} and not form.lacks
    if param.name == "total":
        return "control" not in form.args and "control_field" not in form.args
    return param.required or param.name in form.lacks


def _options(form: Form, param: Param) -> list[str]:
    kind = param.kind
    if isinstance(kind, LayerName | PathName):
        named = [one.data for one in form.sentence.mentions if one.data]
        fitting = [data for data in (*named, *form.sentence.it, *form.sentence.workspace) if accepts(param, data)]
        return list(dict.fromkeys(data.name for data in fitting))
    layer = form.layers.get(kind.of) if isinstance(kind, FieldName) else None
    if layer is None:
        return []
    measures = {"polygon": [AREA, LENGTH], "line": [LENGTH]}.get(layer.shape, []) if AREA in kind.hint else []
    return [column.name for column in layer.columns if column.is_own] + measures
