"""A sentence that repeats the last call with something changed, such as 那初中呢 or 改成80米."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from fishbone.agent.sentence.form import Form, words_of
from fishbone.agent.sentence.mentions import Data, Sentence
from fishbone.agent.sentence.questions import READERS, is_about_individuals
from fishbone.toolkit import FieldName, LayerName, Param, PathName, Statistics, Tool, Where

_AGAIN = re.compile(
    "[呢嘞咧捏那][?。]?$|再[来试]|再[做算跑查画]一[次遍]|重新?[做算来试画导出]|同样|照样|也(?:一样|这[样么]|来|照)|^不对|^太.了|^还有|^其中"
    "|^那么?(?!个|些)|^再?只[看算统]|^还是|^[换改]用"
)
_ALSO = re.compile("也[^,]{1,8}$")
_EVERYTHING = re.compile("所有|全部|总的|整个|全[区镇县市]")
THOSE = re.compile("[它他]们|[这那](?:些|几)|[其当]中|^都是|(?<![^把除掉下看这那])里[头面边]")
_OWN = ("output", "name", "title", "mode", "table", "report", "roads_output")  # never carried over, unless required
_OF_SOME_ROWS = (*READERS, "export", "export_boundary_txt", "boundary_points", "chart", "land_use_summary")
_RIVALS = ({"scale", "times"}, {"minutes", "distance"}, {"lon", "sheet", "layer"})  # a call takes one of each
_BY_ID = re.compile(r"(?i)\b(?:OBJECTID|FID) (?:IN|=) ")
_FIELD = r'\(?"?(@?[^\W\d]\w*)'


def is_marked(sentence: Sentence) -> bool:
    is_bare = any(one.kind == "value" and one.span == (0, len(sentence.text)) for one in sentence.mentions)
    return is_bare or bool(_AGAIN.search(sentence.plain) or _ALSO.search(sentence.plain))


def is_echo(sentence: Sentence, tool: Tool) -> bool:
    """河流也导一个 has no verb, or only one of the tool's own."""
    echo = re.fullmatch("[^,]+也(?:帮我|给我)?(.)\\1?(?:一?[个下份遍次]|了)?吧?", sentence.plain)
    return bool(
        echo
        and sentence.mentions
        and sentence.mentions[0].start < 2
        and echo[1] in "看查来弄做算搞要是" + "".join(words_of(tool))
    )


def is_apart(sentence: Sentence) -> bool:
    """Whether it says that it is another matter."""
    return sentence.plain.startswith("另外")


def earlier_args(tool: Tool, sentence: Sentence) -> Mapping[str, Any]:
    """The last call's, if it was to this tool. 再把它裁一下 goes on from that call's result, and does not repeat it."""
    name, args = sentence.last_tool, sentence.last_args
    return args if name == tool.name and not any(map(sentence.is_pronoun, sentence.mentions)) else {}


def about_inputs(tool: Tool, sentence: Sentence, earlier: Mapping[str, Any]) -> Sentence:
    """An omitted subject is then what the last call worked on."""
    given = [earlier.get(param.name) for param in tool.params[:1]]
    names = [name for value in given for name in (value if isinstance(value, list) else [value])]
    return replace(sentence, it=tuple(filter(None, (_data(sentence, name) for name in names))))


def carry_over(form: Form) -> None:
    """What the sentence does not change stays as it was."""
    first = _data(form.sentence, form.earlier.get(form.tool.params[0].name)) if form.tool.params else None
    is_same = not first or not form.subject or first.path == form.subject.path
    for param in form.tool.params:
        if (old := form.earlier.get(param.name)) is None:
            continue
        is_replaced = any(param.name in rivals and (rivals - {param.name}) & form.args.keys() for rivals in _RIVALS)
        if is_replaced or (param.name == "where" and form.args.get("mode") == "switch"):
            continue
        if isinstance(param.kind, Where):
            if _BY_ID.search(old) and (form.tool.effect == "delete" or not is_same or "where" in form.args):
                # Those numbers mean other rows in another layer, and in a shapefile that has lost some.
                form.lacks += ["where"] * ("where" not in form.args and form.tool.alters)
                form.doubts += re.findall("也[^,]*", form.text) if "where" in form.args else []
            elif where := _where(form, old) if is_same or _has_its_fields(form, old) else "":
                form.args["where"] = where
        elif isinstance(param.kind, LayerName | PathName):
            data = _data(form.sentence, old)
            if (
                param.name not in form.args
                and data
                and data not in form.layers.values()
                and (form.layers or form.param("sheet"))
            ):
                form.args[param.name], form.layers[param.name] = old, data
        elif param.name == "title" and is_same and not form.sentence.mentions:  # the same picture once more
            form.args.setdefault("title", old)
        elif param.name not in _OWN and (is_same or _suits(form, param, old, first)):
            form.args.setdefault(param.name, old)
    if "breaks" in form.earlier and form.args.get("classes") != form.earlier.get("classes"):
        form.args.pop("breaks", None)


def revises(form: Form, args: Mapping[str, Any]) -> bool:
    """A filter does not count, since a bare value fits too many tools."""
    changed = {name for name, value in args.items() if value != form.earlier.get(name)} - {"output", "where"}
    formats = {PurePosixPath(str(one.get("output", ""))).suffix for one in (args, form.earlier)}
    changed |= {"output"} if len(formats - {""}) > 1 and not form.free("file") else set()
    is_question = form.tool.name not in READERS and not form.param("unit") and re.search("多[少大长]|几", form.text)
    return bool(form.earlier and changed and not is_question) and not changed & form.layers.keys() & form.earlier.keys()


