"""The catalogue. A tool is found by being declared in one of the family modules."""

import difflib
from typing import Any

from fishbone import arcgis
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.toolkit import Tool
from fishbone.toolkit.values import plain
from fishbone.tools import (
    analysis,
    boundaries,
    cass,
    coordinates,
    datums,
    editing,
    exchange,
    fields,
    geometry,
    land_use,
    map_documents,
    map_layers,
    map_selection,
    map_symbols,
    map_views,
    network,
    overlays,
    places,
    printing,
    quality,
    raster_vector,
    rasters,
    reading,
    sheets,
    splitting,
    tables,
    terrain,
    workspace,
)

FAMILIES: dict[str, list[Tool]] = {
    label: [value for module in modules for value in vars(module).values() if isinstance(value, Tool)]
    for label, modules in {
        "空间分析": (analysis, overlays, network),
        "图形处理": (geometry,),
        "拆分与批量": (splitting,),
        "坐标系与质检": (coordinates, quality),
        "测绘计算": (sheets, datums),
        "勘测定界": (boundaries, cass),
        "国土调查": (land_use,),
        "栅格": (terrain, rasters, raster_vector),
        "查询统计": (reading,),
        "汇总与转换": (tables, exchange),
        "编辑记录": (editing,),
        "字段": (fields,),
        "工作空间": (workspace,),
        "地图": (map_layers, map_symbols, map_selection, map_views, map_documents),
        "地名": (places,),
        "出图": (printing,),
    }.items()
}
TOOLS: dict[str, Tool] = {tool.name: tool for family in FAMILIES.values() for tool in family}


def find_tool(word: str) -> Tool:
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
