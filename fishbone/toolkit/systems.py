"""Kinds of parameter that name a coordinate system, wholly or in part, or the way from one datum to another."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fishbone.survey.parameters import Parameters, parse_parameters
from fishbone.toolkit.names import LayerName
from fishbone.toolkit.scope import Scope
from fishbone.toolkit.values import Choice, Crs, Kind, plain

MODEL = Choice("转换模型", {"four": "四参数 4 4参数 四", "seven": "七参数 7 7参数 七 布尔莎 bursa"})
WEB_MAP = Choice(
    "加偏来源",
    {
        "GCJ-02": "高德、腾讯（GCJ-02） gcj 火星 火星坐标 高德 高德坐标 高德地图 腾讯 腾讯坐标 国测局",
        "BD-09": "百度（BD-09） bd09ll 百度 百度坐标 百度地图",
    },
    hint="图层的坐标取自高德或百度、要纠偏时才填",
)


@dataclass(frozen=True)
class CrsOrZone(Crs):
    """Gives a `CRS`, or an `OpenZone` for words such as 3度带, or None for one of the words in `none`."""

    none: str = ""

    def parse_item(self, value: object) -> Any:
        return None if plain(Kind.parse_item(self, value)) in self.none.split() else super().parse_item(value)

    def resolve_item(self, value: Any, scope: Scope) -> Any:
        return value


@dataclass(frozen=True)
class Destination(CrsOrZone):
    """Also gives GCJ-02 or BD-09, as text."""

    def parse_item(self, value: object) -> Any:
        word = re.sub("坐标系?|经纬度", "", plain(Kind.parse_item(self, value)))
        for system, words in WEB_MAP.options.items():
            if word in map(plain, (system, *words.split())):
                return system
        return super().parse_item(value)


@dataclass(frozen=True)
class Transformation(Kind):
    """Gives `Parameters` for numbers, and a `Layer` for the name of a table of common points."""

    def parse_item(self, value: object) -> Parameters | str:
        if isinstance(value, Mapping):
            value = " ".join(f"{name}={number}" for name, number in value.items())
        elif isinstance(value, list | tuple):
            value = " ".join(map(str, value))
        text = super().parse_item(value)
        if len(text) > 1000:
            raise self.refusal(value, "太长了")
        is_file = re.search(r"\.(csv|txt|xlsx?|dbf|shp|gdb|gpkg|zip)\b", text, re.IGNORECASE)
        has_numbers = len(re.findall(r"\d[^\d\s,，;；、]*[\s,，;；、]+\D*(?=\d)", text)) >= 2
        is_short_list = re.fullmatch(r"-?[\d.]+[,，; ]+-?[\d.]+", text)
        return parse_parameters(text) if (has_numbers or is_short_list) and not is_file else text

    def resolve_item(self, value: Parameters | str, scope: Scope) -> Any:
        return LayerName(self.label).resolve_item(value, scope) if isinstance(value, str) else value
