"""Tasks of several calls: a tool with no filter needs its rows picked first, and a question needs an answer after."""

import re
from dataclasses import replace

from fishbone.agent import choosing
from fishbone.agent.guided import answers
from fishbone.agent.guided.briefing import Option
from fishbone.agent.ledger import Entry
from fishbone.agent.sentence import Draft, Mention, Sentence, draft
from fishbone.agent.sentence.columns import name_field
from fishbone.agent.sentence.mentions import Data
from fishbone.agent.sentence.numbers import AREA_UNITS, COUNTERS
from fishbone.agent.sentence.questions import HOW_MANY
from fishbone.data.filegdb import clean_name
from fishbone.toolkit import LayerName, Tool
from fishbone.tools.catalogue import TOOLS

_ASKS_FOR_ROWS = re.compile("哪[些几个所条块家]|列出|列一?下|名单|叫(?:什么|啥)|谁|有些?(?:什么|啥)")
_ASKS_HOW_MUCH = re.compile("多少(?![个所条块家处宗])|多[大长]|总[面长和人]|合计|平均|加(?:起来|一下)|(?<!个)总数")
_SELECTIONS = ("select_by_location", "select_by_attribute")
_ZOOMS = ("zoom_to_layer", "zoom_to_selected")
_EACH = "[每各]"
_UNMATCHED = "Join_Count = 0"


def picking(tool: Tool, drafted: Draft, sentence: Sentence) -> list[Option]:
    """Calls that single out the rows which the sentence does, where `tool` would take whole layers."""
    if (
        drafted.missing
        or any(word.startswith("删") for word in drafted.unused)
        or not (tool.effect == "create" or tool.name in _SELECTIONS + _ZOOMS)
    ):
        return []
    return [
        (TOOLS["select_by_attribute"], Draft({"layer": layer, "where": where}))
        if tool.name in _ZOOMS
        else (TOOLS["export"], Draft({"layer": layer, "output": _free_name(layer, "筛选", sentence), "where": where}))
        for layer, where in drafted.filters.items()
    ]


def without_denial(drafted: Draft) -> Draft:
    """`following` turns a spatial test round, so the model need not."""
    return replace(drafted, unused=[word for word in drafted.unused if word != drafted.opposite])


def fed(tool: Tool, drafted: Draft, picked: Entry) -> Option:
    """The call with the picked rows in place of their layer, which is then no longer on offer."""
    old, new = picked.call.args.get("layer"), picked.subjects()[0]
    tool = TOOLS["zoom_to_selected"] if tool.name in _ZOOMS else tool
    args, options = dict(drafted.args), dict(drafted.options)
    for param in tool.params:
        given = args.get(param.name)
        names = given if isinstance(given, list) else [given]
        if isinstance(param.kind, LayerName) and old in names:
            options[param.name] = [new if name == old else str(name) for name in names]
            args[param.name] = options[param.name] if isinstance(given, list) else new
    unused = [word for word in drafted.unused if word not in drafted.filtering.get(str(old), ())]
    return tool, replace(drafted, args=args, unused=unused, options=options)


