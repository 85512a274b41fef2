"""Every tool, for whatever lists or searches them."""

import difflib
from typing import Any

from fishbone import arcgis
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.toolkit import Tool
from fishbone.toolkit.values import plain
from fishbone.tools import MODULES, declared_in

FAMILIES = {label: [tool for module in modules for tool in declared_in(module)] for label, modules in MODULES.items()}
TOOLS = {tool.name: tool for family in FAMILIES.values() for tool in family}


def look_up(word: str) -> Tool:
    """The tool with this name, title or alias, in any letter case."""
    wanted = plain(word)
    matches = [tool for tool in TOOLS.values() if wanted in (plain(tool.name), plain(tool.title))] or [
        tool for tool in TOOLS.values() if wanted in map(plain, tool.aliases)
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise FishBoneError("ambiguous", f"「{word}」包括好几个工具：{_titles(matches)}。请写出其中一个。")
    words = {text: tool for tool in TOOLS.values() for text in (tool.name, tool.title)}
    near = [words[text] for text in difflib.get_close_matches(word[:80], words, 4, 0.5)]
    known = _titles(search_tools(word) or list(dict.fromkeys(near)) or list(TOOLS.values()))
    raise FishBoneError("not_found", f"没有叫「{excerpt(word)}」的工具。可用的有：{known}。")


def search_tools(word: str = "") -> list[Tool]:
    wanted = plain(word)
    return [
        tool
        for tool in TOOLS.values()
        if any(wanted in plain(text) for text in (tool.name, tool.title, *tool.aliases, *tool.keywords))
    ]


def summary(tool: Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "aliases": list(tool.aliases),
        "effect": tool.effect,
        "engines": ["open", "arcgis"] if arcgis.has_script(tool.name) else ["open"],
        "schema": tool.schema(),
    }


def _titles(tools: list[Tool]) -> str:
    return listing((f"{tool.title}（{tool.name}）" for tool in tools), 100)
