"""The single calls that a batch stands for: which inputs, and where each result goes."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fishbone.data import patterns
from fishbone.data.changes import WriteLayer
from fishbone.data.items import CONTAINER_KINDS, LAYER_KINDS, Item
from fishbone.data.patterns import NAME, VALUE
from fishbone.errors import FishBoneError, collect_warnings, listing
from fishbone.toolkit import LayerName, Outcome, Output, Param, PathName, Tool
from fishbone.toolkit.many import Inputs, Outputs, Selection, extension_for
from fishbone.toolkit.names import Scope
from fishbone.toolkit.rasters import RasterName

MAX_ITEMS = 500


@dataclass(frozen=True)
class Plan:
    tool: Tool
    calls: dict[str, dict[str, Any]]  # each input's arguments
    skipped: list[str]  # found among the inputs, but named by an argument
    is_format_open: bool  # the results go into a folder, and nobody has said as what

    def refitted(self, args: dict[str, Any], outcome: Outcome) -> dict[str, Any] | None:
        """Other arguments, if the result has turned out to be no matter for a shapefile."""
        change = outcome.change
        if not (self.is_format_open and isinstance(change, WriteLayer) and change.target.item.format == "shp"):
            return None
        output = args["output"].removesuffix(".shp") + extension_for(change.features.geometry)
        return None if output == args["output"] else args | {"output": output}


def make(word: str, selection: Selection, args: dict[str, Any], output: str | None) -> Plan:
    """Refuses what would be wrong for every input."""
    from fishbone.tools import find_tool  # the catalogue is made of this module's importer, among others

    tool, scope = find_tool(word), selection.scope
    subject = _subject(tool)
    args = {tool.param(name).name: value for name, value in tool.given(args).items()}
    args |= {tool.param("output").name: output} if output else {}
    if subject.name in args and not subject.kind.many:
        raise FishBoneError("bad_argument", f"「{subject.kind.label}」由批量逐个填入。请从参数里去掉 {subject.name}。")
    parsed = {name: value for name, value in tool.parse({subject.name: "任一"} | args).items() if name in args}
    inputs, skipped = _inputs(selection, subject, _named_by(tool, parsed, scope))
    names = _names(inputs)
    pattern, is_format_open = _output_pattern(tool, parsed.get("output"), scope)
    calls = {}
    for (text, item), name, path in zip(inputs.items(), names, patterns.filled(pattern, NAME, names), strict=True):
        call = calls[text] = args | {subject.name: [text, *parsed.get(subject.name, [])] if subject.kind.many else text}
        if "output" in args or (pattern and item and name != item.name):
            call["output"] = path
        if "name" in args:
            call["name"] = parsed["name"].replace(NAME, item.name if item else name)
    return Plan(tool, calls, skipped, is_format_open)


def _subject(tool: Tool) -> Param:
    """The parameter that each input is given to."""
    first = next((param for param in tool.params if isinstance(param.kind, LayerName | PathName)), None)
    first = first or next((param for param in tool.params if param.name == "layer"), None)
    if first is None or isinstance(first.kind, Inputs):
        raise FishBoneError("bad_argument", f"「{tool.title}」不是对一个图层做的，不能批量执行。请直接使用它。")
    return first


def _named_by(tool: Tool, parsed: dict[str, Any], scope: Scope) -> set[str]:
    """The data that the other arguments name, such as the layer that cuts the rest."""
    refs = set()
    for param in tool.params:
        value = parsed.get(param.name)
        if isinstance(param.kind, LayerName | PathName) and value:
            kinds = LAYER_KINDS if isinstance(param.kind, LayerName) else ()
            with collect_warnings():  # each call gives them again
                refs |= {scope.find(text, kinds).ref for text in (value if param.kind.many else [value])}
    return refs


def _inputs(selection: Selection, subject: Param, used: set[str]) -> tuple[dict[str, Item | None], list[str]]:
    """What to pass for each input, with its item if it has one; and those that were passed over."""
    workspace, kinds = selection.scope.workspace, _kinds(subject)
    inputs: dict[str, Item | None] = {}
    seen, skipped = set(), []
    for text in selection.texts:
        if patterns.is_pattern(text):
            matches = patterns.matching(workspace, text)
            found = [one for item in matches for one in _held(selection, item, kinds, subject)]
        elif (item := _lookup(selection.scope, text)) and item.kind in CONTAINER_KINDS:
            found = patterns.held(workspace, item, kinds)
        else:  # as it was written, so that it means what it would in a single call
            if item is None or item.ref not in seen:
                inputs[text] = item
            seen.add(item.ref if item else text)
            continue
        if not found:
            raise FishBoneError(
                "not_found",
                f"「{text}」里没有能用作「{subject.kind.label}」的数据。请核对路径；子文件夹要写成 文件夹/**/*。",
            )
        skipped += [one.ref for one in found if one.ref in used]
        inputs |= {one.ref: one for one in found if one.ref not in used and one.ref not in seen}
        seen |= {one.ref for one in found}
    if not inputs:
        raise FishBoneError("not_found", f"除了用作参数的 {listing(skipped)}，没有别的图层。请核对路径。")
    if len(inputs) > MAX_ITEMS:
        raise FishBoneError("too_large", f"共有 {len(inputs)} 项，一批最多 {MAX_ITEMS} 项。请分几批执行。")
    return inputs, list(dict.fromkeys(skipped))


def _held(selection: Selection, item: Item, kinds: tuple[str, ...], subject: Param) -> list[Item]:
    """What a match stands for. A tool that works on files takes the match itself, whatever it is."""
    if type(subject.kind) is PathName:
        return [] if item.kind in ("folder", "domain") or item.internal else [item]
    if item.kind == "file" and item.format != "file" and "table" in kinds:  # a .txt or .json, asked for by pattern
        return [item]
    return patterns.held(selection.scope.workspace, item, kinds, is_named=item.kind == "zip")


def _kinds(subject: Param) -> tuple[str, ...]:
    if isinstance(subject.kind, RasterName):
        return ("raster",)
    if isinstance(subject.kind, LayerName):
        return ("feature_class",) if subject.kind.geometry else LAYER_KINDS
    return (*LAYER_KINDS, "raster")


def _lookup(scope: Scope, text: str) -> Item | None:
    with collect_warnings(), suppress(FishBoneError):  # its own call will say what is wrong
        return Scope(scope.workspace).find(text)
    return None


def _names(inputs: dict[str, Item | None]) -> list[str]:
    """What to call each in its output: its name, with what holds it where two have the same."""
    names = [item.name if item else text for text, item in inputs.items()]
    uses = Counter(map(str.casefold, names))
    holders = [
        item.ref.rpartition("/")[0].rpartition("/")[2].partition(".")[0] if item else "" for item in inputs.values()
    ]
    return [
        f"{holder}_{name}" if holder and uses[name.casefold()] > 1 else name
        for holder, name in zip(holders, names, strict=True)
    ]


def _output_pattern(tool: Tool, text: str | None, scope: Scope) -> tuple[str, bool]:
    """The outputs' path with `{name}` in it, and whether its format was chosen here."""
    kind = next((param.kind for param in tool.params if param.name == "output"), None)
    name = f"{NAME}_{kind.suffix}" if isinstance(kind, Output) and kind.suffix else NAME
    if text is None:
        return name if name != NAME else "", False  # needed only for inputs that share a name
    if not isinstance(kind, Output):  # a copy takes its source's name by itself
        text = text.replace("*", NAME).replace("\\", "/")
        return text if NAME in text or "." in text.rpartition("/")[2] else f"{text}/", False
    if isinstance(kind, Outputs):
        member, file = (NAME, NAME) if VALUE in text else (f"{VALUE}_{NAME}", f"{VALUE}/{NAME}")
    else:
        member, file = name, name
    pattern = patterns.with_slot(scope.workspace, text, NAME, member, file, ".shp" * (type(kind) in (Output, Outputs)))
    return pattern, not text.lower().endswith(".shp")