def following(last: Entry, drafted: Draft, sentence: Sentence, now: Sentence) -> Option | None:
    """A call that completes `last`, or answers the question from what it made. `now` is read after that call."""
    text, result = sentence.text, last.result
    for one in sentence.mentions:  # 高于平均值 asks for no mean
        text = text.replace(one.name, "□" * len(one.name)) if one.is_looked_up else text
    is_selection = result["tool"] in _SELECTIONS
    if result["tool"] == "query_features":
        return _sizes(last, now)
    if (
        result["rows"]
        or result["tool"] == "shortest_path"
        or not (result["outputs"] or is_selection)
        or not last.subjects()
    ):
        return None
    made = last.subjects()[0]
    if (data := _data(now, made)) and data.shape == "raster":
        return None  # the call's own message has its figures
    asks_for_rows, asks_how_many = _ASKS_FOR_ROWS.search(text), re.search(HOW_MANY, text)
    if drafted.opposite and is_selection:
        return TOOLS["select_by_attribute"], Draft({"layer": made, "mode": "switch"})
    if drafted.opposite and not (asks_for_rows or asks_how_many or _ASKS_HOW_MUCH.search(text)):
        output = _free_name(made, "不符合", now)
        return TOOLS["export"], Draft({"layer": made, "output": output, "where": _UNMATCHED})
    if result["tool"] == "near":
        return _nearest(last, sentence, now)
    if _ASKS_HOW_MUCH.search(text):
        ranked = [tool for tool, _ in choosing.rank(sentence) if tool.name in ("summarize", "field_statistics")]
    elif drafted.opposite or asks_for_rows or (asks_how_many and re.search(_EACH, text)):
        ranked = [TOOLS["get_selected_features" if is_selection else "query_features"]]
    else:
        return None  # the call's own message has the count
    applied = "".join(drafted.filter_words)
    now = replace(
        now, mentions=tuple(one for one in now.mentions if text[one.start : one.end] not in applied or one.data)
    )
    about = _about(now, str(last.call.args.get("layer", made)))
    drafts = [(tool, draft(tool, about)) for tool in ranked]
    tool, reading = min(drafts, key=lambda option: (len(option[1].missing), len(option[1].unused)))
    args = {name: value for name, value in reading.args.items() if name != "output"} | {"layer": made}
    if drafted.opposite:
        args["where"] = f"({args['where']}) AND {_UNMATCHED}" if "where" in args else _UNMATCHED
    return tool, Draft(args, [name for name in reading.missing if name != "layer"])


def _sizes(last: Entry, now: Sentence) -> Option | None:
    """最大的一块耕地多少亩: a list of rows has no unit, and a summary no ranking."""
    rows, unit = now.last_args.get("rows"), re.search(f"(?:多少|几)({AREA_UNITS}|公里|千米)", now.plain)
    if not (rows and unit and (data := _data(now, last.subjects()[0]))):
        return None
    by = [rows.partition(" ")[0], *filter(None, [name_field(data)])]
    return TOOLS["summarize"], Draft({"layer": data.name, "unit": [unit[1]], "where": rows, "by": by})


def _nearest(last: Entry, sentence: Sentence, now: Sentence) -> Option | None:
    """哪所学校离河最近 is answered by the head of the table of distances."""
    made, extreme = last.subjects()[0], re.search("最([近远])(?!.*最[近远])", sentence.text)
    if not _ASKS_FOR_ROWS.search(sentence.text) and not answers.asks_which(sentence):
        return None
    if not (data := _data(now, made)):
        return None
    args: dict[str, object] = {"layer": made}
    if extreme and not re.search(f"{_EACH}[^,，]*$", sentence.text[: extreme.end()]) and "fields" not in last.call.args:
        args |= {"sort": ["NEAR_DIST:desc" if extreme[1] == "远" else "NEAR_DIST:asc"]}
        args |= {"limit": next((int(one.number) for one in sentence.mentions if one.unit in tuple(COUNTERS)), 1)}
        args |= {"fields": [name, "NEAR_DIST"]} if (name := name_field(data)) else {}
    return TOOLS["query_features"], Draft(args)


def _data(sentence: Sentence, layer: str) -> Data | None:
    return next((data for data in sentence.workspace if layer in (data.name, data.path)), None)


def _about(sentence: Sentence, layer: str) -> Sentence:
    """The sentence with the mentions of one layer alone. A number stays only where a field goes before it."""
    data = _data(sentence, layer)
    kept: list[Mention] = []
    text = sentence.text
    for one in sentence.mentions:
        is_compared = one.kind == "number" and kept and kept[-1].kind == "field" and one.start - kept[-1].end <= 5
        if (data and one.data == data) or one.places_in(data) or one.name.startswith("@") or is_compared:
            kept.append(one)
        elif one.kind == "number":  # or its unit would pass for that of the answer
            text = text[: one.start] + " " * (one.end - one.start) + text[one.end :]
    return replace(sentence, text=text, mentions=tuple(kept), it=(data,) if data else ())


def _free_name(layer: str, suffix: str, sentence: Sentence) -> str:
    stem = clean_name(f"{layer.rpartition('/')[2].partition('.')[0]}_{suffix}", "class")
    taken = {data.title for data in sentence.workspace}
    return next(
        name for number in range(1, len(taken) + 2) if (name := f"{stem}{number if number > 1 else ''}") not in taken
    )
