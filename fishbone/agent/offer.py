"""Which tools a model is shown, and how. A small model does better with few; any tool may still be called."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from fishbone.agent.quoting import compact
from fishbone.agent.workspace_view import WorkspaceView, bigrams
from fishbone.toolkit import LayerName, Output, Tool
from fishbone.toolkit.values import plain
from fishbone.tools.catalogue import TOOLS

# How many tools are offered on each kind of evidence.
_NAMED, _ALIKE, _TWO_LAYERS, _RECENT, _FOUND = 8, 2, 5, 3, 4
_ALIKE_SCORE = 0.4
_ALWAYS = ("query_features",)
_WITHOUT_A_CLUE = ("summarize", "describe", "undo")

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
    parts = bigrams(sentence) | set(sentence)
    words = {tool: _words_in(sentence, tool) for tool in TOOLS.values()}
    prose = {tool: _fragments(tool) for tool in TOOLS.values()}
    word_uses = Counter(word for found in words.values() for word in found)
    part_uses = Counter(part for found in prose.values() for part in found)

    def score(tool: Tool) -> float:
        # A long word says more than a short one, and a word of one tool more than a word of many.
        named = sum(1 + min(len(word), 4) / 2 / word_uses[word] for word in words[tool])
        return named + math.tanh(sum(min(len(part), 2) / part_uses[part] for part in sorted(parts & prose[tool])) / 4)

    scored = [(tool, score(tool)) for tool in TOOLS.values()]
    return sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: -entry[1])


def _words_in(sentence: str, tool: Tool) -> set[str]:
    text = plain(sentence)
    return {word for word in map(plain, (tool.name, tool.title, *tool.aliases, *tool.keywords)) if word in text}


def _is_outdone(words: set[str], others: set[str]) -> bool:
    """Whether another tool's words say all this and more, as 新建 and 数据库 do beside 新建 alone."""
    return words != others and all(any(word in other for other in others) for word in words)


def _fragments(tool: Tool) -> set[str]:
    words = " ".join((tool.title, *tool.keywords))
    return bigrams(f"{words} {tool.description}") | set(re.findall(r"[\u4e00-\u9fff]", words))


def choose(sentence: str, layers: Sequence[str] = (), recent: Iterable[str] = ()) -> list[Tool]:
    """The tools to offer. `layers` are the words in it that name layers; `recent`, tools that a follow-up may mean."""
    for name in layers:  # 洪涝范围 asks for nothing about 范围
        sentence = sentence.casefold().replace(name, " ")
    ranked = rank(sentence)
    words = {tool: _words_in(sentence, tool) for tool, score in ranked if score >= 1}
    named = [tool for tool in words if not any(_is_outdone(words[tool], other) for other in words.values())][:_NAMED]
    # A loose likeness is no reason to offer a deletion.
    alike = [tool for tool, score in ranked if score >= _ALIKE_SCORE and tool not in named and tool.effect != "delete"]
    chosen = named + alike[:_ALIKE]
    if len(layers) > 1:
        paired = [tool for tool in dict.fromkeys([*dict(ranked), *TOOLS.values()]) if _takes_two_layers(tool)]
        chosen += paired[: 1 if named else _TWO_LAYERS]
    chosen += [TOOLS[name] for name in dict.fromkeys(recent) if name in TOOLS][:_RECENT]
    # Shown one way to delete, a model takes it, and a whole layer goes where a row or a field was meant.
    if any(tool.effect == "delete" for tool in chosen):
        chosen += [tool for tool in TOOLS.values() if tool.effect == "delete"]
    chosen += [TOOLS[name] for name in (*_ALWAYS, *(() if named else _WITHOUT_A_CLUE))]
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
        if view and isinstance(param.kind, Output) and param.kind.suffix:
            # Shown a list of extensions, a small model makes up a file that nobody asked for.
            properties[param.name]["description"] = "结果的名称（用户指定了名称或格式才填）"
    required = [param.name for param in tool.params if param.required]
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": tool.name, "description": f"{tool.title}：{tool.description}", "parameters": parameters}
    return {"type": "function", "function": function}
