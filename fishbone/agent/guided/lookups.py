"""The reading calls that come before a task whose rows depend on other rows. They need no model."""

import re
from collections.abc import Generator
from typing import Any

from fishbone.agent.checklist import Task
from fishbone.agent.conversation import Call, Step
from fishbone.agent.planning.trial import lost
from fishbone.agent.sentence import Sentence, draft
from fishbone.agent.sentence.lookups import Ranking, Standard, ranking, shown_fields, standards
from fishbone.agent.sentence.mentions import Data, Place
from fishbone.agent.sentence.questions import READERS
from fishbone.agent.work import Work
from fishbone.result import Event
from fishbone.tools.catalogue import TOOLS

_SELECTING_ANEW = re.compile("^(?!.*(?:选中的|已选|其中)).*(?:选[中出择上]|高亮|定位|缩放)")


class _Unclear(Exception):
    """What was found does not settle the rows."""


def look_up(work: Work, task: Task) -> Generator[Event, None, bool]:
    """Whether the task can go on. Its words then stand for what was found."""
    sentence = work.read(task.text)
    try:
        for standard in list(standards(sentence)):
            tool, args = _call_for(standard)
            result = yield from _run(work, task, standard.layer, tool, args)
            work.looked_up[standard.words] = _value(standard, result)
        if not work.looked_up and (ranked := _ranking(work, sentence)):
            result = yield from _run(work, task, ranked.layer, "query_features", ranked.args)
            work.looked_up[ranked.words] = _rows(ranked, result)
    except _Unclear as unclear:
        task.end("failed", f"{task.message}{unclear}")
        return False
    return True


def _run(
    work: Work, task: Task, layer: Data, tool: str, args: dict[str, Any]
) -> Generator[Event, None, dict[str, Any]]:
    is_replaced = layer.has_selection and _SELECTING_ANEW.search(task.text)  # a path takes no notice of a selection
    call = Call(tool, args | {"layer": layer.path if is_replaced else layer.name})
    work.turn.steps.append(Step(calls=[call]))
    entry = yield from work.run(call, task, len(work.ledger.entries))
    entry.is_lookup = True
    if not entry.ok:
        raise _Unclear
    return entry.result


def _call_for(standard: Standard) -> tuple[str, dict[str, Any]]:
    among = {"where": standard.where} if standard.where else {}
    if standard.is_mean:
        return "field_statistics", {"field": standard.field} | among
    return "query_features", {"fields": shown_fields(standard), "limit": 2} | among


def _value(standard: Standard, result: dict[str, Any]) -> Place:
    if standard.is_mean:
        value, problem = result["data"]["mean"], "没有平均值可比。"
    else:
        value = result["rows"][0][standard.field] if result["data"]["count"] == 1 else None
        problem = f"「{standard.words}」要和一条有值的记录比，请写出那一条的名称或编号，或直接写数值。"
    if value is None:
        raise _Unclear(problem)
    return Place(standard.layer, standard.field, (_exact(value),), op=standard.op)


def _ranking(work: Work, sentence: Sentence) -> Ranking | None:
    """None where the task only reads the rows, or would be no clearer for knowing them."""

    def listing(words: str) -> dict[str, Any] | None:
        drafted = draft(TOOLS["query_features"], work.read(words))
        return drafted.args if drafted.is_whole else None

    if not (ranked := ranking(sentence, listing)):
        return None
    text = sentence.text
    is_read = any(tool.name in READERS and not lost(one) and not one.missing for tool, one in work.suggest(text)[:1])
    any_row = {ranked.words: Place(ranked.layer, "OBJECTID", ("1",), op="=")}
    for tool, one in work.suggest(text, any_row)[:1]:
        # A list of the rows may look whole, and pass over what is to be done with them.
        if not lost(one) and not (is_read and (tool.name in READERS or one.filters)):
            return ranked
    return None


def _rows(ranked: Ranking, result: dict[str, Any]) -> Place:
    rows, key = result["rows"], ranked.args["sort"][0].partition(":")[0]
    if not rows or (ranked.is_last_only and len(rows) < ranked.args["limit"]):
        raise _Unclear(f"没有「{ranked.words}」。")
    if rows[-1][key] is None:
        raise _Unclear(f"「{key}」有空值，排不出「{ranked.words}」。")
    is_tied_above = ranked.is_last_only and any(row[key] == rows[-1][key] for row in rows[:-1])
    if is_tied_above or any(warning["code"] == "tied" for warning in result["warnings"]):
        raise _Unclear(f"「{ranked.words}」有并列的记录，我拿不准是哪些。请写出它们的名称或编号。")
    # A spreadsheet's rows have no id. With no tie, their figures single them out.
    field = next((column.name for column in ranked.layer.columns if column.type == "OID"), key)
    if field == key and "where" in ranked.args:
        raise _Unclear("这张表的记录没有编号。请写出它们的名称。")
    meant = rows[-1:] if ranked.is_last_only else rows
    return Place(ranked.layer, field, tuple(_exact(row[field]) for row in meant), op="=")


def _exact(value: object) -> str:
    """Every digit, or a parcel would be larger than itself."""
    return str(int(value) if isinstance(value, bool) else value)
