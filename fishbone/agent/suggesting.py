"""Turns a sentence into filled forms with no model, the likeliest first."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from fishbone.agent import choosing
from fishbone.agent.sentence import Draft, LastCall, Sentence, draft, read
from fishbone.agent.sentence.follow_ups import is_echo, is_marked
from fishbone.agent.sentence.questions import READERS
from fishbone.toolkit import Tool
from fishbone.tools.catalogue import TOOLS

_CONSIDERED, _MOST = 12, 5
# What a draft's likelihood is multiplied by for each word that it leaves unused, and each value that it lacks.
_PER_UNUSED, _PER_MISSING = 0.3, 0.4
_PER_PICKED = 0.7  # instead, for a condition that a call before this one can meet
_KINDRED = 0.5  # the share of a reading tool's likelihood that the others get when it does not fit
_LIKELY, _CLEAR = 0.3, 0.8
_REVISED = 0.35  # the least likelihood of the last tool, where the sentence fits it as a new setting
_INSTEAD = 1.1  # its likelihood over the best other's, where the sentence asks for a change
_CLAUSE = re.compile("[^,，。;；:：]+")
_LEAST_CHANCE = 0.25  # that some tool is meant at all
_LEAST_SHARE = 0.02  # of the best one's likelihood


def suggest(
    text: str,
    overview: Mapping[str, Any],
    it: Sequence[str] = (),
    recent: Sequence[str] = (),
    before: LastCall | None = None,
) -> list[tuple[Tool, Draft]]:
    """Empty when no tool fits. `overview` is the session's for this text; `recent` names the tools last used."""
    sentence = read(text, overview, it, before)
    found = _drafts(sentence, choosing.rank(sentence, recent))
    if not found:  # a long story may drown the one clause that asks for something
        clauses = [choosing.rank(read(clause, overview, it, before)) for clause in _CLAUSE.findall(text)[:_CONSIDERED]]
        surest = max(clauses, key=lambda ranked: ranked[0][1]) if len(clauses) > 1 else []
        found = _drafts(sentence, surest) if surest and surest[0][1] >= _CLEAR else []
    if found and "layer" in found[0][1].missing and sentence.it and sentence.it[0].geometry == "raster":
        # The subject was left out, and is a raster: 用边界裁一下 then asks for another tool.
        found = _drafts(sentence, choosing.rank(read(f"把它{text}", overview, it, before), recent))
    return found


def _drafts(sentence: Sentence, ranked: list[tuple[Tool, float]]) -> list[tuple[Tool, Draft]]:
    before = sentence.before
    chances = dict(ranked[:_CONSIDERED])
    best, surest = ranked[0]
    if last := _revised(sentence):
        is_change = bool(re.search("^[换改只]|^去掉|^颜色|[换改]成", sentence.plain)) or is_marked(sentence)
        chances[last] = max(chances.get(last, 0), _REVISED, surest * _INSTEAD * is_change)
    if sum(chances.values()) < _LEAST_CHANCE:
        return []
    if before and before[0] in READERS and not sentence.mentions:  # 导成Excel may be one more argument of that call
        last = TOOLS[before[0]]
        is_of_totals = "by" in before[1] and "output" in draft(last, sentence).args and best.name != "chart"
        chances[last] = max(chances.get(last, 0), surest * (_INSTEAD if is_of_totals else _KINDRED))
    drafts = {tool: draft(tool, sentence) for tool in chances}
    if best.name in READERS and drafts[best].unused:  # questions are worded alike, and differ in what they ask for
        for tool, chance in ranked[1:]:
            if tool.name in READERS:
                chances[tool] = min(surest, chance + surest * _KINDRED * (1 - READERS.index(tool.name) / 100))
                drafts[tool] = drafts.get(tool) or draft(tool, sentence)
    kin = TOOLS.get(choosing.WITH_MORE.get(best.name, ""))
    if kin and _fit(kin, theirs := draft(kin, sentence)) > _fit(best, drafts[best]):
        chances[kin], drafts[kin] = surest, theirs
    scored = [(_believed(tool, chances[tool]) * _fit(tool, one), tool, one) for tool, one in drafts.items()]
    scored.sort(key=lambda entry: -entry[0])
    return [(tool, one) for score, tool, one in scored[:_MOST] if score >= scored[0][0] * _LEAST_SHARE]


def _revised(sentence: Sentence) -> Tool | None:
    """The last tool, if the whole sentence reads as a new setting for it, as 70吧 or 小数留一位 does."""
    tool = TOOLS.get(sentence.before[0]) if sentence.before else None
    if not tool or (tool.alters and tool.name != "calculate_geometry"):  # that one only writes its own field again
        return None
    again = draft(tool, sentence)
    return tool if again.is_whole and (again.is_revision or is_echo(sentence, tool)) else None


def _believed(tool: Tool, chance: float) -> float:
    """An unlikely tool that changes something must not win merely because it has room for every word."""
    return chance if tool.name in READERS else chance * min(1, chance / _LIKELY)


def _fit(tool: Tool, one: Draft) -> float:
    """1 for a draft that uses the whole sentence and lacks nothing."""
    picked = sum(layer in one.args.values() for layer in one.filters) if tool.effect == "create" else 0
    return _PER_PICKED**picked * _PER_UNUSED ** (len(one.unused) - picked) * _PER_MISSING ** len(one.missing)
