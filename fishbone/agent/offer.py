"""Which tools a model is shown, and how. A small model does better with few; any tool may still be called."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from fishbone.agent.workspace_view import WorkspaceView, bigrams
from fishbone.toolkit import LayerName, Tool
from fishbone.toolkit.values import plain
from fishbone.tools import TOOLS

_FEWEST, _MOST, _RECENT, _FOUND = 3, 8, 2, 4
_FALLBACK = ("query_features", "summarize", "describe")

SEARCH = "find_tools"
SEARCH_SCHEMA = {
    "type": "function",
    "function": {
        "name": SEARCH,
        "description": "上面没有合适的工具时，查找别的工具。",
        "parameters": {"type": "object", "properties": {"keyword": {"type": "string"}}, "required": ["keyword"]},
    },
}


def rank(sentence: str) -> list[tuple[Tool, float]]:
    """The tools that a sentence points to, best first. A score of 1 or more means that it has one of their words."""
    text, pairs = plain(sentence), bigrams(sentence)
    words = {
        tool: {plain(word) for word in (tool.name, tool.title, *tool.aliases, *tool.keywords)}
        for tool in TOOLS.values()
    }
    prose = {tool: bigrams(" ".join((tool.title, tool.description, *tool.keywords))) for tool in TOOLS.values()}
    word_uses = Counter(word for found in words.values() for word in found)
    pair_uses = Counter(pair for found in prose.values() for pair in found)

    def score(tool: Tool) -> float:
        # A long word says more than a short one, and a word of one tool more than a word of many.
        named = sum(1 + min(len(word), 4) / 2 / word_uses[word] for word in words[tool] if word in text)
        return named + math.tanh(sum(1 / pair_uses[pair] for pair in pairs & prose[tool]) / 2)

    scored = [(tool, score(tool)) for tool in TOOLS.values()]
    return sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: -entry[1])


def choose(sentence: str, recent: Iterable[str] = ()) -> list[Tool]:
    """The tools to offer for a sentence. `recent` names those of the last turn, which a follow-up may mean."""
    ranked = rank(sentence)
    chosen = [tool for tool, score in ranked if score >= 1][:_MOST]
    spare = [tool for tool, _ in ranked[:_FEWEST]] + [TOOLS[name] for name in _FALLBACK if name in TOOLS]
    chosen = list(dict.fromkeys(chosen + spare))[: max(len(chosen), _FEWEST) if chosen else 2 * _FEWEST]
    again = [TOOLS[name] for name in dict.fromkeys(recent) if name in TOOLS][:_RECENT]
    return list(dict.fromkeys(chosen + again))


def search(keyword: str) -> tuple[list[Tool], str]:
    """The tools to add to the offer, and what to tell the model."""
    found = [tool for tool, _ in rank(keyword)[:_FOUND]]
    if found:
        return found, "现在可以调用：" + "、".join(f"{tool.name}（{tool.title}）" for tool in found)
    return [], "没有找到。请用下列名称之一再查：" + "、".join(tool.title for tool in TOOLS.values())


def schema(tool: Tool, view: WorkspaceView | None = None) -> dict[str, Any]:
    """The tool as a function, in the keywords that every server keeps. With a `view`, layers are listed by name."""
    properties = {}
    for param in tool.params:
        shape = {key: value for key, value in param.kind.schema().items() if key in ("type", "enum", "items")}
        if view and isinstance(param.kind, LayerName) and (names := view.choices(param.kind.geometry)):
            shape.get("items", shape)["enum"] = names
        default = (
            ""
            if param.default is None
            else f"，默认 {str(param.default).lower() if isinstance(param.default, bool) else param.default}"
        )
        properties[param.name] = {**shape, "description": param.description + default}
    required = [param.name for param in tool.params if param.required]
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": tool.name, "description": f"{tool.title}：{tool.description}", "parameters": parameters}
    return {"type": "function", "function": function}
