"""Which clauses of a task ask for calls of their own."""

import re
from pathlib import PurePosixPath

from fishbone.agent.planning.trial import CERTAIN, MOST_ORDERS, Trial, lost
from fishbone.agent.sentence import Draft, Mention, draft
from fishbone.agent.sentence.questions import READERS
from fishbone.agent.sentence.splitting import Clause, orders
from fishbone.toolkit import Tool
from fishbone.tools.catalogue import TOOLS

_SURE, _LIKELY = 0.6, 0.3  # the chance of a clause's likeliest tool
_ASKED_ABOUT = ("spatial_join", "select_by_location", "intersect", "near", "summarize_within")
_MEASURING = ("reclassify", "calculate_geometry", "land_use_summary")  # their own reports give the sizes
_MENDING = ("fix_dat", "repair_geometry")
_WHERE = re.compile("都?是?在哪[儿里]?[?？。]?")  # of what the clause before asks about


def by_verb(trial: Trial, text: str) -> list[str]:
    """河流缓冲100米，跟地块相交 is two tasks, and 河流缓冲100米，存成shp is one."""
    clauses = [one for one in orders(text) if not _WHERE.fullmatch(text[one.start : one.end])]
    if not 1 < len(clauses) <= MOST_ORDERS:
        return [text]
    likeliest = [(clause, *_likeliest(trial, text, clause)) for clause in clauses]
    is_plain = trial.is_whole(text) and trial.likeliest(text)[1] >= _SURE
    least = _SURE if is_plain and not any(one.is_announced for one in clauses) else _LIKELY
    asked = [(clause, tool) for clause, tool, chance in likeliest if chance >= (least if clause.has_verb else CERTAIN)]
    parts, start, first = [], 0, 0
    for place, (clause, _) in enumerate(asked[1:], 1):
        end = asked[place + 1][0].joint if place + 1 < len(asked) else len(text)
        if _writes_another_field(trial, text[start : clause.joint], text[clause.start : end]) or not (
            _is_bound(*asked[place - 1 : place + 1])
            or _is_one_call(trial, text, (start, end), asked[first : place + 1])
        ):
            parts.append(text[start : clause.joint])
            start, first = clause.start, place
    return [*parts, text[start:]]


def _likeliest(trial: Trial, text: str, clause: Clause) -> tuple[Tool, float]:
    tool, chance = trial.likeliest(text[clause.start : clause.end])
    return (TOOLS["export"], 1) if clause.only_saves and chance < CERTAIN else (tool, chance)


def _is_one_call(trial: Trial, text: str, span: tuple[int, int], asked: list[tuple[Clause, Tool]]) -> bool:
    start, end = span
    if not (found := trial.suggest(text[start:end])):
        return False
    (tool, whole), last, wanted = found[0], asked[-1][0], {own for _, own in asked}
    if last.only_saves and tool is not asked[-1][1] and "output" in whole.args and not lost(whole):
        return True
    are_looks = len(wanted) > 1 and all(own.effect == "map" for own in wanted)  # a colour fits several of those
    if _only_adds(trial, text[last.start : end], asked, tool, whole):
        return True
    is_doubtful = lost(whole) or tool not in wanted or are_looks
    if is_doubtful and trial.is_whole(text[start : last.joint]) and not trial.lost_by(text[last.start : end]):
        return False
    for clause, own in asked:
        words = text[clause.start : clause.end]
        if own.name in READERS and clause is last and any(one.name in lost(whole) for one in _layers(trial, words)):
            return False
        if own is tool and clause is last and _differs(trial, tool, words, whole):
            return False
        if own is tool or (own.name in READERS and tool.name in READERS + _ASKED_ABOUT):
            continue
        if last.is_announced or not _can_stand_in(tool, own) or any(word in words for word in lost(whole)):
            return False
        without = draft(tool, trial.read(text[start : clause.start] + text[clause.end : end]))
        if _settings(without) == _settings(whole):
            return False  # the call takes nothing from this clause, but at most the layer
    return True


def _only_adds(trial: Trial, words: str, asked: list[tuple[Clause, Tool]], tool: Tool, whole: Draft) -> bool:
    """A clause that names no data, and gives one more setting or asks the question to its end: 红色系, 各多少亩."""
    (_, first), (clause, own) = asked[0], asked[-1]
    if first is tool and tool.name in _MENDING and re.fullmatch("[^,，]{0,4}[修理]..?[。吧]?", words):
        return True  # what is wrong with the data, and then 修一下
    if tool.name == "set_unique_value_renderer" and whole.is_whole and own.name.endswith("renderer"):
        return not _layers(trial, words)  # a second call would replace the colours of the first
    if clause.is_announced or any(
        one.data or one.kind == "value" or (one.places and one.name[0] != "@") for one in trial.read(words).mentions
    ):
        return False
    gives_sizes = tool.name == "summarize_within" or (first is tool and tool.name in _MEASURING)
    is_question = own.name in (*READERS, "raster_statistics") and gives_sizes
    is_look = first is tool and all(one.name.startswith("set_") for one in (own, tool)) and not clause.has_verb
    is_repeat = first is own is tool and tool.effect in ("read", "create")
    return is_repeat or (whole.is_whole and (is_question or is_look))


def _differs(trial: Trial, tool: Tool, words: str, whole: Draft) -> bool:
    """Whether the clause alone would write another field than the whole does."""
    field = draft(tool, trial.read(f"{whole.args.get('layer', '')}{words}")).args.get("field")
    return tool.name == "calculate_geometry" and "字段" in words and field != whole.args.get("field")


def _writes_another_field(trial: Trial, before: str, words: str) -> bool:
    """翠湖小区人口改为420，户数改为158 is two edits of the same rows, if the first leaves them as they were picked."""
    field = next(iter(trial.read(words).mentions), None)
    if (
        not field
        or field.kind != "field"
        or field.start
        or not re.fullmatch("也?[改设][成为]?[^,，的]+", words[field.end :])
    ):
        return False
    return any(
        tool.name == "calculate_field" and one.is_whole and one.args["field"] not in f"{field.name} {one.args['where']}"
        for tool, one in trial.suggest(before)[:1]
        if "where" in one.args
    )


def _layers(trial: Trial, text: str) -> list[Mention]:
    return [one for one in trial.read(text).mentions if one.kind == "layer"]


def _is_bound(first: tuple[Clause, Tool], second: tuple[Clause, Tool]) -> bool:
    """With no 然后 between them, what follows a change may be its condition. Nor is a question's tail a change."""
    picks_rows = first[1].effect == "delete" or first[1].name in ("calculate_field", "undo")
    is_afterthought = first[1].name in READERS and second[1].alters
    return not second[0].is_announced and (picks_rows or is_afterthought or second[1].name == "undo")


def _can_stand_in(tool: Tool, own: Tool) -> bool:
    """An export takes the rows and fields that another tool's words name, and does nothing with them."""
    if own.name.startswith("create_"):
        return tool.effect != "create"
    if own.name == "table_to_points" or (own.name == "set_labels" and tool.name.endswith("renderer")):
        return False
    return tool.name != "export" or own.effect not in ("edit", "create")


def _settings(one: Draft) -> dict[str, object]:
    """The arguments, but for the input and for a name that is made up from it."""
    given = {name: value for name, value in one.args.items() if name not in ("layer", "raster", "path")}
    return given | {"output": PurePosixPath(given["output"]).suffix or True} if "output" in given else given
