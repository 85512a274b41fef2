"""The reading calls that come before a task whose rows depend on other rows. They need no model."""

import math
from collections.abc import Generator
from typing import Any

from fishbone.agent.checklist import Task
from fishbone.agent.conversation import Call, Step
from fishbone.agent.ledger import Entry
from fishbone.agent.planning.trial import lost
from fishbone.agent.sentence import draft
from fishbone.agent.sentence.lookups import Lookup, ranking, standards
from fishbone.agent.sentence.mentions import Place
from fishbone.agent.sentence.numbers import written
from fishbone.agent.sentence.questions import READERS
from fishbone.agent.work import Work
from fishbone.result import Event
from fishbone.tools.catalogue import TOOLS

_TIED = "「{}」有并列的记录，我拿不准是哪些。请写出它们的名称或编号。"
_STEP = 1e-6  # a filter's numbers have six decimals


def look_up(work: Work, task: Task) -> Generator[Event, None, bool]:
    """Whether the task can go on. Its words then stand for what was found."""
    work.looked_up = {}
    for lookup in list(standards(work.read(task.text))) or _rankings(work, task.text):
        call = Call(lookup.tool, lookup.args)
        work.turn.steps.append(Step(calls=[call]))
        entry = yield from work.run(call, task, len(work.ledger.entries))
        entry.is_lookup = True
        if not entry.ok:
            return False
        if problem := _problem(lookup, entry):
            task.end("failed", entry.result["message"] + problem)
            return False
        work.looked_up[lookup.words] = _found(lookup, entry)
    return True


def _rankings(work: Work, text: str) -> list[Lookup]:
    """None where the task only lists the rows, or would be no clearer for knowing them."""

    def listing(words: str) -> dict[str, Any] | None:
        drafted = draft(TOOLS["query_features"], work.read(words))
        return drafted.args if drafted.is_whole else None

    if not (lookup := ranking(work.read(text), listing)):
        return []
    whole = [tool.name for tool, one in work.suggest(text)[:1] if not lost(one) and not one.missing]
    work.looked_up = {lookup.words: Place(lookup.layer, "OBJECTID", ("1",), op="=")}
    trial = work.suggest(text)[:1]
    work.looked_up = {}
    if whole:  # a list of the rows may look whole, and pass over what is to be done with them
        trial = [
            (tool, one)
            for tool, one in trial
            if whole == ["query_features"] and tool.name not in READERS and not one.filters
        ]
    return [lookup for _, one in trial if not lost(one)]


def _problem(lookup: Lookup, entry: Entry) -> str:
    rows, data = entry.result["rows"], entry.result["data"]
    if lookup.tool == "field_statistics":
        return "" if data["mean"] is not None else "没有平均值可比。"
    if lookup.field:
        is_one = data["count"] == 1 and rows[0][lookup.field] is not None
        return "" if is_one else f"「{lookup.words}」要和一条有值的记录比，请写出那一条的名称或编号，或直接写数值。"
    if not rows or (lookup.is_last_only and len(rows) < lookup.args["limit"]):
        return f"没有「{lookup.words}」。"
    key = lookup.args["sort"][0].partition(":")[0]
    is_shared = lookup.is_last_only and any(row[key] == rows[-1][key] for row in rows[:-1])
    is_tied = any(warning["code"] == "tied" for warning in entry.result["warnings"])
    if rows[-1][key] is None:
        return f"「{key}」有空值，排不出「{lookup.words}」。"
    return _TIED.format(lookup.words) if is_tied or is_shared else ""


def _found(lookup: Lookup, entry: Entry) -> Place:
    rows = entry.result["rows"]
    if not lookup.field:
        key = next(iter(rows[0]))
        return Place(lookup.layer, key, tuple(str(row[key]) for row in rows[-lookup.is_last_only :]), op="=")
    value = rows[0][lookup.field] if rows else entry.result["data"]["mean"]
    if isinstance(value, float) and round(value, 6) != value and lookup.op != "=":
        # Rounded the other way, a parcel would be larger than itself.
        value = (math.ceil if lookup.op in (">", "<=") else math.floor)(value / _STEP) * _STEP
    return Place(
        lookup.layer, lookup.field, (written(value) if isinstance(value, float) else str(value),), op=lookup.op
    )