def changes_nothing(form: Form, args: Mapping[str, Any]) -> bool:
    """It has not been understood, if the call comes out as the last one did, and nobody asked for that."""
    keys = (args.keys() | form.earlier.keys()) - {"output"}
    is_same = all(args.get(key) == form.earlier.get(key) for key in keys)
    tells_more = form.tool.name in ("summarize", "field_statistics", "raster_statistics", "describe")
    is_unwanted = form.says("[换改]|不对|太.了") or not (
        tells_more or form.tool.effect == "map" or form.says("再|重|还剩")
    )
    return is_same and args.get("output") in (None, form.earlier.get("output")) and bool(is_unwanted)


def carry_rows(form: Form) -> None:
    """After 宽度大于30的路有几条, 都是哪几条 and 把它们导出来 mean those rows, though the tool is another."""
    name, args = form.sentence.last_tool, form.sentence.last_args
    layer = _data(form.sentence, args.get("layer"))
    if name == "summarize_within" and not form.sentence.mentions:  # its result lists the regions alone
        form.doubts += re.findall("[名清]单|列[出一下]|哪[些几]|叫[啥什]", form.text)
    if form.earlier or name not in _OF_SOME_ROWS or not layer or layer not in form.layers.values():
        return
    if is_apart(form.sentence) and not THOSE.search(form.text):
        return
    said = [one for one in form.sentence.mentions if one.data == layer or one.places_in(layer)]
    is_written = form.param("expression") and not form.tests  # in 把它的权属改为集体 the value picks no rows
    said = [one for one in said if not (is_written and (one.kind == "value" or form.text[one.start] == "它"))]
    if form.tool.effect in ("create", "map") or form.tool.name in READERS:  # 它 and 那个区 are the rows just found
        said = [one for one in said if not (one.is_loose and re.search("它|[这那][个块条所]", form.text[: one.end]))]
    is_new = any(one.kind != "field" and not one.is_a_limit for one in said) or _is_widened(form, args.get("where", ""))
    if is_new and not THOSE.search(form.text):
        return
    if "rows" in args and "sort" not in form.args:
        args = {key: value for key, value in args.items() if key != "limit"} | {"where": args["rows"]}
    if not said and not is_written:
        for key in ("by", "statistics", "unit", "sort"):
            if key in args and form.param(key) and form.param("by" if key != "sort" else "fields"):
                form.args.setdefault(key, args[key])
    if "limit" in args and not form.param("limit"):
        form.doubts.append(f"前{args['limit']}个")
    if "by" in args and (form.tool.name == "export" or ("sort" in form.args and not said and not form.param("by"))):
        form.doubts.append("汇总表")  # the table is meant, and not the layer that it was made from
    if "where" not in args:
        return
    if layer is form.subject and form.param("where"):
        new = form.args.get("where")
        form.args["where"] = f"({args['where']}) AND ({new})" if new else args["where"]
    else:
        form.filters.setdefault(layer.name, args["where"])
        form.filtering.setdefault(layer.name, []).append(args["where"])
        form.doubts.append(args["where"])


def last_comparison(earlier: Mapping[str, Any]) -> tuple[str, str] | None:
    """The field and the operator that a bare number takes up."""
    found = re.findall(rf'{_FIELD}"? *([<>]=?) *-?\d', str(earlier.get("where") or ""))
    return found[0] if len(found) == 1 else None


def _data(sentence: Sentence, name: object) -> Data | None:
    """What a name of the last call meant, though that call may have written a namesake."""
    output = sentence.last_args.get("output")
    namesakes = [data for data in sentence.workspace if data.title == name and data.geometry and data.path != output]
    named = [data for data in sentence.workspace if name in (data.name, data.path)]
    return next(iter(named or namesakes * (len(namesakes) == 1)), None)


def _suits(form: Form, param: Param, value: object, before: Data | None) -> bool:
    """Whether an argument still makes sense for another layer."""
    layer = form.subject
    if not layer or not before or param.name == "expression":
        return False
    if param.name in ("unit", "measure"):
        return layer.shape == before.shape
    if isinstance(param.kind, FieldName | Statistics) or param.name == "sort":
        names = [re.split("[: ]", str(one))[0] for one in (value if isinstance(value, list) else [value])]
        return getattr(param.kind, "may_be_new", False) or all(
            layer.column(name) or name == "count" or (name[:1] == "@" and layer.shape == before.shape) for name in names
        )
    return True


def _has_its_fields(form: Form, where: str) -> bool:
    """2018年呢 asks the same of another layer, if that can be asked the same."""
    tested = re.findall(rf'{_FIELD}"? *(?:[<>=]|(?i:in|like|between|is)\b)', re.sub("'[^']*'", "''", where))
    return bool(tested) and all(form.subject and (name[0] == "@" or form.subject.column(name)) for name in tested)


def _is_widened(form: Form, where: str) -> bool:
    """After 耕地有多少亩, 按地类统计 is about every class."""
    groups = form.args.get("by") or [form.args.get("field")] * (form.tool.name == "unique_values")
    return bool(_EVERYTHING.search(form.text)) or any(f"{field} =" in where for field in groups)


def _where(form: Form, old: str) -> str:
    """A new test takes the place of the old one on its field, and the old ones on other fields stay."""
    new = form.args.get("where", "")
    if not new:
        return "" if _is_widened(form, old) else old
    if re.search("(?i) or |between", f"{old} {new}"):
        return f"({old}) AND ({new})" if form.says("其中") else new
    olds, news = (re.split("(?i) and ", where) for where in (old, new))
    fields = {match[1] for test in news if (match := re.match(_FIELD, test))}
    kept = [test for test in olds if (match := re.match(_FIELD, test)) and match[1] not in fields]
    return " AND ".join([*kept, new]) if len(kept) < len(olds) or not is_about_individuals(form) else new
