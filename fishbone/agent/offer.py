"""Which tools a model is shown, and how. A small model does better with few; any tool may still be called."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from fishbone.agent.quoting import compact
from fishbone.agent.workspace_view import WorkspaceView, bigrams
from fishbone.toolkit import LayerName, Tool
from fishbone.toolkit.values import plain
from fishbone.tools import TOOLS

# How many tools are offered on each kind of evidence.
_NAMED, _ALIKE, _TWO_LAYERS, _RECENT, _FOUND = 8, 2, 3, 2, 4
_ALIKE_SCORE = 0.4
_ALWAYS = ("query_features",)
_WITHOUT_A_CLUE = ("summarize", "describe")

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
    text, parts = plain(sentence), bigrams(sentence) | set(sentence)
    words = {tool: set(map(plain, (tool.name, tool.title, *tool.aliases, *tool.keywords))) for tool in TOOLS.values()}
    prose = {tool: _fragments(tool) for tool in TOOLS.values()}
    word_uses = Counter(word for found in words.values() for word in found)
    part_uses = Counter(part for found in prose.values() for part in found)

    def score(tool: Tool) -> float:
        # A long word says more than a short one, and a word of one tool more than a word of many.
        named = sum(1 + min(len(word), 4) / 2 / word_uses[word] for word in words[tool] if word in text)
        return named + math.tanh(sum(min(len(part), 2) / part_uses[part] for part in sorted(parts & prose[tool])) / 4)

    scored = [(tool, score(tool)) for tool in TOOLS.values()]
    return sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: -entry[1])


def _fragments(tool: Tool) -> set[str]:
    words = " ".join((tool.title, *tool.keywords))
    return bigrams(f"{words} {tool.description}") | set(re.findall(r"[\u4e00-\u9fff]", words))


def choose(sentence: str, layers: Sequence[str] = (), recent: Iterable[str] = ()) -> list[Tool]:
    """The tools to offer. `layers` are the words in it that name layers; `recent`, tools that a follow-up may mean."""
    for name in layers:  # 洪涝范围 asks for nothing about 范围
        sentence = sentence.casefold().replace(name, " ")
    ranked = rank(sentence)
    named = [tool for tool, score in ranked if score >= 1][:_NAMED]
    chosen = named + [tool for tool, score in ranked if _ALIKE_SCORE <= score < 1][:_ALIKE]
    if len(layers) > 1:
        paired = [tool for tool in dict.fromkeys([*dict(ranked), *TOOLS.values()]) if _takes_two_layers(tool)]
        chosen += paired[: 1 if set(paired) & set(named) else _TWO_LAYERS]
    again = [name for name in dict.fromkeys(recent) if name in TOOLS][:_RECENT]
    chosen += [TOOLS[name] for name in (*again, *_ALWAYS, *(() if named else _WITHOUT_A_CLUE))]
    return list(dict.fromkeys(chosen))


def _takes_two_layers(tool: Tool) -> bool:
    return sum(1 + param.kind.many for param in tool.params if isinstance(param.kind, LayerName)) > 1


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
        default = "" if param.default is None else "，默认 " + compact(param.default).strip('"')
        properties[param.name] = {**shape, "description": param.description + default}
    required = [param.name for param in tool.params if param.required]
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": tool.name, "description": f"{tool.title}：{tool.description}", "parameters": parameters}
    return {"type": "function", "function": function}
